"""Word counts and units. Each piece of a corpus is counted by a job of its own, and then they are added up."""


use rule job as count_piece with:
    input:
        shard=piece.shard,
        split=split_if_any,
    output:
        result=plan.path("corpora/{corpus}/{split}/counts/{counting}/pieces/{piece}.json"),
    threads: 2
    resources:
        **plan.resources(mem_mb=600, mem_per_mb=3, minutes_per_gb=2, size_mb=piece.size_mb),
    params:
        job=plan.job("studies.shared.counting_jobs:count_piece", share=piece.share, counting=counting_of),


use rule job as add_counts with:
    input:
        pieces=for_each_piece(rules.count_piece.output.result),
        listing=plan.corpus("{corpus}"),
        split=split_if_any,
    output:
        result=plan.path("corpora/{corpus}/{split}/counts/{counting}/languages.json"),
    resources:
        **plan.resources(mem_mb=distinct_words_mb, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=plan.job("studies.shared.counting_jobs:add_pieces", counting=counting_of),


use rule job as pool_counts with:
    input:
        pieces=for_each_piece(rules.count_piece.output.result),
        listing=plan.corpus("{corpus}"),
        split=split_if_any,
    output:
        dictionary=plan.path("corpora/{corpus}/{split}/counts/{counting}/pooled.npz"),
    resources:
        **plan.resources(mem_mb=distinct_words_mb, mem_per_mb=0, minutes_per_gb=0.5, size_mb=corpus_mb),
    params:
        job=plan.job("studies.shared.counting_jobs:pool_pieces", counting=counting_of),


use rule job as count_units with:
    input:
        shard=piece.shard,
        split=split_if_any,
    output:
        result=plan.path("corpora/{corpus}/{split}/units/{part}/{piece}.json"),
    resources:
        **plan.resources(mem_per_mb=0, minutes_per_gb=1, size_mb=piece.size_mb),
    params:
        job=plan.job("studies.shared.counting_jobs:count_piece_units", share=piece.share),
