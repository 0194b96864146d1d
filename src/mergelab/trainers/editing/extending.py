"""Adding tokens for a new text. Every old id keeps its string, so a model's embeddings stay valid.

BPE encodes the text and goes on merging (after Purason et al.). New merges rank last, and so each new token is what its
own string encodes to. Unigram gains the pieces that `new_pieces` chooses.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from mergelab.corpus.blocks import TextStream
from mergelab.counting.matching.character_sets import CharacterSet, unicode_property, union
from mergelab.counting.patterns import GPT2
from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.pretokens import METASPACE
from mergelab.counting.widening import JOINERS, widen
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.threads import thread_count
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.encoders import UNKNOWN
from mergelab.tokenizer.formats.tokenizer_json import flattened
from mergelab.tokenizer.formats.transformers_classes import why_pattern_is_fixed
from mergelab.tokenizer.models import BPE, NO_PART, AffixedBPE, Unigram, WordPiece
from mergelab.tokenizer.parts import Json
from mergelab.tokenizer.special_tokens import BYTE_TOKENS
from mergelab.tokenizer.symbols import NONE
from mergelab.tokenizer.tokenizer import Tokenizer
from mergelab.tokenizer.word_encoding import EncodedWords, encode_words
from mergelab.trainers.bpe.alphabet import character_counts
from mergelab.trainers.bpe.continuing import continue_bpe
from mergelab.trainers.editing.counting import PlainSpelling, counter_for, encode_counted, for_learning
from mergelab.trainers.editing.edited import EditedTokenizer, KeptPattern, editable_model
from mergelab.trainers.editing.measuring import Edit, survey_text
from mergelab.trainers.editing.new_pieces import LONE, character_kinds, extended_unigram, may_join
from mergelab.trainers.options import whole_number

STRAY_SHARE = 1e-4  # a script whose characters are all rarer than this is only quoted, and is not widened


def _characters_to_widen_for(counts: np.ndarray) -> list[str]:
    """The common characters of a text with these `counts` of each code point, if there are marks among them."""
    common = list(map(chr, np.flatnonzero(counts >= STRAY_SHARE * counts.sum()).tolist()))
    return common if CharacterSet.of(common).overlaps(union([unicode_property("M"), JOINERS])) else []


def _widened_step(step: Json, characters: Sequence[str]) -> list[Json]:
    """What takes the place of one step of a pre-tokenizer."""
    if step["type"] == "Split" and isinstance(pattern := step["pattern"].get("Regex"), str):
        return [{**step, "pattern": {"Regex": widen(pattern, characters)}}]
    if step["type"] == "ByteLevel" and step.get("use_regex", True) and (pattern := widen(GPT2, characters)) != GPT2:
        return [PreTokenizer(pattern).pre_tokenizer_step("characters"), {**step, "use_regex": False}]
    return [step]


def _loaded_steps(tokenizer: Tokenizer) -> list[Json]:
    return flattened(tokenizer.origin.definition.get("pre_tokenizer")) if tokenizer.origin else []


def _widened(base: Tokenizer, characters: Sequence[str]) -> Tokenizer:
    """The base with a pattern that keeps the words of these characters whole. It is the base itself, if that does."""
    if not characters or not isinstance(base.model, BPE):
        return base
    if base.pre_tokenizer:
        pre_tokenizer = base.pre_tokenizer.widened(characters)
        return base if pre_tokenizer == base.pre_tokenizer else replace(base, pre_tokenizer=pre_tokenizer)
    steps: list[Json] = []
    for step in _loaded_steps(base):
        is_spelled = any(earlier["type"] == "ByteLevel" for earlier in steps)
        steps += [step] if is_spelled else _widened_step(step, characters)
    if not base.origin or steps == _loaded_steps(base):
        return base
    definition = {**base.origin.definition, "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}}
    return replace(base, origin=replace(base.origin, definition=definition))


def _adds_space_in_its_pattern(base: Tokenizer) -> bool:
    """Such a step cannot be split in two, because the second would add a space to every pre-token."""
    steps = [step for step in _loaded_steps(base) if step["type"] == "ByteLevel"]
    return any(step.get("add_prefix_space") and step.get("use_regex", True) for step in steps)


def _lacking_characters(tokens: Sequence[str], counts: WordCounts) -> list[str]:
    """The text's characters that are no tokens, commonest first.

    Where there are byte tokens, line breaks and the like stay bytes: a token for one would change every text's ids.
    """
    totals, known = character_counts([counts]), set(tokens)
    if BYTE_TOKENS[0] in known:
        for start, end in union([unicode_property("White_Space"), unicode_property("Cc")]).ranges():
            totals[start:end] = 0
    present = np.flatnonzero(totals)
    commonest_first = map(chr, present[np.argsort(-totals[present], kind="stable")].tolist())
    return [character for character in commonest_first if character not in known]


def _follows_sentencepiece(base: Tokenizer) -> bool:
    """Whether this BPE model was made by SentencePiece, as far as its file shows."""
    if base.kind == "sentencepiece" or (base.origin and base.origin.is_from_pieces):
        return True
    return not base.pre_tokenizer and base.bpe.alphabet == "characters" and METASPACE in base.ids


def _kept_apart(words: EncodedWords, tokens: Sequence[str]) -> EncodedWords:
    """The words with a barrier between letters and punctuation, and on both sides of a digit.

    SentencePiece has no pattern to do that, and applies such rules in its trainer.
    """
    firsts, lasts = ([ord(token[side]) if token else 0 for token in tokens] for side in (0, -1))
    starts, ends = (np.append(character_kinds()[codes], LONE) for codes in (firsts, lasts))  # [NONE] is last
    barriers = np.flatnonzero(~may_join(ends[words.ids[:-1]], starts[words.ids[1:]])) + 1
    offsets = words.offsets + np.searchsorted(barriers, words.offsets)
    return EncodedWords(np.insert(words.ids, barriers, NONE), offsets, words.counts)


def _extended_bpe(model: BPE, counts: WordCounts, size: int, added: Iterable[str], keeps_apart: bool) -> BPE:
    add = size - len(model.tokens)
    if model.alphabet == "characters" and (lacking := _lacking_characters(model.tokens, counts)[:add]):
        tokens = model.tokens + lacking
        model = replace(model, tokens=tokens, ranked_ids=[*model.ranked_ids, *range(len(model.tokens), len(tokens))])
    words = encode_words(model, counts)
    if keeps_apart:
        words = _kept_apart(words, model.tokens)
    return continue_bpe(model, words, size - len(model.tokens), forbidden=added)


def _extended(base: Tokenizer, add: int, threads: int | None, counts: WordCounts) -> Tokenizer:
    model = editable_model(base)
    if isinstance(model, Unigram):
        lacking, reserved = _lacking_characters(model.tokens, counts)[:add], {*base.added_tokens, *BYTE_TOKENS}
        return replace(base, model=extended_unigram(model, counts, lacking, add, reserved, thread_count(threads)))
    if isinstance(model, AffixedBPE):
        plain = PlainSpelling(model)
        added = [plain.token(text) for text in base.added_tokens]
        extended = _extended_bpe(plain.model, plain.counts(counts), len(base) + add, added, keeps_apart=False)
        return replace(base, model=plain.affixed(extended))
    assert isinstance(model, BPE)
    extended = _extended_bpe(model, counts, len(base) + add, base.added_tokens, _follows_sentencepiece(base))
    return replace(base, model=extended)


def _stand_ins(base: Tokenizer, character: str) -> list[int]:
    """The byte tokens, or the unknown token, that a character was under the base."""
    spelled = [base.ids.get(BYTE_TOKENS[byte], NONE) for byte in character.encode()]
    if NONE not in spelled:
        return spelled
    if isinstance(base.model, Unigram) and base.model.unknown_id is not None:
        return [base.model.unknown_id]
    return base.ids_of_kind[UNKNOWN][:1].tolist() or [0]  # a model without an unknown token dropped the character


def _parts_of_pieces(base: Tokenizer, pieces: Sequence[str]) -> Iterator[list[int]]:
    words = encode_counted(base, WordCounts.from_counts({piece.encode(): 1 for piece in pieces}, "gpt2"))
    for piece, (start, end) in zip(pieces, pairwise(words.offsets), strict=True):
        parts: list[int] = []
        position = 0
        for number in words.ids[start:end].tolist():
            parts += _stand_ins(base, piece[position]) if number == NONE else [number]
            position += 1 if number == NONE else len(base.tokens[number])
        yield parts


def _old_ids(base: Tokenizer, extended: Tokenizer) -> list[list[int]]:
    old_ids = [[number] for number in range(len(base))]
    if isinstance(extended.model, Unigram):
        return [*old_ids, *_parts_of_pieces(base, extended.tokens[len(base) :])]
    assert isinstance(extended.model, BPE | AffixedBPE)
    for number, (left, right) in enumerate(extended.model.parts[len(base) :].tolist(), len(base)):
        old_ids.append(_stand_ins(base, extended.tokens[number]) if left == NO_PART else old_ids[left] + old_ids[right])
    return old_ids


def _extension(base: Tokenizer, characters: Sequence[str], add: int, threads: int | None) -> Edit:
    """The edit under a pattern that is widened for `characters`."""
    count = counter_for(_widened(for_learning(base), characters))
    return Edit(base, count, partial(_extended, _widened(base, characters), add, threads))


def extend(
    base: Tokenizer,
    streams: Sequence[TextStream],
    add: int,
    keep_pattern: bool = False,
    threads: int | None = None,
    heldout: Sequence[TextStream] | None = None,
) -> EditedTokenizer:
    """`base` with `add` more tokens from the text in `streams`, or fewer if the text runs out.

    Unless `keep_pattern` is set, the base's pattern is widened to keep the words of the text's scripts whole, where
    transformers will use the wider one. The gain is measured on `heldout`, or else on a sample of the text. All streams
    are read more than once.
    """
    if isinstance(editable_model(base), WordPiece):
        raise InputError(
            "this tokenizer's model is WordPiece, which can be pruned but not extended. Give a BPE or Unigram one."
        )
    add = whole_number("add", add, 1, MAX_VOCAB_SIZE - len(base))
    counts, sample = survey_text(streams, threads)
    characters = [] if keep_pattern else _characters_to_widen_for(counts)
    is_widened, kept = _widened(base, characters) is not base, None
    if is_widened and _adds_space_in_its_pattern(base):
        kept = KeptPattern("the step that holds it also adds a space before a text (add_prefix_space)", None)
    elif is_widened and (reason := why_pattern_is_fixed(base.folder)):
        wider = _extension(base, characters, add, threads)
        tokens = wider.measure_twin(wider.count(streams, threads), sample, heldout)
        kept = KeptPattern(reason, tokens.after if tokens else None)
    extended, gain = _extension(base, [] if kept else characters, add, threads).run(streams, sample, heldout, threads)
    return EditedTokenizer(extended, _old_ids(base, extended), gain, is_widened and not kept, kept)
