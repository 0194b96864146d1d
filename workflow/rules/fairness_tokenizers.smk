"""The tokenizers of the fairness study."""

from mergelab.trainers.options import TrainingOptions

fairness_options = TrainingOptions(fairness.vocab_size, limit_alphabet=fairness.limit_alphabet)
weight_vectors = {f"sweep/{folder}": weights for folder, weights in fairness.sweep.items()}
weight_vectors["before_equalising"] = [1] * len(fairness.texts.get("target", []))
sweep_texts = dict.fromkeys([fairness.tuning, *fairness.blocks.values()])
FITTING = {"mem_mb": 1000, "mem_per_mb": 2, "minutes": 10, "size_mb": lambda wildcards: fairness_mb("train")}
balanced_inputs = {
    "corpus": study.corpus(fairness.corpus),
    "split": study.split(fairness.corpus, fairness.split),
    "heldout": study.heldout(fairness.corpus, fairness.split),
    "line_hashes": study.line_hashes(fairness.corpus, fairness.split),
    "training": fairness_counts("train", balanced_cuts),
}


rule train_balanced:
    input:
        **balanced_inputs,
    output:
        tokenizer=study.path("fairness/balanced/tokenizer.json"),
        fit=study.path("fairness/balanced/fit.json"),
        plain_tokenizer=study.path("fairness/plain_bpe/tokenizer.json"),
        plain_fit=study.path("fairness/plain_bpe/fit.json"),
        result=study.path("fairness/balance.json"),
    log:
        study.log("train_balanced"),
    benchmark:
        study.benchmark("train_balanced")
    conda:
        study.environment
    resources:
        **study.resources(**FITTING),
    params:
        job=study.job("studies.fairness.balanced:train_both", options=fairness_options),
    script:
        "../../scripts/run_job.py"


rule refit_balanced:
    input:
        **balanced_inputs,
        tokenizer=rules.train_balanced.output.tokenizer,
        measured=fairness_counts(fairness.judged_text, balanced_cuts),
    output:
        result=study.path("fairness/refits.json"),
    log:
        study.log("refit_balanced"),
    benchmark:
        study.benchmark("refit_balanced")
    conda:
        study.environment
    resources:
        **study.resources(**FITTING),
    params:
        job=study.job(
            "studies.fairness.balanced:refitted_curve",
            block=fairness.block_of(fairness.judged_text),
            options=fairness_options,
        ),
    script:
        "../../scripts/run_job.py"


rule train_weighted:
    input:
        training=lambda wildcards: fairness_counts(fairness.trained_on(wildcards.name)),
    output:
        tokenizer=study.path("fairness/{name}/tokenizer.json"),
        result=study.path("fairness/{name}/fit.json"),
    log:
        study.log("train_weighted/{name}"),
    benchmark:
        study.benchmark("train_weighted/{name}")
    wildcard_constraints:
        name=r"sweep/[^/]+|before_equalising",
    conda:
        study.environment
    resources:
        **study.resources(**FITTING),
    params:
        job=study.job(
            "studies.fairness.fitting:train_weighted",
            weights=lambda wildcards: weight_vectors[wildcards.name],
            min_frequency=fairness.min_frequency,
            options=fairness_options,
        ),
    script:
        "../../scripts/run_job.py"


rule train_solved:
    input:
        training=lambda wildcards: fairness_counts(fairness.trained_on(wildcards.name)),
        judging=lambda wildcards: fairness_counts(fairness.chosen_on(wildcards.name)),
    output:
        tokenizer=study.path("fairness/{name}/tokenizer.json"),
        result=study.path("fairness/{name}/fit.json"),
    log:
        study.log("train_solved/{name}"),
    benchmark:
        study.benchmark("train_solved/{name}")
    wildcard_constraints:
        name=r"generalist_solved|submission",
    conda:
        study.environment
    resources:
        **study.resources(**FITTING),
    params:
        job=study.job("studies.fairness.solving:train_solved", options=fairness_options),
    script:
        "../../scripts/run_job.py"


rule train_parity_aware:
    input:
        training=fairness_counts("train"),
        judging=fairness_counts(fairness.tuning),
    output:
        tokenizer=study.path("fairness/parity_aware/tokenizer.json"),
        result=study.path("fairness/parity_aware/fit.json"),
    log:
        study.log("train_parity_aware"),
    benchmark:
        study.benchmark("train_parity_aware")
    conda:
        study.environment
    resources:
        **study.resources(**FITTING),
    params:
        job=study.job(
            "studies.fairness.fitting:train_parity_aware",
            cost=fairness.parity_cost,
            options=fairness_options,
        ),
    script:
        "../../scripts/run_job.py"


rule choose_generalist:
    input:
        candidates=[study.path(f"fairness/sweep/{folder}/tokenizer.json") for folder in fairness.sweep],
        trainings=[study.path(f"fairness/sweep/{folder}/fit.json") for folder in fairness.sweep],
        counted=[fairness_counts(text) for text in sweep_texts],
    output:
        sweep=study.path("fairness/sweep.json"),
        tokenizer=study.path("fairness/generalist_same_design/tokenizer.json"),
        result=study.path("fairness/generalist_same_design/fit.json"),
    log:
        study.log("choose_generalist"),
    benchmark:
        study.benchmark("choose_generalist")
    conda:
        study.environment
    resources:
        **study.resources(**FITTING),
    params:
        job=study.job(
            "studies.fairness.sweep:choose_from_sweep",
            folders=list(fairness.sweep),
            blocks=[fairness.block_of(text) for text in sweep_texts],
            chosen_on=fairness.block_of(fairness.chosen_on("generalist_same_design")),
        ),
    script:
        "../../scripts/run_job.py"
