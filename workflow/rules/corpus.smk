"""Downloads, corpora, splits and dictionaries."""


wildcard_constraints:
    corpus="[^/]+",
    split="[^/]+",
    part="train|validation|test",
    design="metaspace|gpt2|marks",


rule download:
    output:
        file=study.path("downloads/{sha256,[0-9a-f]+}"),
    log:
        study.log("download/{sha256}"),
    localrule: True  # compute nodes often have no network
    conda:
        study.environment
    params:
        settings=lambda wildcards: study.downloads[wildcards.sha256].model_dump(),
    script:
        "../../scripts/download.py"


rule prepare_corpus:
    input:
        stamp=study.results.stamp,
        files=lambda wildcards: study.listable(study.source_files(wildcards.corpus)),
        downloads=lambda wildcards: [
            study.download(source.download) for source in study.context.corpora[wildcards.corpus] if source.download
        ],
    output:
        corpus=study.corpus("{corpus}"),
        summary=study.corpus_summary("{corpus}"),
    log:
        study.log("prepare_corpus/{corpus}"),
    benchmark:
        study.benchmark("prepare_corpus/{corpus}")
    conda:
        study.environment
    resources:
        **study.resources(mem_mb=1500, mem_per_mb=0),
    params:
        settings=lambda wildcards: {"sources": [
            source.model_dump(exclude={"credit"}) for source in study.context.corpora[wildcards.corpus]
        ]},
        files=lambda wildcards: study.stamps(study.source_files(wildcards.corpus)),
        code=study.code("prepare_corpus.py"),
    script:
        "../../scripts/prepare_corpus.py"


rule split_corpus:
    input:
        corpus=study.corpus("{corpus}"),
    output:
        split=study.path("corpora/{corpus}/{split}/split.parquet"),
    log:
        study.log("split_corpus/{corpus}/{split}"),
    benchmark:
        study.benchmark("split_corpus/{corpus}/{split}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=1),
    params:
        settings=lambda wildcards: study.splits[wildcards.split] and study.splits[wildcards.split].model_dump(),
        code=study.code("split_corpus.py"),
    script:
        "../../scripts/split_corpus.py"


rule heldout_overlap:
    input:
        corpus=study.corpus("{corpus}"),
        split=rules.split_corpus.output.split,
    output:
        overlap=study.path("corpora/{corpus}/{split}/overlap.json"),
    log:
        study.log("heldout_overlap/{corpus}/{split}"),
    benchmark:
        study.benchmark("heldout_overlap/{corpus}/{split}")
    conda:
        study.environment
    resources:
        **study.resources(mem_per_mb=1),
    params:
        code=study.code("heldout_overlap.py"),
    script:
        "../../scripts/heldout_overlap.py"
