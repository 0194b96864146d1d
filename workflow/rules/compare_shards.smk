"""Measuring a compared tokenizer on a large corpus, in jobs that each read a part. compare.smk includes this."""


rule count_bigrams:
    input:
        tokenizer=compared_tokenizer,
        shard=lambda wildcards: compare_pieces[wildcards.piece].shard,
        split=compare_split,
    output:
        pairs=study.path("compare/tokenizers/{compared}/pairs/{piece}.parquet"),
    log:
        study.log("count_bigrams/{compared}/{piece}"),
    benchmark:
        study.benchmark("count_bigrams/{compared}/{piece}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1200, mem_per_mb=0, size_mb=lambda wildcards: compare_pieces[wildcards.piece].size_mb),
    params:
        job=study.job(
            "studies.compare.measuring:count_piece_pairs",
            share=lambda wildcards: compare_pieces[wildcards.piece].share,
            languages=compare.languages,
        ),
    script:
        "../../scripts/run_job.py"


rule fit_bigram:
    input:
        tokenizer=compared_tokenizer,
        pieces=expand(rules.count_bigrams.output.pairs, piece=list(compare_pieces), allow_missing=True),
    output:
        bigram=study.path("compare/tokenizers/{compared}/bigram.npz"),
    log:
        study.log("fit_bigram/{compared}"),
    benchmark:
        study.benchmark("fit_bigram/{compared}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1200, mem_per_mb=0.05, minutes_per_gb=0.5, size_mb=compare_mb),
    params:
        job=study.job("studies.compare.measuring:fit_from_pieces"),
    script:
        "../../scripts/run_job.py"


rule measure_share:
    input:
        tokenizer=compared_tokenizer,
        text=rules.write_test_text.output.result,
        bigram=rules.fit_bigram.output.bigram,
    output:
        counts=study.path("compare/tokenizers/{compared}/shares/{share,[0-9]+}.npz"),
    log:
        study.log("measure_share/{compared}/{share}"),
    benchmark:
        study.benchmark("measure_share/{compared}/{share}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=bigram_mb, mem_per_mb=0, size_mb=compare_mb / compare_shares),
    params:
        job=study.job("studies.compare.measuring:measure_share", shares=compare_shares),
    script:
        "../../scripts/run_job.py"


rule add_shares:
    input:
        tokenizer=compared_tokenizer,
        text=rules.write_test_text.output.result,
        bigram=rules.fit_bigram.output.bigram,
        counts=expand(rules.measure_share.output.counts, share=range(compare_shares), allow_missing=True),
    output:
        figures=compare_figures,
    log:
        study.log("add_shares/{compared}"),
    benchmark:
        study.benchmark("add_shares/{compared}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1200, mem_per_mb=0.05, minutes_per_gb=0.2, size_mb=compare_mb),
    params:
        job=study.job("studies.compare.measuring:add_shares", reference=compare.reference, seed=compare.seed),
    script:
        "../../scripts/run_job.py"
