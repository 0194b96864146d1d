"""Adding tokens to a BPE tokenizer: encode the new text with it, and go on merging (after Purason et al.).

Every old id keeps its string, new ids follow the highest old one, and new merges rank last. So a model's embeddings
stay valid, and each new token is what its own string encodes to.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from mergelab.corpus.blocks import TextStream
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.counting.word_counts import WordCounts
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.models import BPE, NO_PART
from mergelab.tokenizer.symbols import NONE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import EncodedWords, encode_words
from mergelab.trainers.bpe.alphabet import character_counts
from mergelab.trainers.bpe.continuing import continue_bpe
from mergelab.trainers.editing.base import count_for, editable_parts, is_sentencepiece, with_parts
from mergelab.trainers.editing.edited import EditedTokenizer
from mergelab.trainers.editing.measuring import edit_and_measure
from mergelab.trainers.editing.survey import survey_text
from mergelab.trainers.options import whole_number

STRAY_SHARE = 1e-4  # a script whose characters are all rarer than this is only quoted, and is not widened
JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
SPACE, LETTER, OTHER, LONE = range(4)  # the kinds of character that a SentencePiece piece keeps apart


def _widened(pre_tokenizer: PreTokenizer, counts: np.ndarray) -> PreTokenizer:
    """The pre-tokenizer for a text with these `counts` of each code point. Text without marks leaves it as it is."""
    common = list(map(chr, np.flatnonzero(counts >= STRAY_SHARE * counts.sum()).tolist()))
    has_marks = any(unicodedata.category(character)[0] == "M" or character in JOINERS for character in common)
    return pre_tokenizer.widened(common) if has_marks else pre_tokenizer


def _with_lacking_characters(model: BPE, counts: WordCounts, most: int) -> BPE:
    """The model with a token for each character that it lacks, commonest first.

    Line breaks and other such characters stay bytes, because a token for one would change the ids of every text.
    """
    totals = character_counts([counts])
    present, known = np.flatnonzero(totals), set(model.tokens)
    commonest_first = map(chr, present[np.argsort(-totals[present], kind="stable")].tolist())
    lacking = [c for c in commonest_first if c not in known and not c.isspace() and unicodedata.category(c) != "Cc"]
    if not lacking:
        return model
    tokens = model.tokens + lacking[:most]
    return replace(model, tokens=tokens, ranked_ids=[*model.ranked_ids, *range(len(model.tokens), len(tokens))])


def _kind(character: str) -> int:
    if character == METASPACE:
        return SPACE
    if character.isspace() or character.isnumeric():
        return LONE
    return LETTER if unicodedata.category(character)[0] in "LM" or character in JOINERS else OTHER


def _kept_apart(words: EncodedWords, tokens: Sequence[str]) -> EncodedWords:
    """The words with a barrier between letters and punctuation, and on both sides of a digit.

    SentencePiece has no pattern to do that, and applies such rules in its trainer.
    """
    starts, ends = (np.array([*(_kind(token[side]) for token in tokens), LONE]) for side in (0, -1))  # [NONE] is last
    left, right = ends[words.ids[:-1]], starts[words.ids[1:]]
    may_join = ((left == right) | (left == SPACE)) & np.isin(right, (LETTER, OTHER))
    barriers = np.flatnonzero(~may_join) + 1
    offsets = words.offsets + np.searchsorted(barriers, words.offsets)
    return EncodedWords(np.insert(words.ids, barriers, NONE), offsets, words.counts)


def _extended(base: Tokenizer, add: int, counts: WordCounts) -> Tokenizer:
    model, _ = editable_parts(base)
    if model.alphabet == "characters":
        counts.check_utf8()
        model = _with_lacking_characters(model, counts, add)
    words = encode_words(model, counts)
    if is_sentencepiece(base):
        words = _kept_apart(words, model.tokens)
    model = continue_bpe(model, words, len(base) + add - len(model.tokens), forbidden=base.added_tokens)
    return with_parts(base, model, counts.pre_tokenizer)


def _old_ids(base: Tokenizer, extended: Tokenizer) -> list[list[int]]:
    """A new character has no parts, and stands for the byte tokens, or the unknown token, that it was before."""
    old_ids = [[number] for number in range(len(base))]
    for number, (left, right) in enumerate(extended.bpe.parts[len(base) :].tolist(), len(base)):
        if left != NO_PART:
            old_ids.append(old_ids[left] + old_ids[right])
            continue
        character = extended.tokens[number]
        spelled = [base.ids.get(f"<0x{byte:02X}>", NONE) for byte in character.encode()]
        old_ids.append(base.encode(character)[-1:].tolist() if NONE in spelled else spelled)
    return old_ids


def extend(
    base: Tokenizer,
    streams: Sequence[TextStream],
    add: int,
    keep_pattern: bool = False,
    threads: int | None = None,
    heldout: Sequence[TextStream] | None = None,
) -> EditedTokenizer:
    """`base` with `add` more tokens from the text in `streams`, or fewer if the text runs out.

    Unless `keep_pattern` is set, the base's pattern is widened to keep the words of the text's scripts whole. The gain
    is measured on `heldout`, or else on a sample of the text. All streams are read more than once.
    """
    _, pre_tokenizer = editable_parts(base)
    add = whole_number("add", add, 1, MAX_VOCAB_SIZE - len(base))
    characters, sample = survey_text(streams, threads)
    if not keep_pattern:
        pre_tokenizer = _widened(pre_tokenizer, characters)
    counts = count_for(base, streams, pre_tokenizer, threads)
    extended, gain = edit_and_measure(base, partial(_extended, base, add), counts, sample, heldout, threads)
    return EditedTokenizer(extended, _old_ids(base, extended), gain)
