"""The input functions of ../fairness_texts.smk."""


def fairness_mb(text):
    return plan.text_mb(fairness.source_of(text).corpus)


def fairness_piece_mb(wildcards):
    return fairness_pieces[wildcards.piece].size_mb


def corpus_to_join(wildcards):
    source = fairness.source_of(wildcards.text)
    if wildcards.text != "train":
        return plan.heldout(*source)
    return rules.list_edges.output.result if joins_edges else plan.corpus(source.corpus)


def fairness_shards(text):
    return plan.config.shards or 1 + int(fairness_mb(text) // COUNTING_SHARD_MB)


def fairness_text(text):
    return plan.path(f"fairness/texts/{text}/index.json")


def partial_counts(text, cuts):
    """The word counts that add up to a text's."""
    shards = fairness_shards(text)
    folders = [f"shard{shard}of{shards}" for shard in range(shards)]
    if text == "train" and joins_edges:
        folders += [f"middles/{piece}" for piece in fairness_pieces]
    return [plan.path(f"fairness/texts/{text}/{cuts}/{folder}/units.json") for folder in folders]


def fairness_counts(text, cuts="design"):
    """A single shard needs no adding up."""
    parts = partial_counts(text, cuts)
    return parts[0] if len(parts) == 1 else plan.path(f"fairness/texts/{text}/{cuts}/all/units.json")
