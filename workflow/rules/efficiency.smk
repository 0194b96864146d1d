"""Vocabulary by script and tokens a word, for any tokenizers."""

from mergelab.tokenizer.specs import named

efficiency = study.config.efficiency
compared = {name: study.tokenizer(spec) for name, spec in named(efficiency.tokenizers).items()}


rule efficiency:
    input:
        corpus=study.corpus(efficiency.corpus),
        split=study.split(efficiency.corpus, efficiency.split) if efficiency.split else [],
        overlap=study.overlap(efficiency.corpus, efficiency.split) if efficiency.split else [],
        tokenizers=study.listable(compared.values()),
    output:
        findings=study.path("efficiency/findings.json"),
    log:
        study.log("efficiency"),
    benchmark:
        study.benchmark("efficiency")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1500, mem_per_mb=2),
    params:
        settings={
            "text": efficiency.model_dump(include={"corpus", "split", "part"}),
            "words": efficiency.model_dump(exclude={"corpus", "split", "part", "tokenizers"}),
            "tokenizers": compared,
            "on_training_text": efficiency.on_training_text(study.context),
        },
        code=study.code("efficiency.py"),
    script:
        "../../scripts/efficiency.py"
