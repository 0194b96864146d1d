"""A SentencePiece model, its exports, and a round-trip check on held-out text."""

spm = study.config.sentencepiece
spm_split = study.split(spm.corpus, spm.split)


rule train_sentencepiece:
    input:
        corpus=study.corpus(spm.corpus),
        split=spm_split,
    output:
        **{name: study.path(f"sentencepiece/{file}") for name, file in spm.files.items()},
        result=study.path("sentencepiece/training.json"),
    log:
        study.log("train_sentencepiece"),
    benchmark:
        study.benchmark("train_sentencepiece")
    conda:
        study.environment
    threads: spm.num_threads
    resources:
        **study.resources(**spm.needs(study.text_mb(spm.corpus))),
    params:
        job=study.job("studies.sentencepiece.training:train_model", settings=spm.training, languages=spm.languages),
    script:
        "../../scripts/run_job.py"


rule check_sentencepiece:
    input:
        corpus=study.heldout(spm.corpus, spm.split),
        split=spm_split,
        overlap=study.overlap(spm.corpus, spm.split) if spm.split else [],
        model=rules.train_sentencepiece.output.model,
        converted=rules.train_sentencepiece.output.get("json", []),
        summary=rules.train_sentencepiece.output.result,
    output:
        result=study.path("sentencepiece/findings.json"),
    log:
        study.log("check_sentencepiece"),
    benchmark:
        study.benchmark("check_sentencepiece")
    conda:
        study.environment
    threads: 2
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0, size_mb=study.text_mb(spm.corpus)),
    params:
        job=study.job(
            "studies.sentencepiece.checking:check_model",
            corpus_name=spm.corpus,
            split_settings=spm.split,
            languages=spm.languages,
        ),
    script:
        "../../scripts/run_job.py"
