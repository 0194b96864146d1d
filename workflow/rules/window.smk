"""The frequencies of the tokens around each counterfactual's cutoff."""


include: "counterfactuals.smk"


window_parts = window.count_on, window.heldout
recounts = bool(window.tokenizers and window.corpus)  # an imported tokenizer may cut text in its own way


include: "functions/window.smk"


rule prepare_gold:
    output:
        words=study.path("window/gold.npz"),
        result=study.path("window/gold.json"),
    log:
        study.log("prepare_gold"),
    benchmark:
        study.benchmark("prepare_gold")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=2000),
    params:
        job=study.job(
            "studies.window.morphology.scoring:prepare_gold",
            gold=window.gold,
            training_lexicon=window.lexicon,
            files=[file for file in (window.gold, window.lexicon) if file],
        ),
    script:
        "../../scripts/run_job.py"


rule count_window:
    input:
        counterfactual_file=study.path("window/{grid_name}/counterfactual/tokenizer.json"),
        users_model=users_model,
        counts=[window_counts(part) for part in window_parts],
        corpus=study.corpus(window.corpus) if recounts else [],
        split=study.split(window.corpus, window.split) if recounts else [],
        gold=rules.prepare_gold.output.words if window.gold else [],
    output:
        model_file=study.path("window/{grid_name}/model/tokenizer.json"),
        table=study.path("window/{grid_name}/tokens.parquet"),
        result=study.path("window/{grid_name}/measures.json"),
    log:
        study.log("count_window/{grid_name}"),
    benchmark:
        study.benchmark("count_window/{grid_name}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=30),
    params:
        job=study.job(
            "studies.window.measuring:measure_window",
            parts=window_parts,
            cutoff=window.cutoff,
            half_width=window.half_width,
            is_imported=bool(window.tokenizers),
            model_spec=lambda wildcards: window.imported(wildcards.grid_name, "model") or "",
        ),
    script:
        "../../scripts/run_job.py"


rule gather_windows:
    input:
        measures=expand(rules.count_window.output.result, grid_name=window.grid),
        tables=expand(rules.count_window.output.table, grid_name=window.grid),
        models=expand(rules.count_window.output.model_file, grid_name=window.grid),
        dictionary=rules.export_dictionary.output.text,
        segmentation=rules.segment.output.result if window.is_segmented else [],
        gold=rules.prepare_gold.output.result if window.gold else [],
        units=study.units(window.corpus, window.split, window.heldout) if window.corpus else [],
        overlap=study.overlap(window.corpus, window.split) if window.heldout == "test" else [],
    output:
        csv=study.path("window/window_frequencies.csv"),
        table=study.path("window/window_tokens.parquet"),
        result=study.path("window/findings.json"),
    log:
        study.log("gather_windows"),
    localrule: True
    conda:
        study.environment
    params:
        job=study.job(
            "studies.window.gathering:gather_windows",
            grid=window.grid,
            cutoff=window.cutoff,
            half_width=window.half_width,
            count_on=window.count_on,
            judged_on=window.heldout,
            is_imported=bool(window.tokenizers),
        ),
    script:
        "../../scripts/run_job.py"
