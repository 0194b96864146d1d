"""A round-trip check of a SentencePiece model and its exports on held-out text. training.smk trains it."""

spm = plan.config.sentencepiece


use rule job as check_sentencepiece with:
    input:
        corpus=plan.heldout(spm.corpus, spm.split),
        split=plan.split(spm.corpus, spm.split),
        overlap=plan.overlap(spm.corpus, spm.split) if spm.split else [],
        model=plan.tokenizer("sentencepiece"),
        summary=plan.path("sentencepiece/training.json"),
    output:
        result=plan.path("sentencepiece/findings.json"),
    threads: 2
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0, size_mb=plan.text_mb(spm.corpus)),
    params:
        job=plan.job(
            "studies.sentencepiece.checking:check_model",
            corpus_name=spm.corpus,
            split_settings=spm.split,
            languages=spm.languages,
        ),
