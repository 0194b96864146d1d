"""Downloads, corpora and their splits. One job reads each shard of a corpus from its files."""


use rule job as download with:
    output:
        destination=plan.path("downloads/{sha256,[0-9a-f]+}"),
    localrule: True  # compute nodes often have no network
    params:
        job=plan.job("corpus.downloads:download_to", download=lambda wildcards: plan.downloads[wildcards.sha256]),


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
        job=plan.job("studies.shared.corpus_jobs:split_topics", settings=lambda wildcards: plan.splits[wildcards.split]),
