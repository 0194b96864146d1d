"""Tokenizers from elsewhere, fetched as local files."""


rule fetch_rank_file:
    output:
        file=study.path("tokenizers/{encoding,[^/]+}.tiktoken"),
    log:
        study.log("fetch_rank_file/{encoding}"),
    localrule: True  # compute nodes often have no network
    conda:
        study.environment
    params:
        settings=lambda wildcards: {"spec": wildcards.encoding},
    script:
        "../../scripts/fetch_tokenizer.py"


rule fetch_hub_tokenizer:
    output:
        file=study.path("tokenizers/hub/{model}.tokenizer"),
    log:
        study.log("fetch_hub_tokenizer/{model}"),
    localrule: True
    conda:
        study.environment
    params:
        settings=lambda wildcards: {"spec": f"hf:{wildcards.model}"},
    script:
        "../../scripts/fetch_tokenizer.py"
