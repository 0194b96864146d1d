"""Training the tokenizers of recipes, and SentencePiece models, for any section. Each tokenizer is one job."""


include: "functions/training.smk"


use rule job as train_recipe with:
    input:
        unpack(lambda wildcards: recipe_inputs(recipe_plan(wildcards))),
    output:
        tokenizer=plan.path("{folder}/tokenizer.json"),
        result=plan.path("{folder}/recipe.json"),
    wildcard_constraints:
        folder=one_of(folder for folder, each in recipe_plans.items() if each.learns_from_counts),
    threads: recipe_threads
    resources:
        **plan.resources(
            mem_mb=lambda wildcards: 1000 + 10 * recipe_plan(wildcards).sample_mb(recipe_mb(wildcards)),
            mem_per_mb=40,
            minutes=lambda wildcards: 15 + recipe_mb(wildcards) / 2000,
            minutes_per_gb=300,
            size_mb=lambda wildcards: plan.size_beside_mb(plan.word_counts(recipe_plan(wildcards).counting)),
        ),
    params:
        job=plan.job(
            "studies.shared.training_jobs:train_recipe",
            corpus_name=recipe.corpus,
            method=recipe_plan.method,
            weights=recipe.weights,
            cost=recipe.cost,
            options=recipe_options,
        ),


# It has the threads and resources of training, since overhead needs a tokenizer for each language.
use rule train_recipe as find_denominators with:
    input:
        unpack(lambda wildcards: recipe_inputs(recipe_plan(wildcards))),
        texts=lambda wildcards: [plan.joined_text(text) for text in cost_plans[wildcards.folder].texts.values()],
    output:
        result=plan.path("{folder}/denominators.json"),
    wildcard_constraints:
        folder=one_of(cost_plans),
    params:
        job=plan.job(
            "studies.shared.costs:find_denominators",
            parts=lambda wildcards: list(cost_plans[wildcards.folder].texts),
            method=recipe_plan.method,
            cost=recipe.cost,
            options=recipe_options,
        ),


use rule job as train_sentencepiece with:
    input:
        corpus=lambda wildcards: plan.corpus(sentencepiece_plan(wildcards).corpus),
        split=lambda wildcards: plan.split(sentencepiece_plan(wildcards).corpus, sentencepiece_plan(wildcards).split),
    output:
        **sentencepiece_files(),
        result=plan.path("{folder}/training.json"),
    wildcard_constraints:
        folder=one_of(sentencepiece_plans),
    threads: lambda wildcards: sentencepiece_plan(wildcards).settings.num_threads
    resources:
        **plan.resources(
            mem_mb=1000,
            mem_per_mb=sentencepiece_needs.mem_per_mb,
            minutes_per_gb=sentencepiece_needs.minutes_per_gb,
            size_mb=sentencepiece_needs.size_mb,
        ),
    params:
        job=plan.job(
            "studies.shared.training_jobs:train_sentencepiece",
            settings=sentencepiece_plan.settings,
            languages=sentencepiece_plan.languages,
        ),
