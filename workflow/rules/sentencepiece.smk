"""A SentencePiece model, its exports, and a round-trip check on held-out text."""

spm = study.config.sentencepiece


rule train_sentencepiece:
    input:
        corpus=study.corpus(spm.corpus),
        split=study.split(spm.corpus, spm.split),
    output:
        **study.sentencepiece_files("sentencepiece"),
    log:
        study.log("train_sentencepiece"),
    benchmark:
        study.benchmark("train_sentencepiece")
    conda:
        study.environment
    threads: spm.num_threads
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=60 if spm.model_type == "unigram" else 20, minutes_per_gb=90),
    params:
        settings=spm.model_dump(exclude={"corpus", "split"}),
        code=study.code("train_sentencepiece.py"),
    script:
        "../../scripts/train_sentencepiece.py"


rule check_sentencepiece:
    input:
        corpus=study.corpus(spm.corpus),
        split=study.split(spm.corpus, spm.split),
        overlap=study.overlap(spm.corpus, spm.split) if spm.split else [],
        model=rules.train_sentencepiece.output.model,
        tokenizer=rules.train_sentencepiece.output.json,
        summary=rules.train_sentencepiece.output.summary,
    output:
        findings=study.path("sentencepiece/findings.json"),
    log:
        study.log("check_sentencepiece"),
    benchmark:
        study.benchmark("check_sentencepiece")
    conda:
        study.environment
    threads: 2
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0),
    params:
        settings=spm.model_dump(include={"corpus", "split", "languages"}),
        code=study.code("check_sentencepiece.py"),
    script:
        "../../scripts/check_sentencepiece.py"
