"""Tokenizers that the config does not make: public ones, and the user's files."""

from mergelab.tokenizer.specs import files_of


rule copy_tokenizer:
    output:
        file=study.path("downloads/tokenizers/{key}/tokenizer"),
    log:
        study.log("copy_tokenizer/{key}"),
    localrule: True  # compute nodes often have no network
    conda:
        study.environment
    params:
        job=study.job(
            "tokenizer.copying:copy_tokenizer",
            spec=lambda wildcards: study.outside_tokenizers[wildcards.key],
            files=lambda wildcards: files_of(study.outside_tokenizers[wildcards.key]),
        ),
    script:
        "../../scripts/run_job.py"
