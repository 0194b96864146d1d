"""The input functions of ../corpus.smk."""


def shard_of(wildcards):
    return study.shards[wildcards.corpus][wildcards.shard]


def piece_of(wildcards):
    return study.pieces[wildcards.corpus][wildcards.piece]


def for_each_piece(pattern):
    """An input function that gives a rule's output for every piece of the corpus."""
    return lambda wildcards: expand(pattern, piece=study.pieces[wildcards.corpus], **wildcards)


def corpus_mb(wildcards):
    return study.text_mb(wildcards.corpus)


def shard_mb(wildcards):
    return study.shard_mb(wildcards.corpus, wildcards.shard)


def piece_mb(wildcards):
    return piece_of(wildcards).size_mb


def corpus_to_split(wildcards):
    """A split by hash reads nothing, so a new file leaves it, and the jobs on the other shards, as they are."""
    settings = study.splits[wildcards.split]
    return [] if settings and settings.by == "hash" else study.corpus(wildcards.corpus)


def topics_mb(wildcards):
    """Memory for the topics, if each 200 bytes of text is one, up to the most that can be shuffled."""
    return 500 + (min(corpus_mb(wildcards) / 2, 3500) if corpus_to_split(wildcards) else 0)
