"""The fairness study: measuring its tokenizers and baselines."""

fairness = study.config.fairness


include: "fairness_texts.smk"
include: "fairness_tokenizers.smk"


fairness_names = fairness.outline["tokenizers"]
builds_balanced = "balanced" in fairness.methods


include: "functions/fairness.smk"


rule measure_fairness:
    input:
        unpack(entry_inputs),
        texts=[fairness_text(text) for text in fairness.blocks.values()],
    output:
        result=study.path("fairness/entries/{name}.json"),
        topic_counts=study.path("fairness/entries/{name}.npz"),
    log:
        study.log("measure_fairness/{name}"),
    benchmark:
        study.benchmark("measure_fairness/{name}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0.5, size_mb=lambda wildcards: fairness_mb("train")),
    params:
        job=study.job(
            "studies.fairness.measuring:measure_entry",
            blocks=list(fairness.blocks),
            cost_languages=fairness.cost_languages,
            labels=lambda wildcards: fairness.labels(wildcards.name, study.context),
            reference=fairness.reference,
            seed=fairness.seed,
        ),
    script:
        "../../scripts/run_job.py"


rule compare_fairness_costs:
    input:
        topic_counts=expand(rules.measure_fairness.output.topic_counts, name=fairness_names),
        balance=rules.train_balanced.output.result,
        test=fairness_text("test"),
        training=balanced_inputs["training"],
    output:
        result=study.path("fairness/costs.json"),
    log:
        study.log("compare_fairness_costs"),
    benchmark:
        study.benchmark("compare_fairness_costs")
    conda:
        study.environment
    resources:
        **study.resources(**FITTING),
    params:
        job=study.job(
            "studies.fairness.costs:compare_costs",
            names=fairness_names,
            languages=fairness.cost_languages,
            options=fairness_options,
            seed=fairness.seed,
        ),
    script:
        "../../scripts/run_job.py"


rule gather_fairness:
    input:
        entries=expand(rules.measure_fairness.output.result, name=fairness_names),
        texts=[fairness_text(text) for text in fairness.texts],
        example_text=fairness_text(fairness.judged_text),
        sweep=rules.choose_generalist.output.sweep if fairness.sweep else [],
        overlap=study.overlap(fairness.corpus, fairness.split) if fairness.split else [],
        balance=rules.train_balanced.output.result if builds_balanced else [],
        curve=rules.refit_balanced.output.result if builds_balanced else [],
        costs=rules.compare_fairness_costs.output.result if fairness.cost_languages else [],
    output:
        result=study.path("fairness/findings.json"),
    log:
        study.log("gather_fairness"),
    localrule: True
    conda:
        study.environment
    params:
        job=study.job(
            "studies.fairness.gathering:gather_findings",
            outline=fairness.outline,
            text_names=list(fairness.texts),
        ),
    script:
        "../../scripts/run_job.py"
