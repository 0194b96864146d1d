"""Corpora, a shard at a time; their splits; and a copy of the held-out text and its overlap with training text."""


use rule job as read_shard with:
    input:
        downloads=lambda wildcards: [plan.download(download) for download in shard(wildcards).downloads],
    output:
        result=plan.shard("{corpus}", "{shard,[0-9a-f]+}"),
    resources:
        **plan.resources(mem_mb=1500, mem_per_mb=0, size_mb=shard_mb),
    params:
        job=plan.job("studies.shared.corpus_jobs:read_shard", parts=shard.parts, files=shard.files),


use rule job as list_shards with:
    input:
        shards=lambda wildcards: [plan.shard(wildcards.corpus, name) for name in plan.shards[wildcards.corpus]],
    output:
        result=plan.corpus("{corpus}"),
        summary=plan.corpus_summary("{corpus}"),
    localrule: True
    params:
        job=plan.job("studies.shared.corpus_jobs:list_shards"),


use rule job as split_corpus with:
    input:
        listing=corpus_to_split,
    output:
        split=plan.path("corpora/{corpus}/{split}/split.parquet"),
    resources:
        **plan.resources(mem_mb=topics_mb, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=plan.job("studies.shared.corpus_jobs:split_topics", settings=split_of),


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
