"""The fairness study's training text, a piece of the corpus at a time. fairness_texts.smk includes this."""


use rule job as count_middles with:
    input:
        shard=lambda wildcards: fairness_pieces[wildcards.piece].shard,
        split=plan.split(fairness.corpus, fairness.split),
    output:
        result=plan.path("fairness/texts/train/{cuts}/middles/{piece}/units.json"),
    resources:
        **plan.resources(mem_mb=600, mem_per_mb=3, minutes_per_gb=2, size_mb=fairness_piece_mb),
    params:
        job=plan.job(
            "studies.fairness.edges:count_middles",
            share=lambda wildcards: fairness_pieces[wildcards.piece].share,
            languages=fairness.languages,
            design=lambda wildcards: fairness_cuts[wildcards.cuts],
            normalization=fairness.normalization,
        ),


use rule job as copy_edges with:
    input:
        shard=lambda wildcards: fairness_pieces[wildcards.piece].shard,
        split=plan.split(fairness.corpus, fairness.split),
    output:
        excerpt=plan.path("fairness/texts/train/edges/{piece}.parquet"),
    resources:
        **plan.resources(mem_per_mb=0, minutes_per_gb=1, size_mb=fairness_piece_mb),
    params:
        job=plan.job(
            "studies.fairness.edges:write_edges",
            share=lambda wildcards: fairness_pieces[wildcards.piece].share,
        ),


use rule job as list_edges with:
    input:
        listing=plan.corpus(fairness.corpus),
        excerpts=expand(rules.copy_edges.output.excerpt, piece=list(fairness_pieces)),
    output:
        result=plan.path("fairness/texts/train/edges.json"),
    resources:
        **plan.resources(mem_per_mb=0, minutes_per_gb=0.2, size_mb=fairness_mb("train")),
    params:
        job=plan.job("corpus.store.writing:list_excerpts"),
