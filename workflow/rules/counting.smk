"""Dictionaries. Each shard of a corpus is counted by a job of its own, and then they are added up."""


rule count_shard:
    input:
        corpus=study.corpus("{corpus}"),
        split=rules.split_corpus.output.split,
    output:
        dictionary=study.path(r"corpora/{corpus}/{split}/{part}-{design}.shard{shard,\d+}of{shards,\d+}.npz"),
    log:
        study.log("count_shard/{corpus}/{split}/{part}-{design}.{shard}of{shards}"),
    benchmark:
        study.benchmark("count_shard/{corpus}/{split}/{part}-{design}.{shard}of{shards}")
    conda:
        study.environment
    threads: 2
    resources:
        **study.resources(mem_mb=3000, mem_per_mb=0, minutes=10, minutes_per_gb=0.1),
    params:
        code=study.code("count_shard.py"),
    script:
        "../../scripts/count_shard.py"


rule add_shards:
    input:
        shards=lambda wildcards: study.shard_files(**wildcards),
    output:
        dictionary=study.path("corpora/{corpus}/{split}/{part}-{design}.npz"),
    log:
        study.log("add_shards/{corpus}/{split}/{part}-{design}"),
    benchmark:
        study.benchmark("add_shards/{corpus}/{split}/{part}-{design}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=8),
    params:
        code=study.code("add_shards.py"),
    script:
        "../../scripts/add_shards.py"


rule count_units:
    input:
        corpus=study.corpus("{corpus}"),
        split=rules.split_corpus.output.split,
    output:
        units=study.path("corpora/{corpus}/{split}/{part}-units.json"),
    log:
        study.log("count_units/{corpus}/{split}/{part}"),
    benchmark:
        study.benchmark("count_units/{corpus}/{split}/{part}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0),
    params:
        code=study.code("count_units.py"),
    script:
        "../../scripts/count_units.py"
