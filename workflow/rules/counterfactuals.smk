"""The window study's dictionary, its segmentation, and the counterfactual tokenizers."""

window = study.config.window


wildcard_constraints:
    grid_name=r"mi?\d{3}",


if window.dictionary:

    rule import_dictionary:
        input:
            stamp=study.results.stamp,
            text=study.listable([window.dictionary]),
        output:
            dictionary=study.window_dictionary("train"),
        log:
            study.log("import_dictionary"),
        benchmark:
            study.benchmark("import_dictionary")
        conda:
            study.environment
        resources:
            **study.resources(mem_per_mb=25),
        params:
            files=study.stamps([window.dictionary]),
            code=study.code("import_dictionary.py"),
        script:
            "../../scripts/import_dictionary.py"


rule export_dictionary:
    input:
        dictionary=study.window_dictionary("train"),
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
        code=study.code("export_dictionary.py"),
    script:
        "../../scripts/export_dictionary.py"


rule segment:
    input:
        dictionary=study.window_dictionary("train"),
        files=study.listable(window.segmenter_files),
    output:
        morphemes=study.path("window/morphemes.npy"),
        summary=study.path("window/segmentation.json"),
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
        settings={"lexicon": window.lexicon, "morfessor": None if window.lexicon else window.morfessor.model_dump()},
        files=study.stamps(window.segmenter_files),
        code=study.code("segment.py"),
    script:
        "../../scripts/segment.py"


if window.tokenizers:

    rule import_counterfactual:
        input:
            stamp=study.results.stamp,
            files=lambda wildcards: study.listable(window.imported(wildcards.grid_name, "counterfactual")),
        output:
            **study.grid_files("counterfactual"),
        log:
            study.log("import_counterfactual/{grid_name}"),
        benchmark:
            study.benchmark("import_counterfactual/{grid_name}")
        conda:
            study.environment
        resources:
            **study.resources(mem_per_mb=40),
        params:
            files=lambda wildcards: study.stamps(window.imported(wildcards.grid_name, "counterfactual")),
            code=study.code("import_counterfactual.py"),
        script:
            "../../scripts/import_counterfactual.py"

else:

    rule train_counterfactual:
        input:
            dictionary=study.window_dictionary("train"),
            morphemes=lambda wildcards: rules.segment.output.morphemes if int(wildcards.grid_name[-3:]) else [],
        output:
            **study.grid_files("counterfactual"),
        log:
            study.log("train_counterfactual/{grid_name}"),
        benchmark:
            study.benchmark("train_counterfactual/{grid_name}")
        conda:
            study.environment
        threads: 1
        resources:
            **study.resources(mem_per_mb=25),
        params:
            settings={"size": window.counterfactual_size},
            code=study.code("train_counterfactual.py"),
        script:
            "../../scripts/train_counterfactual.py"
