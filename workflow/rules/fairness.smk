"""The fairness study: counting its texts, training its tokenizers, and measuring them beside its baselines."""

from mergelab.trainers.options import TrainingOptions

fairness = plan.config.fairness
fairness_names = fairness.outline["tokenizers"]
builds_balanced = "balanced" in fairness.methods
# The design of each way to cut the text. Unless the config names one, `balanced` has a pattern of its own.
fairness_cuts = {"design": fairness.design or "metaspace", "spaces": None}
balanced_cuts = "design" if fairness.design else "spaces"


include: "functions/fairness.smk"


fairness_options = TrainingOptions(fairness.vocab_size, limit_alphabet=fairness.limit_alphabet)
weight_vectors = {f"sweep/{folder}": weights for folder, weights in fairness.sweep.items()}
weight_vectors["before_equalising"] = [1] * len(fairness.texts.get("target", []))
sweep_texts = dict.fromkeys([fairness.tuning, *fairness.blocks.values()])
FITTING = {"mem_mb": 1000, "mem_per_mb": 2, "minutes": 10, "size_mb": lambda wildcards: fairness_mb("train")}
balanced_inputs = {
    "corpus": plan.corpus(fairness.corpus),
    "split": plan.split(fairness.corpus, fairness.split),
    "heldout": plan.heldout(fairness.corpus, fairness.split),
    "line_hashes": plan.line_hashes(fairness.corpus, fairness.split),
    "training": fairness_counts("train", balanced_cuts),
}


use rule job as count_fairness_text with:
    input:
        index=lambda wildcards: fairness_text(wildcards.text),
    output:
        result=plan.path("fairness/counts/{text}/{cuts}/units.json"),
    threads: lambda wildcards: threads_for(fairness_mb(wildcards.text))
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0.5, size_mb=lambda wildcards: fairness_mb(wildcards.text)),
    params:
        job=plan.job(
            "studies.fairness.counts:count_joined",
            design=lambda wildcards: fairness_cuts[wildcards.cuts],
            normalization=fairness.normalization,
        ),


use rule job as train_balanced with:
    input:
        **balanced_inputs,
    output:
        tokenizer=plan.path("fairness/balanced/tokenizer.json"),
        fit=plan.path("fairness/balanced/fit.json"),
        plain_tokenizer=plan.path("fairness/plain_bpe/tokenizer.json"),
        plain_fit=plan.path("fairness/plain_bpe/fit.json"),
        result=plan.path("fairness/balance.json"),
    resources:
        **plan.resources(**FITTING),
    params:
        job=plan.job("studies.fairness.balanced:train_both", options=fairness_options),


use rule job as refit_balanced with:
    input:
        **balanced_inputs,
        tokenizer=rules.train_balanced.output.tokenizer,
        measured=fairness_counts(fairness.judged_text, balanced_cuts),
    output:
        result=plan.path("fairness/refits.json"),
    resources:
        **plan.resources(**FITTING),
    params:
        job=plan.job(
            "studies.fairness.balanced:refitted_curve",
            block=fairness.block_of(fairness.judged_text),
            options=fairness_options,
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
    output:
        result=plan.path("fairness/entries/{name}.json"),
        topic_counts=plan.path("fairness/entries/{name}.npz"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0.5, size_mb=lambda wildcards: fairness_mb("train")),
    params:
        job=plan.job(
            "studies.fairness.measuring:measure_entry",
            blocks=list(fairness.blocks),
            cost_languages=fairness.cost_languages,
            labels=lambda wildcards: fairness.labels(wildcards.name, plan.context),
            reference=fairness.reference,
            seed=fairness.seed,
        ),


use rule job as compare_fairness_costs with:
    input:
        topic_counts=expand(rules.measure_fairness.output.topic_counts, name=fairness_names),
        balance=rules.train_balanced.output.result,
        test=fairness_text("test"),
        training=balanced_inputs["training"],
    output:
        result=plan.path("fairness/costs.json"),
    resources:
        **plan.resources(**FITTING),
    params:
        job=plan.job(
            "studies.fairness.measuring:compare_costs",
            names=fairness_names,
            languages=fairness.cost_languages,
            options=fairness_options,
            seed=fairness.seed,
        ),


use rule job as gather_fairness with:
    input:
        entries=expand(rules.measure_fairness.output.result, name=fairness_names),
        texts=[fairness_text(text) for text in fairness.texts],
        example_text=fairness_text(fairness.judged_text),
        sweep=rules.choose_generalist.output.sweep if fairness.sweep else [],
        overlap=plan.overlap(fairness.corpus, fairness.split) if fairness.split else [],
        balance=rules.train_balanced.output.result if builds_balanced else [],
        curve=rules.refit_balanced.output.result if builds_balanced else [],
        costs=rules.compare_fairness_costs.output.result if fairness.cost_languages else [],
    output:
        result=plan.path("fairness/findings.json"),
    localrule: True
    params:
        job=plan.job(
            "studies.fairness.measuring:gather_findings",
            outline=fairness.outline,
            text_names=list(fairness.texts),
        ),
