"""The fairness study's training text, a piece of the corpus at a time. fairness_texts.smk includes this."""


rule count_middles:
    input:
        shard=lambda wildcards: fairness_pieces[wildcards.piece].shard,
        split=study.split(fairness.corpus, fairness.split),
    output:
        result=study.path("fairness/texts/train/{cuts}/middles/{piece}/units.json"),
    log:
        study.log("count_middles/{cuts}-{piece}"),
    benchmark:
        study.benchmark("count_middles/{cuts}-{piece}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=600, mem_per_mb=3, minutes_per_gb=2, size_mb=fairness_piece_mb),
    params:
        job=study.job(
            "studies.fairness.edges:count_middles",
            share=lambda wildcards: fairness_pieces[wildcards.piece].share,
            languages=fairness.languages,
            design=lambda wildcards: fairness_cuts[wildcards.cuts],
            normalization=fairness.normalization,
        ),
    script:
        "../../scripts/run_job.py"


rule copy_edges:
    input:
        shard=lambda wildcards: fairness_pieces[wildcards.piece].shard,
        split=study.split(fairness.corpus, fairness.split),
    output:
        excerpt=study.path("fairness/texts/train/edges/{piece}.parquet"),
    log:
        study.log("copy_edges/{piece}"),
    benchmark:
        study.benchmark("copy_edges/{piece}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=0, minutes_per_gb=1, size_mb=fairness_piece_mb),
    params:
        job=study.job(
            "studies.fairness.edges:write_edges",
            share=lambda wildcards: fairness_pieces[wildcards.piece].share,
        ),
    script:
        "../../scripts/run_job.py"


rule list_edges:
    input:
        listing=study.corpus(fairness.corpus),
        excerpts=expand(rules.copy_edges.output.excerpt, piece=list(fairness_pieces)),
    output:
        result=study.path("fairness/texts/train/edges.json"),
    log:
        study.log("list_edges"),
    benchmark:
        study.benchmark("list_edges")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=0, minutes_per_gb=0.2, size_mb=fairness_mb("train")),
    params:
        job=study.job("corpus.store.writing:list_excerpts"),
    script:
        "../../scripts/run_job.py"
