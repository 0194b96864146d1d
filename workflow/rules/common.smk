"""The wildcards and input functions that the shared rules have. A study's own are in functions/."""

from mergelab.pipeline.jobs import per_job
from mergelab.pipeline.model_paths import ModelPaths, one_of

models = ModelPaths(plan)


wildcard_constraints:
    corpus="[^/]+",
    split="[^/]+",
    piece="[^/]+",
    part="train|validation|test",
    counting="[^/]+",
    joining="[^/]+",
    text_folder=one_of(models.texts),
    model_folder=one_of(models.plans),


@per_job
def shard(wildcards):
    return plan.shards[wildcards.corpus][wildcards.shard]


@per_job
def piece(wildcards):
    return plan.pieces[wildcards.corpus][wildcards.piece]


def for_each_piece(pattern):
    """An input function that fills in a pattern for every piece of the corpus."""
    return lambda wildcards: expand(pattern, piece=plan.pieces[wildcards.corpus], **wildcards)


def corpus_mb(wildcards):
    return plan.text_mb(wildcards.corpus)


def shard_mb(wildcards):
    return plan.shard_mb(wildcards.corpus, wildcards.shard)


def split_of(wildcards):
    return plan.splits[wildcards.split]


def split_if_any(wildcards):
    return plan.split_if_any(wildcards.corpus, split_of(wildcards))


def corpus_to_split(wildcards):
    """A split by hash reads nothing, so a new file leaves it, and the jobs on the other shards, as they are."""
    settings = split_of(wildcards)
    return [] if settings and settings.by == "hash" else plan.corpus(wildcards.corpus)


def topics_mb(wildcards):
    """Memory for the topics, if each 200 bytes of text is one, up to the most that can be shuffled."""
    return 500 + (min(corpus_mb(wildcards) / 2, 3500) if corpus_to_split(wildcards) else 0)


def counting_of(wildcards):
    return plan.countings[wildcards.corpus, wildcards.split, wildcards.counting]


@per_job
def joining(wildcards):
    return plan.joinings[wildcards.corpus, wildcards.split, wildcards.joining]


def corpus_to_join(wildcards):
    text = joining(wildcards)
    return plan.corpus(text.corpus) if text.part == "train" else plan.heldout(text.corpus, text.split)


def threads_for(text_mb):
    """On little text a job is mostly its start, so it takes one thread, and others run beside it."""
    return min(1 + int(text_mb // 32), 8)


def distinct_words_mb(wildcards):
    """Memory for a corpus's distinct words, which grow about as the square root of its text."""
    return 500 + 30 * corpus_mb(wildcards) ** 0.5


@per_job
def text_plan(wildcards):
    return models.texts[wildcards.text_folder]


@per_job
def text_piece(wildcards):
    return plan.pieces[text_plan(wildcards).corpus][wildcards.piece]


def text_mb(wildcards):
    return plan.text_mb(text_plan(wildcards).corpus)


def piece_to_encode(wildcards):
    text = text_plan(wildcards)
    return {
        "tokenizer": models.tokenizer(text),
        "shard": text_piece(wildcards).shard,
        "split": plan.split_if_any(text.corpus, text.split),
    }


def text_to_encode(wildcards):
    """The training text of a corpus in several pieces has been encoded piece by piece."""
    text = text_plan(wildcards)
    inputs = {"tokenizer": models.tokenizer(text), "split": plan.split(text.corpus, text.split)}
    if wildcards.part != "train":
        return {**inputs, "corpus": plan.heldout(text.corpus, text.split)}
    pieces = list(plan.pieces[text.corpus]) if plan.is_in_pieces(text.corpus) else []
    indexes = expand(rules.encode_piece.output.index, text_folder=text.folder, piece=pieces)
    return {**inputs, "corpus": plan.corpus(text.corpus), "pieces": indexes}


@per_job
def model_plan(wildcards):
    return models.plans[wildcards.model_folder]


@per_job
def model_settings(wildcards):
    return model_plan(wildcards).model
