"""Any tokenizers side by side on a test split. Their transformers come from the rules in language_models.smk."""

from mergelab.studies.shared.origins import training_corpora, training_of

MB_A_SHARE = 2048  # of the corpus, for each job that measures a share of its test split
MB_IN_ONE_JOB = 256

compare = plan.config.compare
compare_mb = plan.text_mb(compare.corpus)
compare_pieces = plan.pieces[compare.corpus]
compare_shares = plan.config.shards or 1 + int(compare_mb // MB_A_SHARE)
compare_trainings = {name: training_of(spec, plan.context) for name, spec in compare.named.items()}
compare_split = plan.split(compare.corpus, compare.split)
compare_figures = plan.path("compare/tokenizers/{compared}/figures.json")


wildcard_constraints:
    compared="[^/]+",


include: "functions/compare.smk"


use rule job as write_test_text with:
    input:
        listing=plan.heldout(compare.corpus, compare.split),
        split=compare_split,
    output:
        result=plan.path("compare/test/index.json"),
    resources:
        **plan.resources(mem_mb=800, mem_per_mb=0.05, minutes_per_gb=0.5, size_mb=compare_mb),
    params:
        job=plan.job("studies.compare.texts:write_test_text", name=compare.corpus, languages=compare.languages),


if compare_mb <= MB_IN_ONE_JOB and compare_shares == 1:

    use rule job as measure_compared with:
        input:
            tokenizer=compared_tokenizer,
            text=rules.write_test_text.output.result,
            listing=plan.corpus(compare.corpus),
            split=compare_split,
        output:
            figures=compare_figures,
        resources:
            **plan.resources(mem_mb=bigram_mb, mem_per_mb=0, size_mb=compare_mb),
        params:
            job=plan.job(
                "studies.compare.measuring:measure_whole",
                languages=compare.languages,
                reference=compare.reference,
                seed=compare.seed,
            ),

else:

    include: "compare_shards.smk"


use rule job as gather_comparison with:
    input:
        text=rules.write_test_text.output.result,
        overlap=plan.overlap(compare.corpus, compare.split),
        figures=expand(compare_figures, compared=list(compare.named)),
        models=[plan.path(model.record) for model in compare.model_plans()],
        losses=[plan.path(model.test_losses) for model in compare.model_plans()],
        training_corpora=[plan.corpus(name) for name in training_corpora(compare_trainings)],
    output:
        result=plan.path("compare/findings.json"),
    resources:
        **plan.resources(mem_mb=800, mem_per_mb=0.05, minutes_per_gb=0.2, size_mb=compare_mb),
    params:
        job=plan.job(
            "studies.compare.gathering:gather_comparison",
            corpus=compare.corpus,
            split=compare.split,
            trainings=compare_trainings,
            curves=compare.curves(plan.context),
            seed=compare.seed,
        ),
