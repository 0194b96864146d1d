"""Counterfactual tokenizers, and the frequencies of the tokens around each one's cutoff."""

import os

window = plan.config.window
window_parts = window.count_on, window.heldout
recounts = bool(window.tokenizers and window.corpus)  # an imported tokenizer may cut text in its own way


wildcard_constraints:
    grid_name=r"mi?\d{3}",


include: "functions/window.smk"


if window.dictionary:

    use rule job as import_dictionary with:
        output:
            counts=window_counts("train"),
        resources:
            **plan.resources(mem_per_mb=25, size_mb=os.path.getsize(window.dictionary) / 2**20),
        params:
            job=plan.job("studies.window.making:import_dictionary", files=[window.dictionary]),


use rule job as export_dictionary with:
    input:
        counts=window_counts("train"),
    output:
        text=plan.path("window/dict.txt"),
    resources:
        **plan.resources(mem_per_mb=15),
    params:
        job=plan.job("studies.window.making:export_dictionary"),


use rule job as segment with:
    input:
        counts=window_counts("train"),
    output:
        morphemes=plan.path("window/morphemes.npy"),
        result=plan.path("window/segmentation.json"),
    priority: 10  # the grid waits for it
    resources:
        **plan.resources(mem_per_mb=30, minutes=15, minutes_per_gb=600),
    params:
        job=plan.job(
            "studies.window.segmenting:segment",
            lexicon=window.lexicon,
            morfessor=None if window.lexicon else window.morfessor,
            files=window.segmenter_files,
        ),


if window.tokenizers:

    use rule job as import_counterfactual with:
        input:
            source=imported_file("counterfactual"),
        output:
            tokenizer=plan.path("window/{grid_name}/counterfactual/tokenizer.json"),
        resources:
            **plan.resources(mem_per_mb=100),
        params:
            job=plan.job("studies.window.making:import_counterfactual", spec=imported_spec("counterfactual")),

else:

    use rule job as train_counterfactual with:
        input:
            counts=window_counts("train"),
            morphemes=morphemes_if_aligned,
        output:
            tokenizer=plan.path("window/{grid_name}/counterfactual/tokenizer.json"),
        resources:
            **plan.resources(mem_per_mb=25),
        params:
            job=plan.job(
                "studies.window.making:train_counterfactual",
                alignment=grid_point.alignment,
                inverted=grid_point.inverted,
                size=window.counterfactual_size,
            ),


use rule job as prepare_gold with:
    output:
        words=plan.path("window/gold.npz"),
        result=plan.path("window/gold.json"),
    resources:
        **plan.resources(mem_mb=2000),
    params:
        job=plan.job(
            "studies.window.boundaries:prepare_gold",
            gold=window.gold,
            training_lexicon=window.lexicon,
            files=[file for file in (window.gold, window.lexicon) if file],
        ),


use rule job as count_window with:
    input:
        counterfactual_file=plan.path("window/{grid_name}/counterfactual/tokenizer.json"),
        users_model=imported_file("model"),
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
            model_spec=imported_spec("model"),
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
            corpus=window.corpus,
            grid=window.grid,
            cutoff=window.cutoff,
            half_width=window.half_width,
            count_on=window.count_on,
            judged_on=window.heldout,
            is_imported=bool(window.tokenizers),
        ),
