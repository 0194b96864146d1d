"""Corpora from the network, and tokenizers that the config does not make: public ones, and the user's files."""

from mergelab.tokenizer.specs import files_of


use rule job as download with:
    output:
        destination=plan.path("downloads/{sha256,[0-9a-f]+}"),
    localrule: True  # compute nodes often have no network
    params:
        job=plan.job("corpus.downloads:download_to", download=lambda wildcards: plan.downloads[wildcards.sha256]),


use rule job as copy_tokenizer with:
    output:
        file=plan.path("downloads/tokenizers/{key}/tokenizer"),
    localrule: True  # compute nodes often have no network
    params:
        job=plan.job(
            "tokenizer.loading:copy_tokenizer",
            spec=lambda wildcards: plan.outside_tokenizers[wildcards.key],
            files=lambda wildcards: files_of(plan.outside_tokenizers[wildcards.key]),
        ),
