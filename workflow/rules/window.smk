"""The frequencies of the tokens around each counterfactual's cutoff."""


include: "counterfactuals.smk"


gold_lexicons = [window.gold, *filter(None, [window.lexicon])] if window.gold else []


rule prepare_gold:
    input:
        stamp=study.results.stamp,
        lexicons=study.listable(gold_lexicons),
    output:
        gold=study.path("window/gold.npz"),
        summary=study.path("window/gold.json"),
    log:
        study.log("prepare_gold"),
    benchmark:
        study.benchmark("prepare_gold")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=100),
    params:
        settings={"gold": window.gold, "training_lexicon": window.lexicon},
        files=study.stamps(gold_lexicons),
        code=study.code("prepare_gold.py"),
    script:
        "../../scripts/prepare_gold.py"


rule count_window:
    input:
        **study.grid_files("counterfactual"),
        counted=study.window_dictionary(window.count_on),
        heldout=study.window_dictionary(window.heldout),
        gold=rules.prepare_gold.output.gold if window.gold else [],
        users_model=lambda wildcards: study.listable(window.imported(wildcards.grid_name, "model")),
    output:
        **study.grid_files("model"),
        table=study.path("window/{grid_name}/tokens.parquet"),
        measures=study.path("window/{grid_name}/measures.json"),
    log:
        study.log("count_window/{grid_name}"),
    benchmark:
        study.benchmark("count_window/{grid_name}")
    conda:
        study.environment
    threads: 1
    resources:
        **study.resources(mem_per_mb=25),
    params:
        settings={"cutoff": window.cutoff, "half_width": window.half_width, "imported": bool(window.tokenizers)},
        parts={"counted": window.count_on, "heldout": window.heldout},
        files=lambda wildcards: study.stamps(window.imported(wildcards.grid_name, "model")),
        code=study.code("count_window.py"),
    script:
        "../../scripts/count_window.py"


window_extras = {
    "segmentation": window.is_segmented and rules.segment.output.summary,
    "gold": window.gold and rules.prepare_gold.output.summary,
    "units": window.corpus and study.units(window.corpus, window.split, window.heldout),
    "heldout_overlap": window.heldout == "test" and study.overlap(window.corpus, window.split),
}


rule gather_windows:
    input:
        **{key: path for key, path in window_extras.items() if path},
        measures=expand(rules.count_window.output.measures, grid_name=window.grid),
        tables=expand(rules.count_window.output.table, grid_name=window.grid),
        vocabs=expand(rules.count_window.output.vocab, grid_name=window.grid),
        dictionary=rules.export_dictionary.output.text,
    output:
        csv=study.path("window/window_frequencies.csv"),
        table=study.path("window/window_tokens.parquet"),
        findings=study.path("window/findings.json"),
    log:
        study.log("gather_windows"),
    localrule: True
    conda:
        study.environment
    params:
        settings={
            **window.model_dump(include={"cutoff", "half_width", "count_on"}),
            "judged_on": window.heldout,
            "grid": window.grid,
            "extras": [key for key, path in window_extras.items() if path],
        },
        code=study.code("gather_windows.py"),
    script:
        "../../scripts/gather_windows.py"
