"""Recipes. Each tokenizer is one job, and all sizes of a recipe share one count of its text."""

from mergelab.pipeline.model_paths import one_of

wanted = study.config.tokenizers.wanted


include: "functions/tokenizers.smk"


rule train_recipe:
    input:
        unpack(balancing_inputs),
        counts=lambda wildcards: study.word_counts(recipe_of(wildcards).counting),
        corpus=lambda wildcards: study.corpus(recipe_of(wildcards).corpus),
        split=lambda wildcards: study.split(recipe_of(wildcards).corpus, recipe_of(wildcards).split),
    output:
        tokenizer=study.path("tokenizers/{recipe}/tokenizer.json"),
        result=study.path("tokenizers/{recipe}/recipe.json"),
    log:
        study.log("train_recipe/{recipe}"),
    benchmark:
        study.benchmark("train_recipe/{recipe}")
    wildcard_constraints:
        recipe=one_of(name for name in wanted if not wanted[name].recipe.base),
    conda:
        study.environment
    threads: lambda wildcards: 1 if recipe_of(wildcards).method == "bpe" else 8
    resources:
        **study.resources(
            mem_mb=lambda wildcards: 1000 + 10 * recipe_of(wildcards).sample_mb(recipe_text_mb(wildcards)),
            mem_per_mb=40,
            minutes=lambda wildcards: 15 + recipe_text_mb(wildcards) / 2000,
            minutes_per_gb=300,
            size_mb=lambda wildcards: study.size_beside_mb(study.word_counts(recipe_of(wildcards).counting)),
        ),
    params:
        job=study.job(
            "studies.tokenizers.making:train_recipe",
            corpus_name=lambda wildcards: recipe_of(wildcards).corpus,
            method=lambda wildcards: recipe_of(wildcards).method,
            weights=lambda wildcards: recipe_of(wildcards).weights,
            options=lambda wildcards: recipe_of(wildcards).options(wanted[wildcards.recipe].vocab_size),
        ),
    script:
        "../../scripts/run_job.py"


rule edit_recipe:
    input:
        base=lambda wildcards: study.tokenizer(recipe_of(wildcards).base),
        corpus=lambda wildcards: study.corpus(recipe_of(wildcards).corpus),
        split=lambda wildcards: study.split_if_any(recipe_of(wildcards).corpus, recipe_of(wildcards).split),
    output:
        tokenizer=study.path("tokenizers/{recipe}/tokenizer.json"),
        result=study.path("tokenizers/{recipe}/recipe.json"),
    log:
        study.log("edit_recipe/{recipe}"),
    benchmark:
        study.benchmark("edit_recipe/{recipe}")
    wildcard_constraints:
        recipe=one_of(name for name in wanted if wanted[name].recipe.base),
    conda:
        study.environment
    threads: 4
    resources:
        **study.resources(mem_mb=3000, mem_per_mb=0.1, minutes=15, size_mb=recipe_text_mb),
    params:
        job=study.job(
            "studies.tokenizers.editing:edit_recipe",
            corpus_name=lambda wildcards: recipe_of(wildcards).corpus,
            languages=lambda wildcards: recipe_of(wildcards).languages,
            add=lambda wildcards: recipe_of(wildcards).add,
            keep_pattern=lambda wildcards: recipe_of(wildcards).keep_pattern,
            vocab_size=lambda wildcards: wanted[wildcards.recipe].vocab_size,
            is_seen_by_base=lambda wildcards: study.context.has_seen(
                recipe_of(wildcards).base, recipe_of(wildcards).texts_read()[0]
            ),
        ),
    script:
        "../../scripts/run_job.py"


rule gather_recipes:
    input:
        records=[study.path(f"tokenizers/{name}/recipe.json") for name in wanted],
        tokenizers=[study.tokenizer(name) for name in wanted],
    output:
        result=study.path("tokenizers/findings.json"),
    log:
        study.log("gather_recipes"),
    localrule: True
    conda:
        study.environment
    params:
        job=study.job("studies.tokenizers.making:gather_recipes", names=list(wanted)),
    script:
        "../../scripts/run_job.py"
