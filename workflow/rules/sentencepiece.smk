"""A SentencePiece model, its exports, and a round-trip check on held-out text."""

spm = plan.config.sentencepiece
spm_split = plan.split(spm.corpus, spm.split)


use rule job as train_sentencepiece with:
    input:
        corpus=plan.corpus(spm.corpus),
        split=spm_split,
    output:
        **{name: plan.path(f"sentencepiece/{file}") for name, file in spm.files.items()},
        result=plan.path("sentencepiece/training.json"),
    threads: spm.num_threads
    resources:
        **plan.resources(**spm.needs(plan.text_mb(spm.corpus))),
    params:
        job=plan.job("studies.sentencepiece.training:train_model", settings=spm.training, languages=spm.languages),


use rule job as check_sentencepiece with:
    input:
        corpus=plan.heldout(spm.corpus, spm.split),
        split=spm_split,
        overlap=plan.overlap(spm.corpus, spm.split) if spm.split else [],
        model=rules.train_sentencepiece.output.model,
        converted=rules.train_sentencepiece.output.get("json", []),
        summary=rules.train_sentencepiece.output.result,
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
