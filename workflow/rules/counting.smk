"""Word counts and units. Each piece of a corpus is counted by a job of its own, and then they are added up."""


wildcard_constraints:
    counting="[^/]+",


include: "functions/counting.smk"


rule count_piece:
    input:
        shard=lambda wildcards: piece_of(wildcards).shard,
        split=split_if_any,
    output:
        result=study.path("corpora/{corpus}/{split}/counts/{counting}/pieces/{piece}.json"),
    log:
        study.log("count_piece/{corpus}/{split}/{counting}/{piece}"),
    benchmark:
        study.benchmark("count_piece/{corpus}/{split}/{counting}/{piece}")
    conda:
        study.environment
    threads: 2
    resources:
        **study.resources(mem_mb=600, mem_per_mb=3, minutes_per_gb=2, size_mb=piece_mb),
    params:
        job=study.job(
            "studies.counting_jobs:count_piece",
            share=lambda wildcards: piece_of(wildcards).share,
            counting=counting_of,
        ),
    script:
        "../../scripts/run_job.py"


rule add_counts:
    input:
        pieces=for_each_piece(rules.count_piece.output.result),
        listing=study.corpus("{corpus}"),
        split=split_if_any,
    output:
        result=study.path("corpora/{corpus}/{split}/counts/{counting}/languages.json"),
    log:
        study.log("add_counts/{corpus}/{split}/{counting}"),
    benchmark:
        study.benchmark("add_counts/{corpus}/{split}/{counting}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=sum_mb, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=study.job("studies.counting_jobs:add_pieces", counting=counting_of),
    script:
        "../../scripts/run_job.py"


rule pool_counts:
    input:
        pieces=for_each_piece(rules.count_piece.output.result),
        listing=study.corpus("{corpus}"),
        split=split_if_any,
    output:
        dictionary=study.path("corpora/{corpus}/{split}/counts/{counting}/pooled.npz"),
    log:
        study.log("pool_counts/{corpus}/{split}/{counting}"),
    benchmark:
        study.benchmark("pool_counts/{corpus}/{split}/{counting}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=sum_mb, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=study.job("studies.counting_jobs:pool_pieces", counting=counting_of),
    script:
        "../../scripts/run_job.py"


rule count_units:
    input:
        shard=lambda wildcards: piece_of(wildcards).shard,
        split=split_if_any,
    output:
        result=study.path("corpora/{corpus}/{split}/units/{part}/{piece}.json"),
    log:
        study.log("count_units/{corpus}/{split}/{part}/{piece}"),
    benchmark:
        study.benchmark("count_units/{corpus}/{split}/{part}/{piece}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=0, minutes_per_gb=1, size_mb=piece_mb),
    params:
        job=study.job(
            "studies.counting_jobs:count_piece_units",
            share=lambda wildcards: piece_of(wildcards).share,
        ),
    script:
        "../../scripts/run_job.py"


rule add_units:
    input:
        pieces=for_each_piece(rules.count_units.output.result),
    output:
        result=study.path("corpora/{corpus}/{split}/units/{part}.json"),
    log:
        study.log("add_units/{corpus}/{split}/{part}"),
    benchmark:
        study.benchmark("add_units/{corpus}/{split}/{part}")
    localrule: True
    conda:
        study.environment
    params:
        job=study.job("studies.counting_jobs:add_units"),
    script:
        "../../scripts/run_job.py"
