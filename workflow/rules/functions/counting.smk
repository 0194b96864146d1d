"""The input functions of ../counting.smk."""


def counting_of(wildcards):
    return study.countings[wildcards.corpus, wildcards.split, wildcards.counting]


def split_if_any(wildcards):
    return study.split_if_any(wildcards.corpus, study.splits[wildcards.split])


def sum_mb(wildcards):
    """Memory follows the distinct words, which grow about as the square root of the text."""
    return 500 + 30 * corpus_mb(wildcards) ** 0.5
