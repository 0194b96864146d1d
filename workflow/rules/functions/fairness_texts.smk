"""The input functions of ../fairness_texts.smk."""


def fairness_mb(text):
    return study.text_mb(fairness.source_of(text).corpus)


def fairness_shards(text):
    return study.config.shards or 1 + int(fairness_mb(text) // COUNTING_SHARD_MB)


def fairness_text(text):
    return study.path(f"fairness/texts/{text}/index.json")


def shard_counts(text, cuts):
    shards = fairness_shards(text)
    return [study.path(f"fairness/texts/{text}/{cuts}/shard{i}of{shards}/units.json") for i in range(shards)]


def fairness_counts(text, cuts="design"):
    """A single shard needs no adding up."""
    shards = shard_counts(text, cuts)
    return shards[0] if len(shards) == 1 else study.path(f"fairness/texts/{text}/{cuts}/all/units.json")
