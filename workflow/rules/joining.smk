"""A part of a split as a file for each language, in which the documents are joined by line ends."""


use rule job as join_text with:
    input:
        listing=corpus_to_join,
        split=rules.split_corpus.output.split,
    output:
        result=plan.path("corpora/{corpus}/{split}/joined/{joining}/index.json"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0.2, minutes_per_gb=2, size_mb=corpus_mb),
    params:
        job=plan.job("studies.shared.joining_jobs:join_text", joining=joining),
