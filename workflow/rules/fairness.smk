"""The fairness study: its texts, its tokenizers, and their measurement."""

fairness = study.config.fairness
fairness_texts = {text: study.path(f"fairness/texts/{text}") for text in fairness.texts}
# Each text's corpus and split. The target pages are used whole.
text_sources = {
    text: (fairness.target.corpus, None) if text == "target" else (fairness.corpus, fairness.split)
    for text in fairness.texts
}
measured = {**{name: name for name in fairness.methods}, **fairness.named_baselines}
judging_texts = {text: fairness_texts[text] for text in [fairness.tuning, *fairness.blocks.values()]}


rule prepare_text:
    input:
        corpus=lambda wildcards: study.corpus(text_sources[wildcards.text][0]),
        split=lambda wildcards: study.split(*text_sources[wildcards.text]),
    output:
        folder=directory(study.path("fairness/texts/{text,train|validation|test|target}")),
    log:
        study.log("prepare_text/{text}"),
    benchmark:
        study.benchmark("prepare_text/{text}")
    conda:
        study.environment
    threads: 1
    resources:
        **study.resources(mem_mb=2000, mem_per_mb=0.2),
    params:
        settings=lambda wildcards: {
            "name": text_sources[wildcards.text][0],
            "languages": fairness.texts[wildcards.text],
            "design": fairness.design,
            "normalization": fairness.normalization,
        },
        code=study.code("prepare_text.py"),
    script:
        "../../scripts/prepare_text.py"


rule train_tokenizer:
    input:
        training=lambda wildcards: fairness_texts[fairness.trained_on(wildcards.name)],
        judging=lambda wildcards: fairness_texts[fairness.chosen_on(wildcards.name)],
    output:
        tokenizer=study.path("fairness/{name}/tokenizer.json"),
        fit=study.path("fairness/{name}/fit.json"),
    log:
        study.log("train_tokenizer/{name}"),
    benchmark:
        study.benchmark("train_tokenizer/{name}")
    wildcard_constraints:
        name=r"sweep/[^/]+|generalist_solved|parity_aware|before_equalising|submission",
    conda:
        study.environment
    threads: 1
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=2, minutes=10),
    params:
        settings=lambda wildcards: fairness.recipe(wildcards.name),
        code=study.code("train_tokenizer.py"),
    script:
        "../../scripts/train_tokenizer.py"


rule choose_generalist:
    input:
        **judging_texts,
        fits=[study.path(f"fairness/sweep/{name}/fit.json") for name in fairness.sweep],
        tokenizers=[study.path(f"fairness/sweep/{name}/tokenizer.json") for name in fairness.sweep],
    output:
        sweep=study.path("fairness/sweep.json"),
        tokenizer=study.path("fairness/generalist_same_design/tokenizer.json"),
        fit=study.path("fairness/generalist_same_design/fit.json"),
    log:
        study.log("choose_generalist"),
    benchmark:
        study.benchmark("choose_generalist")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=1),
    params:
        settings={
            "blocks": {fairness.block_of(text): text for text in judging_texts},
            "chosen_on": fairness.block_of(fairness.chosen_on("generalist_same_design")),
            "order": list(fairness.sweep),
        },
        code=study.code("choose_generalist.py"),
    script:
        "../../scripts/choose_generalist.py"


rule measure_tokenizer:
    input:
        **judging_texts,
        tokenizer=lambda wildcards: study.listable([study.tokenizer(measured[wildcards.name])]),
        fit=lambda wildcards: study.path(f"fairness/{wildcards.name}/fit.json") if wildcards.name in fairness.methods else [],
    output:
        entry=study.path("fairness/entries/{name,[^/]+}.json"),
    log:
        study.log("measure_tokenizer/{name}"),
    benchmark:
        study.benchmark("measure_tokenizer/{name}")
    conda:
        study.environment
    threads: 1
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=12),
    params:
        settings=lambda wildcards: {
            "tokenizer": study.tokenizer(measured[wildcards.name]),
            "labels": fairness.labels(wildcards.name),
            "texts": list(judging_texts),
            "blocks": fairness.blocks,
            "reference": fairness.reference,
            "seed": fairness.seed,
        },
        code=study.code("measure_tokenizer.py"),
    script:
        "../../scripts/measure_tokenizer.py"


rule gather_fairness:
    input:
        **fairness_texts,
        entries=[study.path(f"fairness/entries/{name}.json") for name in measured],
        sweep=rules.choose_generalist.output.sweep if fairness.sweep else [],
        overlap=study.overlap(fairness.corpus, fairness.split) if fairness.split else [],
    output:
        findings=study.path("fairness/findings.json"),
    log:
        study.log("gather_fairness"),
    localrule: True
    conda:
        study.environment
    params:
        settings={"names": list(measured), "texts": list(fairness_texts), "summary": fairness.summary},
        code=study.code("gather_fairness.py"),
    script:
        "../../scripts/gather_fairness.py"
