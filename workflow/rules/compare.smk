"""Any tokenizers side by side on a test split. Their transformers come from the rules in language_models.smk."""

from mergelab.studies.shared.origins import training_corpora, training_of

compare = plan.config.compare
compare_mb = plan.text_mb(compare.corpus)
compare_pieces = plan.pieces[compare.corpus]
compare_trainings = {name: training_of(spec, plan.context) for name, spec in compare.named.items()}
compare_test = plan.joined_text(compare.text("test"))


wildcard_constraints:
    compared="[^/]+",


include: "functions/compare.smk"


use rule job as count_bigrams with:
    input:
        tokenizer=compared_tokenizer,
        shard=compare_piece.shard,
        split=plan.split(compare.corpus, compare.split),
    output:
        pairs=plan.path("compare/tokenizers/{compared}/pairs/{piece}.parquet"),
    resources:
        **plan.resources(mem_mb=1200, mem_per_mb=0, size_mb=compare_piece.size_mb),
    params:
        job=plan.job(
            "studies.compare.measuring:count_bigrams",
            share=compare_piece.share,
            languages=compare.languages,
        ),


use rule job as measure_compared with:
    input:
        tokenizer=compared_tokenizer,
        pieces=expand(rules.count_bigrams.output.pairs, piece=list(compare_pieces), allow_missing=True),
        text=compare_test,
    output:
        figures=plan.path("compare/tokenizers/{compared}/figures.json"),
    threads: threads_for(compare_mb)
    resources:
        **plan.resources(mem_mb=bigram_mb, mem_per_mb=0, size_mb=compare_mb),
    params:
        job=plan.job("studies.compare.measuring:measure_tokenizer", reference=compare.reference, seed=compare.seed),


use rule job as gather_comparison with:
    input:
        text=compare_test,
        overlap=plan.overlap(compare.corpus, compare.split),
        figures=expand(rules.measure_compared.output.figures, compared=list(compare.named)),
        models=[plan.path(model.record) for model in compare.model_plans()],
        losses=[plan.path(model.losses("test")) for model in compare.model_plans()],
        training_corpora=[plan.corpus(name) for name in training_corpora(compare_trainings)],
    output:
        result=plan.path("compare/findings.json"),
    resources:
        **plan.resources(mem_mb=800, mem_per_mb=0.05, minutes_per_gb=0.2, size_mb=compare_mb),
    params:
        job=plan.job(
            "studies.compare.measuring:gather_comparison",
            corpus=compare.corpus,
            split=compare.split,
            trainings=compare_trainings,
            curves=compare.curves(plan.context),
            seed=compare.seed,
        ),
