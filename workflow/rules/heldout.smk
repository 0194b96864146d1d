"""A split's held-out text: a copy of it, where the corpus is in several pieces, and its overlap with training text."""


use rule job as copy_heldout with:
    input:
        shard=piece.shard,
        split=rules.split_corpus.output.split,
    output:
        heldout=plan.path("corpora/{corpus}/{split}/heldout/{piece}.parquet"),
    resources:
        **plan.resources(mem_per_mb=0, minutes_per_gb=1, size_mb=piece.size_mb),
    params:
        job=plan.job("studies.shared.corpus_jobs:copy_heldout", share=piece.share),


use rule job as list_heldout with:
    input:
        listing=plan.corpus("{corpus}"),
        shards=for_each_piece(rules.copy_heldout.output.heldout),
    output:
        result=plan.path("corpora/{corpus}/{split}/heldout.json"),
    resources:
        **plan.resources(mem_per_mb=0, minutes_per_gb=0.2, size_mb=corpus_mb),
    params:
        job=plan.job("corpus.store.writing:list_heldout"),


use rule job as hash_lines with:
    input:
        shard=piece.shard,
        split=rules.split_corpus.output.split,
    output:
        result=plan.path("corpora/{corpus}/{split}/lines/{piece}.json"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0, minutes_per_gb=2, size_mb=piece.size_mb),
    params:
        job=plan.job("studies.shared.corpus_jobs:hash_piece", share=piece.share),


use rule job as heldout_overlap with:
    input:
        indexes=for_each_piece(rules.hash_lines.output.result),
    output:
        result=plan.path("corpora/{corpus}/{split}/overlap.json"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=plan.job("corpus.store.overlap:compare_lines"),
