"""Recipes. Each tokenizer is one job, and all sizes of a recipe share one count of its text."""

wanted = plan.config.tokenizers.wanted


include: "functions/tokenizers.smk"


use rule job as train_recipe with:
    input:
        unpack(balancing_inputs),
        counts=lambda wildcards: plan.word_counts(recipe_of(wildcards).counting),
        corpus=lambda wildcards: plan.corpus(recipe_of(wildcards).corpus),
        split=lambda wildcards: plan.split(recipe_of(wildcards).corpus, recipe_of(wildcards).split),
    output:
        tokenizer=plan.path("tokenizers/{recipe}/tokenizer.json"),
        result=plan.path("tokenizers/{recipe}/recipe.json"),
    wildcard_constraints:
        recipe=one_of(name for name in wanted if not wanted[name].recipe.base),
    threads: lambda wildcards: 1 if recipe_of(wildcards).method == "bpe" else 8
    resources:
        **plan.resources(
            mem_mb=lambda wildcards: 1000 + 10 * recipe_of(wildcards).sample_mb(recipe_text_mb(wildcards)),
            mem_per_mb=40,
            minutes=lambda wildcards: 15 + recipe_text_mb(wildcards) / 2000,
            minutes_per_gb=300,
            size_mb=lambda wildcards: plan.size_beside_mb(plan.word_counts(recipe_of(wildcards).counting)),
        ),
    params:
        job=plan.job(
            "studies.tokenizers.making:train_recipe",
            corpus_name=recipe_of.corpus,
            method=recipe_of.method,
            weights=recipe_of.weights,
            options=lambda wildcards: recipe_of(wildcards).options(wanted[wildcards.recipe].vocab_size),
        ),


use rule job as edit_recipe with:
    input:
        base=lambda wildcards: plan.tokenizer(recipe_of(wildcards).base),
        corpus=lambda wildcards: plan.corpus(recipe_of(wildcards).corpus),
        split=lambda wildcards: plan.split_if_any(recipe_of(wildcards).corpus, recipe_of(wildcards).split),
    output:
        tokenizer=plan.path("tokenizers/{recipe}/tokenizer.json"),
        result=plan.path("tokenizers/{recipe}/recipe.json"),
    wildcard_constraints:
        recipe=one_of(name for name in wanted if wanted[name].recipe.base),
    threads: 4
    resources:
        **plan.resources(mem_mb=3000, mem_per_mb=0.1, minutes=15, size_mb=recipe_text_mb),
    params:
        job=plan.job(
            "studies.tokenizers.editing:edit_recipe",
            corpus_name=recipe_of.corpus,
            languages=recipe_of.languages,
            add=recipe_of.add,
            keep_pattern=recipe_of.keep_pattern,
            vocab_size=lambda wildcards: wanted[wildcards.recipe].vocab_size,
            is_seen_by_base=lambda wildcards: plan.context.has_seen(
                recipe_of(wildcards).base, recipe_of(wildcards).texts_read()[0]
            ),
        ),


use rule job as gather_recipes with:
    input:
        records=[plan.path(f"tokenizers/{name}/recipe.json") for name in wanted],
        tokenizers=[plan.tokenizer(name) for name in wanted],
    output:
        result=plan.path("tokenizers/findings.json"),
    localrule: True
    params:
        job=plan.job("studies.tokenizers.making:gather_recipes", names=list(wanted)),
