"""Downloads, corpora and their splits. One job reads each shard of a corpus from its files."""


wildcard_constraints:
    corpus="[^/]+",
    split="[^/]+",
    piece="[^/]+",
    part="train|validation|test",


include: "functions/corpus.smk"


rule download:
    output:
        destination=study.path("downloads/{sha256,[0-9a-f]+}"),
    log:
        study.log("download/{sha256}"),
    localrule: True  # compute nodes often have no network
    conda:
        study.environment
    params:
        job=study.job(
            "corpus.downloads:download_to",
            download=lambda wildcards: study.downloads[wildcards.sha256],
        ),
    script:
        "../../scripts/run_job.py"


rule read_shard:
    input:
        downloads=lambda wildcards: [study.download(download) for download in shard_of(wildcards).downloads],
    output:
        result=study.shard("{corpus}", "{shard,[0-9a-f]+}"),
    log:
        study.log("read_shard/{corpus}/{shard}"),
    benchmark:
        study.benchmark("read_shard/{corpus}/{shard}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1500, mem_per_mb=0, size_mb=shard_mb),
    params:
        job=study.job(
            "studies.corpus_jobs:read_shard",
            parts=lambda wildcards: shard_of(wildcards).parts,
            files=lambda wildcards: shard_of(wildcards).files,
        ),
    script:
        "../../scripts/run_job.py"


rule list_shards:
    input:
        shards=lambda wildcards: [study.shard(wildcards.corpus, name) for name in study.shards[wildcards.corpus]],
    output:
        result=study.corpus("{corpus}"),
        summary=study.corpus_summary("{corpus}"),
    log:
        study.log("list_shards/{corpus}"),
    benchmark:
        study.benchmark("list_shards/{corpus}")
    localrule: True
    conda:
        study.environment
    params:
        job=study.job("studies.corpus_jobs:list_shards"),
    script:
        "../../scripts/run_job.py"


rule split_corpus:
    input:
        listing=corpus_to_split,
    output:
        split=study.path("corpora/{corpus}/{split}/split.parquet"),
    log:
        study.log("split_corpus/{corpus}/{split}"),
    benchmark:
        study.benchmark("split_corpus/{corpus}/{split}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=topics_mb, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=study.job(
            "studies.corpus_jobs:split_topics",
            settings=lambda wildcards: study.splits[wildcards.split],
        ),
    script:
        "../../scripts/run_job.py"
