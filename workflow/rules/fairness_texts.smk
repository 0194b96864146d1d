"""The fairness study's texts, each language joined into one string, and their word counts."""

COUNTING_SHARD_MB = 1024
# The design of each way to cut the text. Unless the config names one, `balanced` has a pattern of its own.
fairness_cuts = {"design": fairness.design or "metaspace", "spaces": None}
balanced_cuts = "design" if fairness.design else "spaces"
fairness_pieces = study.pieces[fairness.corpus]
# Each piece counts its documents' middles, and only their edges are joined. A text that is measured is needed whole.
joins_edges = study.is_in_pieces(fairness.corpus) and "train" not in fairness.blocks.values()


include: "functions/fairness_texts.smk"


if joins_edges:

    include: "fairness_pieces.smk"


rule join_fairness_text:
    input:
        corpus=corpus_to_join,
        split=lambda wildcards: study.split(*fairness.source_of(wildcards.text)),
    output:
        result=fairness_text("{text,[a-z]+}"),
    log:
        study.log("join_fairness_text/{text}"),
    benchmark:
        study.benchmark("join_fairness_text/{text}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1000, mem_per_mb=0.2, size_mb=lambda wildcards: fairness_mb(wildcards.text)),
    params:
        job=study.job(
            "studies.fairness.texts:join_text",
            name=lambda wildcards: fairness.source_of(wildcards.text).corpus,
            languages=lambda wildcards: fairness.texts[wildcards.text],
        ),
    script:
        "../../scripts/run_job.py"


rule count_fairness_shard:
    input:
        index=fairness_text("{text}"),
    output:
        result=study.path(r"fairness/texts/{text}/{cuts}/shard{shard,\d+}of{shards,\d+}/units.json"),
    log:
        study.log("count_fairness_shard/{text}-{cuts}-{shard}of{shards}"),
    benchmark:
        study.benchmark("count_fairness_shard/{text}-{cuts}-{shard}of{shards}")
    conda:
        study.environment
    resources:
        **study.resources(size_mb=lambda wildcards: fairness_mb(wildcards.text) / int(wildcards.shards), mem_per_mb=2),
    params:
        job=study.job(
            "studies.fairness.texts:count_shard",
            design=lambda wildcards: fairness_cuts[wildcards.cuts],
            normalization=fairness.normalization,
        ),
    script:
        "../../scripts/run_job.py"


rule add_fairness_shards:
    input:
        shards=lambda wildcards: partial_counts(wildcards.text, wildcards.cuts),
    output:
        result=study.path("fairness/texts/{text}/{cuts}/all/units.json"),
    log:
        study.log("add_fairness_shards/{text}-{cuts}"),
    benchmark:
        study.benchmark("add_fairness_shards/{text}-{cuts}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=0.5, size_mb=lambda wildcards: fairness_mb(wildcards.text)),
    params:
        job=study.job("studies.fairness.texts:add_shards"),
    script:
        "../../scripts/run_job.py"
