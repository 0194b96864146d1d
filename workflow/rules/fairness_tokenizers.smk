"""The tokenizers of the fairness study."""

from mergelab.trainers.options import TrainingOptions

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
            "studies.fairness.fitting:train_weighted",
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
        job=plan.job("studies.fairness.solving:train_solved", options=fairness_options),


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
            "studies.fairness.fitting:train_parity_aware",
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
            "studies.fairness.sweep:choose_from_sweep",
            folders=list(fairness.sweep),
            blocks=[fairness.block_of(text) for text in sweep_texts],
            chosen_on=fairness.block_of(fairness.chosen_on("generalist_same_design")),
        ),
