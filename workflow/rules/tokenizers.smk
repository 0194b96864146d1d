"""The `tokenizers` section. The rules in training.smk train its recipes, and here others are extended or pruned."""

wanted = plan.config.tokenizers.recipe_plans()


use rule job as edit_recipe with:
    input:
        base=lambda wildcards: plan.tokenizer(recipe(wildcards).base),
        corpus=lambda wildcards: plan.corpus(recipe(wildcards).corpus),
        split=lambda wildcards: plan.split_if_any(recipe(wildcards).corpus, recipe(wildcards).split),
    output:
        tokenizer=plan.path("{folder}/tokenizer.json"),
        result=plan.path("{folder}/recipe.json"),
    wildcard_constraints:
        folder=one_of(each.folder for each in wanted.values() if each.recipe.base),
    threads: 4
    resources:
        **plan.resources(mem_mb=3000, mem_per_mb=0.1, minutes=15, size_mb=recipe_mb),
    params:
        job=plan.job(
            "studies.tokenizers.editing:edit_recipe",
            corpus_name=recipe.corpus,
            languages=recipe.languages,
            add=recipe.add,
            keep_pattern=recipe.keep_pattern,
            vocab_size=recipe_plan.vocab_size,
            is_seen_by_base=lambda wildcards: plan.context.has_seen(
                recipe(wildcards).base, recipe(wildcards).texts_read()[0]
            ),
        ),


use rule job as gather_recipes with:
    input:
        records=[plan.path(each.record) for each in wanted.values()],
        tokenizers=[plan.tokenizer(name) for name in wanted],
        corpora=[plan.corpus(each.recipe.corpus) for each in wanted.values()],
    output:
        result=plan.path("tokenizers/findings.json"),
    resources:
        **plan.resources(mem_mb=1500, mem_per_mb=0),
    params:
        job=plan.job(
            "studies.tokenizers.gathering:gather_recipes",
            made_files={name: each.made.file for name, each in wanted.items()},
            corpus_names=[each.recipe.corpus for each in wanted.values()],
            compared=plan.config.compare.tokenizers if plan.config.compare else [],
        ),
