"""The input functions of ../compare.smk."""


def compared_tokenizer(wildcards):
    return plan.tokenizer(compare.named[wildcards.compared])


@per_job
def compare_piece(wildcards):
    return compare_pieces[wildcards.piece]


def bigram_mb(wildcards):
    """A bigram model is mapped into memory. Its distinct pairs grow more slowly than the text."""
    return 1200 + 2 * compare_mb**0.75
