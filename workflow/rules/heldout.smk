"""A split's held-out text: a copy of it, where the corpus is in several pieces, and its overlap with training text."""


rule copy_heldout:
    input:
        shard=lambda wildcards: piece_of(wildcards).shard,
        split=rules.split_corpus.output.split,
    output:
        excerpt=study.path("corpora/{corpus}/{split}/heldout/{piece}.parquet"),
    log:
        study.log("copy_heldout/{corpus}/{split}/{piece}"),
    benchmark:
        study.benchmark("copy_heldout/{corpus}/{split}/{piece}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=0, minutes_per_gb=1, size_mb=piece_mb),
    params:
        job=study.job("studies.corpus_jobs:copy_heldout", share=lambda wildcards: piece_of(wildcards).share),
    script:
        "../../scripts/run_job.py"


rule list_heldout:
    input:
        listing=study.corpus("{corpus}"),
        excerpts=for_each_piece(rules.copy_heldout.output.excerpt),
    output:
        result=study.path("corpora/{corpus}/{split}/heldout.json"),
    log:
        study.log("list_heldout/{corpus}/{split}"),
    benchmark:
        study.benchmark("list_heldout/{corpus}/{split}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=0, minutes_per_gb=0.2, size_mb=corpus_mb),
    params:
        job=study.job("corpus.store.writing:list_excerpts"),
    script:
        "../../scripts/run_job.py"


rule hash_lines:
    input:
        shard=lambda wildcards: piece_of(wildcards).shard,
        split=rules.split_corpus.output.split,
    output:
        result=study.path("corpora/{corpus}/{split}/lines/{piece}.json"),
    log:
        study.log("hash_lines/{corpus}/{split}/{piece}"),
    benchmark:
        study.benchmark("hash_lines/{corpus}/{split}/{piece}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0, minutes_per_gb=2, size_mb=piece_mb),
    params:
        job=study.job("studies.corpus_jobs:hash_piece", share=lambda wildcards: piece_of(wildcards).share),
    script:
        "../../scripts/run_job.py"


rule heldout_overlap:
    input:
        indexes=for_each_piece(rules.hash_lines.output.result),
    output:
        result=study.path("corpora/{corpus}/{split}/overlap.json"),
    log:
        study.log("heldout_overlap/{corpus}/{split}"),
    benchmark:
        study.benchmark("heldout_overlap/{corpus}/{split}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=study.job("corpus.store.overlap:compare_lines"),
    script:
        "../../scripts/run_job.py"
