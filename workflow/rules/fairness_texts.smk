"""The fairness study's texts, each language joined into one string, and their word counts."""

COUNTING_SHARD_MB = 1024
# The design of each way to cut the text. Unless the config names one, `balanced` has a pattern of its own.
fairness_cuts = {"design": fairness.design or "metaspace", "spaces": None}
balanced_cuts = "design" if fairness.design else "spaces"
fairness_pieces = plan.pieces[fairness.corpus]
# Each piece counts its documents' middles, and only their edges are joined. A text that is measured is needed whole.
joins_edges = plan.is_in_pieces(fairness.corpus) and "train" not in fairness.blocks.values()


include: "functions/fairness_texts.smk"


if joins_edges:

    include: "fairness_pieces.smk"


use rule job as join_fairness_text with:
    input:
        corpus=corpus_to_join,
        split=lambda wildcards: plan.split(*fairness.source_of(wildcards.text)),
    output:
        result=fairness_text("{text,[a-z]+}"),
    resources:
        **plan.resources(mem_mb=1000, mem_per_mb=0.2, size_mb=lambda wildcards: fairness_mb(wildcards.text)),
    params:
        job=plan.job(
            "studies.fairness.texts:join_text",
            name=lambda wildcards: fairness.source_of(wildcards.text).corpus,
            languages=lambda wildcards: fairness.texts[wildcards.text],
        ),


use rule job as count_fairness_shard with:
    input:
        index=fairness_text("{text}"),
    output:
        result=plan.path(r"fairness/texts/{text}/{cuts}/shard{shard,\d+}of{shards,\d+}/units.json"),
    resources:
        **plan.resources(size_mb=lambda wildcards: fairness_mb(wildcards.text) / int(wildcards.shards), mem_per_mb=2),
    params:
        job=plan.job(
            "studies.fairness.texts:count_shard",
            design=lambda wildcards: fairness_cuts[wildcards.cuts],
            normalization=fairness.normalization,
        ),


use rule job as add_fairness_shards with:
    input:
        shards=lambda wildcards: partial_counts(wildcards.text, wildcards.cuts),
    output:
        result=plan.path("fairness/texts/{text}/{cuts}/all/units.json"),
    resources:
        **plan.resources(mem_per_mb=0.5, size_mb=lambda wildcards: fairness_mb(wildcards.text)),
    params:
        job=plan.job("studies.fairness.texts:add_shards"),
