"""The fairness study: measuring its tokenizers and baselines."""

fairness = plan.config.fairness


include: "fairness_texts.smk"
include: "fairness_tokenizers.smk"


fairness_names = fairness.outline["tokenizers"]
builds_balanced = "balanced" in fairness.methods


include: "functions/fairness.smk"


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
            "studies.fairness.costs:compare_costs",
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
            "studies.fairness.gathering:gather_findings",
            outline=fairness.outline,
            text_names=list(fairness.texts),
        ),
