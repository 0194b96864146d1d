"""How far tokenizers are from the bound."""

from collections.abc import Mapping, Sequence

from mergelab.corpus.blocks import TextStream
from mergelab.counting.counter import count_words
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.errors import InputError
from mergelab.lm.encoding import count_tokens
from mergelab.progress import streams_with_progress
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.trainers.bound.dual import BYTES, fewest_possible_tokens
from mergelab.trainers.bound.results import Bound, Gap

MOST_BYTES_BY_BYTE = 4_000_000  # of distinct pre-tokens. With more, lattices by byte could take many minutes


def why_unbounded(tokenizer: Tokenizer) -> str | None:
    """Why no bound holds for a tokenizer, whatever its pattern and size."""
    if tokenizer.pre_tokenizer is None or tokenizer.adds_space != tokenizer.pre_tokenizer.marks_spaces:
        return "it changes or cuts text in a way of its own"
    if set(tokenizer.added_tokens) - set(tokenizer.special_tokens.texts):
        return "its added tokens can span pre-tokens"
    if len({surface for surface, _ in tokenizer.surfaces if len(surface) == 1}) < BYTES:
        return "it lacks some bytes, and so can drop text"
    return None


def _why_no_gap(
    tokenizer: Tokenizer, pre_tokenizer: PreTokenizer, normalization: str | None, vocab_size: int
) -> str | None:
    if reason := why_unbounded(tokenizer):
        return reason
    if tokenizer.pre_tokenizer and tokenizer.pre_tokenizer != pre_tokenizer:
        return f"its pattern is another ({tokenizer.pre_tokenizer.name})"
    if tokenizer.normalization != normalization:
        return f"its normalisation is another ({tokenizer.normalization or 'none'})"
    if tokenizer.vocab_size > vocab_size:
        return f"its vocabulary is larger ({tokenizer.vocab_size:,})"
    return None


def bound_text(
    streams: Sequence[TextStream],
    vocab_size: int,
    pre_tokenizer: PreTokenizer,
    normalization: str | None,
    tokenizers: Mapping[str, Tokenizer],
    threads: int | None,
) -> Bound:
    words = count_words(streams_with_progress(streams, "counting"), pre_tokenizer, normalization, threads)
    if not len(words):
        raise InputError("there is no text to bound.")
    by_character = bool(words.offsets[-1] > MOST_BYTES_BY_BYTE)
    bound = fewest_possible_tokens(words, vocab_size, by_character, threads)
    gaps = {}
    for name, tokenizer in tokenizers.items():
        tokens = count_tokens(tokenizer, streams, threads)
        reason = _why_no_gap(tokenizer, pre_tokenizer, normalization, vocab_size)
        gaps[name] = Gap(tokens=tokens, gap=None if reason else tokens / bound - 1, reason=reason)
    return Bound(
        bound=bound,
        vocab_size=vocab_size,
        design=pre_tokenizer.name,
        normalization=normalization,
        pre_tokens=int(words.counts.sum()),
        by_character=by_character,
        tokenizers=gaps,
    )
