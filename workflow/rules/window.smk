"""The frequencies of the tokens around each counterfactual's cutoff."""


include: "counterfactuals.smk"


window_parts = window.count_on, window.heldout
recounts = bool(window.tokenizers and window.corpus)  # an imported tokenizer may cut text in its own way


include: "functions/window.smk"


use rule job as prepare_gold with:
    output:
        words=plan.path("window/gold.npz"),
        result=plan.path("window/gold.json"),
    resources:
        **plan.resources(mem_mb=2000),
    params:
        job=plan.job(
            "studies.window.morphology.scoring:prepare_gold",
            gold=window.gold,
            training_lexicon=window.lexicon,
            files=[file for file in (window.gold, window.lexicon) if file],
        ),


use rule job as count_window with:
    input:
        counterfactual_file=plan.path("window/{grid_name}/counterfactual/tokenizer.json"),
        users_model=users_model,
        counts=[window_counts(part) for part in window_parts],
        corpus=plan.corpus(window.corpus) if recounts else [],
        split=plan.split(window.corpus, window.split) if recounts else [],
        gold=rules.prepare_gold.output.words if window.gold else [],
    output:
        model_file=plan.path("window/{grid_name}/model/tokenizer.json"),
        table=plan.path("window/{grid_name}/tokens.parquet"),
        result=plan.path("window/{grid_name}/measures.json"),
    resources:
        **plan.resources(mem_per_mb=30),
    params:
        job=plan.job(
            "studies.window.measuring:measure_window",
            parts=window_parts,
            cutoff=window.cutoff,
            half_width=window.half_width,
            is_imported=bool(window.tokenizers),
            model_spec=lambda wildcards: window.imported(wildcards.grid_name, "model") or "",
        ),


use rule job as gather_windows with:
    input:
        measures=expand(rules.count_window.output.result, grid_name=window.grid),
        tables=expand(rules.count_window.output.table, grid_name=window.grid),
        models=expand(rules.count_window.output.model_file, grid_name=window.grid),
        dictionary=rules.export_dictionary.output.text,
        segmentation=rules.segment.output.result if window.is_segmented else [],
        gold=rules.prepare_gold.output.result if window.gold else [],
        units=plan.units(window.corpus, window.split, window.heldout) if window.corpus else [],
        overlap=plan.overlap(window.corpus, window.split) if window.heldout == "test" else [],
    output:
        csv=plan.path("window/window_frequencies.csv"),
        table=plan.path("window/window_tokens.parquet"),
        result=plan.path("window/findings.json"),
    localrule: True
    params:
        job=plan.job(
            "studies.window.gathering:gather_windows",
            grid=window.grid,
            cutoff=window.cutoff,
            half_width=window.half_width,
            count_on=window.count_on,
            judged_on=window.heldout,
            is_imported=bool(window.tokenizers),
        ),
