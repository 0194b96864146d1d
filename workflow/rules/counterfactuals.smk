"""The window study's word counts, their segmentation, and the counterfactual tokenizers."""

import os

window = plan.config.window


wildcard_constraints:
    grid_name=r"mi?\d{3}",


include: "functions/counterfactuals.smk"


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
            "studies.window.morphology.segmenting:segment",
            lexicon=window.lexicon,
            morfessor=None if window.lexicon else window.morfessor,
            files=window.segmenter_files,
        ),


if window.tokenizers:

    use rule job as import_counterfactual with:
        input:
            source=lambda wildcards: plan.tokenizer(window.imported(wildcards.grid_name, "counterfactual")),
        output:
            tokenizer=plan.path("window/{grid_name}/counterfactual/tokenizer.json"),
        resources:
            **plan.resources(mem_per_mb=100),
        params:
            job=plan.job(
                "studies.window.making:import_counterfactual",
                spec=lambda wildcards: window.imported(wildcards.grid_name, "counterfactual"),
            ),

else:

    use rule job as train_counterfactual with:
        input:
            counts=window_counts("train"),
            morphemes=lambda wildcards: rules.segment.output.morphemes if window.grid[wildcards.grid_name].alignment else [],
        output:
            tokenizer=plan.path("window/{grid_name}/counterfactual/tokenizer.json"),
        resources:
            **plan.resources(mem_per_mb=25),
        params:
            job=plan.job(
                "studies.window.making:train_counterfactual",
                alignment=lambda wildcards: window.grid[wildcards.grid_name].alignment,
                inverted=lambda wildcards: window.grid[wildcards.grid_name].inverted,
                size=window.counterfactual_size,
            ),
