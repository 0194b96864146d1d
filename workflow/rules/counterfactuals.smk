"""The window study's word counts, their segmentation, and the counterfactual tokenizers."""

import os

window = study.config.window


wildcard_constraints:
    grid_name=r"mi?\d{3}",


include: "functions/counterfactuals.smk"


if window.dictionary:

    rule import_dictionary:
        output:
            counts=window_counts("train"),
        log:
            study.log("import_dictionary"),
        benchmark:
            study.benchmark("import_dictionary")
        conda:
            study.environment
        resources:
            **study.resources(mem_per_mb=25, size_mb=os.path.getsize(window.dictionary) / 2**20),
        params:
            job=study.job("studies.window.dictionary:import_dictionary", files=[window.dictionary]),
        script:
            "../../scripts/run_job.py"


rule export_dictionary:
    input:
        counts=window_counts("train"),
    output:
        text=study.path("window/dict.txt"),
    log:
        study.log("export_dictionary"),
    benchmark:
        study.benchmark("export_dictionary")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=15),
    params:
        job=study.job("studies.window.dictionary:export_dictionary"),
    script:
        "../../scripts/run_job.py"


rule segment:
    input:
        counts=window_counts("train"),
    output:
        morphemes=study.path("window/morphemes.npy"),
        result=study.path("window/segmentation.json"),
    log:
        study.log("segment"),
    benchmark:
        study.benchmark("segment")
    priority: 10  # the grid waits for it
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=30, minutes=15, minutes_per_gb=600),
    params:
        job=study.job(
            "studies.window.morphology.segmenting:segment",
            lexicon=window.lexicon,
            morfessor=None if window.lexicon else window.morfessor,
            files=window.segmenter_files,
        ),
    script:
        "../../scripts/run_job.py"


if window.tokenizers:

    rule import_counterfactual:
        input:
            source=lambda wildcards: study.tokenizer(window.imported(wildcards.grid_name, "counterfactual")),
        output:
            tokenizer=study.path("window/{grid_name}/counterfactual/tokenizer.json"),
        log:
            study.log("import_counterfactual/{grid_name}"),
        benchmark:
            study.benchmark("import_counterfactual/{grid_name}")
        conda:
            study.environment
        resources:
            **study.resources(mem_per_mb=100),
        params:
            job=study.job(
                "studies.window.counterfactual:import_counterfactual",
                spec=lambda wildcards: window.imported(wildcards.grid_name, "counterfactual"),
            ),
        script:
            "../../scripts/run_job.py"

else:

    rule train_counterfactual:
        input:
            counts=window_counts("train"),
            morphemes=lambda wildcards: rules.segment.output.morphemes if window.grid[wildcards.grid_name].alignment else [],
        output:
            tokenizer=study.path("window/{grid_name}/counterfactual/tokenizer.json"),
        log:
            study.log("train_counterfactual/{grid_name}"),
        benchmark:
            study.benchmark("train_counterfactual/{grid_name}")
        conda:
            study.environment
        resources:
            **study.resources(mem_per_mb=25),
        params:
            job=study.job(
                "studies.window.counterfactual:train_counterfactual",
                alignment=lambda wildcards: window.grid[wildcards.grid_name].alignment,
                inverted=lambda wildcards: window.grid[wildcards.grid_name].inverted,
                size=window.counterfactual_size,
            ),
        script:
            "../../scripts/run_job.py"
