"""The fairness study: counting its texts, training its tokenizers, and measuring them beside its baselines.

`balanced` and `plain_bpe` are recipes, which training.smk trains.
"""

from mergelab.trainers.options import TrainingOptions

fairness = plan.config.fairness
fairness_names = fairness.outline["tokenizers"]
fairness_recipes = fairness.recipe_plans()
fairness_costs = plan.path(fairness.cost_plan().file) if fairness.cost_plan() else []


include: "functions/fairness.smk"


fairness_options = TrainingOptions(fairness.vocab_size, limit_alphabet=fairness.limit_alphabet)
weight_vectors = {f"sweep/{folder}": weights for folder, weights in fairness.sweep.items()}
weight_vectors["before_equalising"] = [1] * len(fairness.texts.get("target", []))
sweep_texts = dict.fromkeys([fairness.tuning, *fairness.blocks.values()])
FITTING = {"mem_mb": 1000, "mem_per_mb": 2, "minutes": 10, "size_mb": lambda wildcards: fairness_mb("train")}


use rule job as count_fairness_text with:
    input:
        index=lambda wildcards: fairness_text(wildcards.text),
    output:
        result=plan.path("fairness/counts/{text}/units.json"),
    threads: lambda wildcards: threads_for(fairness_mb(wildcards.text))
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0.5, size_mb=lambda wildcards: fairness_mb(wildcards.text)),
    params:
        job=plan.job(
            "studies.fairness.counts:count_joined",
            design=fairness.outline["design"],
            normalization=fairness.normalization,
        ),


use rule job as train_weighted with:
    input:
        training=lambda wildcards: fairness_counts(fairness.trained_on(wildcards.name)),
    output:
        tokenizer=plan.path("fairness/{name}/tokenizer.json"),
        result=plan.path("fairness/{name}/fit.json"),
    wildcard_constraints:
        name=r"sweep/[^/]+|before_equalising",
    resources:
        **plan.resources(**FITTING),
    params:
        job=plan.job(
            "studies.fairness.training:train_weighted",
            weights=lambda wildcards: weight_vectors[wildcards.name],
            min_frequency=fairness.min_frequency,
            options=fairness_options,
        ),


use rule job as train_solved with:
    input:
        training=lambda wildcards: fairness_counts(fairness.trained_on(wildcards.name)),
        judging=lambda wildcards: fairness_counts(fairness.chosen_on(wildcards.name)),
    output:
        tokenizer=plan.path("fairness/{name}/tokenizer.json"),
        result=plan.path("fairness/{name}/fit.json"),
    wildcard_constraints:
        name=r"generalist_solved|submission",
    resources:
        **plan.resources(**FITTING),
    params:
        job=plan.job("studies.fairness.training:train_solved", options=fairness_options),


use rule job as train_parity_aware with:
    input:
        training=fairness_counts("train"),
        judging=fairness_counts(fairness.tuning),
    output:
        tokenizer=plan.path("fairness/parity_aware/tokenizer.json"),
        result=plan.path("fairness/parity_aware/fit.json"),
    resources:
        **plan.resources(**FITTING),
    params:
        job=plan.job(
            "studies.fairness.training:train_parity_aware",
            cost=fairness.parity_cost,
            options=fairness_options,
        ),


use rule job as choose_generalist with:
    input:
        candidates=[plan.path(f"fairness/sweep/{folder}/tokenizer.json") for folder in fairness.sweep],
        trainings=[plan.path(f"fairness/sweep/{folder}/fit.json") for folder in fairness.sweep],
        counted=[fairness_counts(text) for text in sweep_texts],
    output:
        sweep=plan.path("fairness/sweep.json"),
        tokenizer=plan.path("fairness/generalist_same_design/tokenizer.json"),
        result=plan.path("fairness/generalist_same_design/fit.json"),
    resources:
        **plan.resources(**FITTING),
    params:
        job=plan.job(
            "studies.fairness.training:choose_from_sweep",
            folders=list(fairness.sweep),
            blocks=[fairness.block_of(text) for text in sweep_texts],
            chosen_on=fairness.block_of(fairness.chosen_on("generalist_same_design")),
        ),


use rule job as measure_fairness with:
    input:
        unpack(entry_inputs),
        texts=[fairness_text(text) for text in fairness.blocks.values()],
        denominators=fairness_costs,
    output:
        result=plan.path("fairness/entries/{name}.json"),
        topic_tokens=plan.path("fairness/entries/{name}.npz"),
    threads: threads_for(fairness_mb("train"))
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0.5, size_mb=fairness_mb("train")),
    params:
        job=plan.job(
            "studies.fairness.measuring:measure_entry",
            blocks=list(fairness.blocks),
            labels=lambda wildcards: fairness.labels(wildcards.name, plan.context),
            reference=fairness.reference,
            seed=fairness.seed,
        ),


if fairness_recipes:

    use rule job as refit_balanced with:
        input:
            **recipe_inputs(fairness_recipes["balanced"]),
            tokenizers=[plan.tokenizer(name) for name in fairness_recipes],
            text=fairness_text(fairness.judged_text),
        output:
            result=plan.path("fairness/refits.json"),
        threads: threads_for(fairness_mb("train"))
        resources:
            **plan.resources(**FITTING),
        params:
            job=plan.job(
                "studies.fairness.measuring:refit_curves",
                block=fairness.block_of(fairness.judged_text),
                method=fairness.method,
                cost=fairness.cost,
                options=fairness_recipes["balanced"].options(),
            ),


use rule job as gather_fairness with:
    input:
        **balanced_results(),
        entries=expand(rules.measure_fairness.output.result, name=fairness_names),
        topic_tokens=expand(rules.measure_fairness.output.topic_tokens, name=fairness_names),
        texts=[fairness_text(text) for text in fairness.texts],
        example_text=fairness_text(fairness.judged_text),
        sweep=rules.choose_generalist.output.sweep if fairness.sweep else [],
        overlap=plan.overlap(fairness.corpus, fairness.split) if fairness.split else [],
        denominators=fairness_costs,
    output:
        result=plan.path("fairness/findings.json"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0.05, minutes_per_gb=0.2, size_mb=fairness_mb("train")),
    params:
        job=plan.job(
            "studies.fairness.measuring:gather_findings",
            outline=fairness.outline | {"tokenizer_files": fairness_files()},
            text_names=list(fairness.texts),
            limit_alphabet=fairness.balancing().limit_alphabet,
            seed=fairness.seed,
        ),
