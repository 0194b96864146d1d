"""Measuring a compared tokenizer on a large corpus, in jobs that each read a part. compare.smk includes this."""


use rule job as count_bigrams with:
    input:
        tokenizer=compared_tokenizer,
        shard=lambda wildcards: compare_pieces[wildcards.piece].shard,
        split=compare_split,
    output:
        pairs=plan.path("compare/tokenizers/{compared}/pairs/{piece}.parquet"),
    resources:
        **plan.resources(mem_mb=1200, mem_per_mb=0, size_mb=lambda wildcards: compare_pieces[wildcards.piece].size_mb),
    params:
        job=plan.job(
            "studies.compare.measuring:count_piece_pairs",
            share=lambda wildcards: compare_pieces[wildcards.piece].share,
            languages=compare.languages,
        ),


use rule job as fit_bigram with:
    input:
        tokenizer=compared_tokenizer,
        pieces=expand(rules.count_bigrams.output.pairs, piece=list(compare_pieces), allow_missing=True),
    output:
        bigram=plan.path("compare/tokenizers/{compared}/bigram.npz"),
    resources:
        **plan.resources(mem_mb=1200, mem_per_mb=0.05, minutes_per_gb=0.5, size_mb=compare_mb),
    params:
        job=plan.job("studies.compare.measuring:fit_from_pieces"),


use rule job as measure_share with:
    input:
        tokenizer=compared_tokenizer,
        text=rules.write_test_text.output.result,
        bigram=rules.fit_bigram.output.bigram,
    output:
        counts=plan.path("compare/tokenizers/{compared}/shares/{share,[0-9]+}.npz"),
    resources:
        **plan.resources(mem_mb=bigram_mb, mem_per_mb=0, size_mb=compare_mb / compare_shares),
    params:
        job=plan.job("studies.compare.measuring:measure_share", shares=compare_shares),


use rule job as add_shares with:
    input:
        tokenizer=compared_tokenizer,
        text=rules.write_test_text.output.result,
        bigram=rules.fit_bigram.output.bigram,
        counts=expand(rules.measure_share.output.counts, share=range(compare_shares), allow_missing=True),
    output:
        figures=compare_figures,
    resources:
        **plan.resources(mem_mb=1200, mem_per_mb=0.05, minutes_per_gb=0.2, size_mb=compare_mb),
    params:
        job=plan.job("studies.compare.measuring:add_shares", reference=compare.reference, seed=compare.seed),
