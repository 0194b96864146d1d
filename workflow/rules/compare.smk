"""Any tokenizers side by side on a test split. Their transformers come from the rules in language_models.smk."""

from mergelab.studies.efficiency.origins import training_corpora, training_of

MB_A_SHARE = 2048  # of the corpus, for each job that measures a share of its test split
MB_IN_ONE_JOB = 256

compare = study.config.compare
compare_mb = study.text_mb(compare.corpus)
compare_pieces = study.pieces[compare.corpus]
compare_shares = study.config.shards or 1 + int(compare_mb // MB_A_SHARE)
compare_trainings = {name: training_of(spec, study.context) for name, spec in compare.named.items()}
compare_split = study.split(compare.corpus, compare.split)
compare_figures = study.path("compare/tokenizers/{compared}/figures.json")


wildcard_constraints:
    compared="[^/]+",


include: "functions/compare.smk"


rule write_test_text:
    input:
        listing=study.heldout(compare.corpus, compare.split),
        split=compare_split,
    output:
        result=study.path("compare/test/index.json"),
    log:
        study.log("write_test_text"),
    benchmark:
        study.benchmark("write_test_text")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=800, mem_per_mb=0.05, minutes_per_gb=0.5, size_mb=compare_mb),
    params:
        job=study.job("studies.compare.texts:write_test_text", name=compare.corpus, languages=compare.languages),
    script:
        "../../scripts/run_job.py"


if compare_mb <= MB_IN_ONE_JOB and compare_shares == 1:

    rule measure_compared:
        input:
            tokenizer=compared_tokenizer,
            text=rules.write_test_text.output.result,
            listing=study.corpus(compare.corpus),
            split=compare_split,
        output:
            figures=compare_figures,
        log:
            study.log("measure_compared/{compared}"),
        benchmark:
            study.benchmark("measure_compared/{compared}")
        conda:
            study.environment
        resources:
            **study.resources(mem_mb=bigram_mb, mem_per_mb=0, size_mb=compare_mb),
        params:
            job=study.job(
                "studies.compare.measuring:measure_whole",
                languages=compare.languages,
                reference=compare.reference,
                seed=compare.seed,
            ),
        script:
            "../../scripts/run_job.py"

else:

    include: "compare_shards.smk"


rule gather_comparison:
    input:
        text=rules.write_test_text.output.result,
        overlap=study.overlap(compare.corpus, compare.split),
        figures=expand(compare_figures, compared=list(compare.named)),
        models=[study.path(plan.record) for plan in compare.model_plans()],
        losses=[study.path(plan.test_losses) for plan in compare.model_plans()],
        training_corpora=[study.corpus(name) for name in training_corpora(compare_trainings)],
    output:
        result=study.path("compare/findings.json"),
    log:
        study.log("gather_comparison"),
    benchmark:
        study.benchmark("gather_comparison")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=800, mem_per_mb=0.05, minutes_per_gb=0.2, size_mb=compare_mb),
    params:
        job=study.job(
            "studies.compare.gathering:gather_comparison",
            corpus=compare.corpus,
            split=compare.split,
            trainings=compare_trainings,
            curves=compare.curves(study.context),
            seed=compare.seed,
        ),
    script:
        "../../scripts/run_job.py"
