"""The pieces to add to a Unigram model: those that most raise the likelihood of a new text.

This is Kudo's training with the old pieces held fixed. It starts from them and the text's commonest substrings. Each
round takes one step of EM on the new pieces, and drops those that the likelihood needs least.

Old scores come from another corpus, of which text like this may have been a hundredth. New scores are lowered by as
much as the old pieces' lie below their frequencies here, or else short new pieces would displace long old ones.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cache

import numpy as np

from mergelab.counting.classes import CODE_POINTS
from mergelab.counting.matching.character_sets import CharacterSet, script_names, unicode_property, union
from mergelab.counting.pretokens import METASPACE
from mergelab.counting.widening import JOINERS
from mergelab.counting.word_counts import WordCounts
from mergelab.tokenizer.models import Unigram
from mergelab.trainers.lattice.lattice import Lattice, build_lattice, highest
from mergelab.trainers.lattice.likelihood import best_splits, expected_counts
from mergelab.trainers.lattice.words import decode_words
from mergelab.trainers.unigram import CANDIDATES_PER_PIECE, LAST_STEPS, LEAST_COUNT, SCORE_STEP

SPACE, LETTER, OTHER, LONE = range(4)  # the kinds of character that a SentencePiece piece keeps apart
QUOTED_SHARE = 1 / 20  # a script with fewer letters than this, beside the commonest script, is only quoted
OLD_CANDIDATES = 100_000  # room for the substrings that are old pieces, or cannot be new ones
THINNING, MANY_SINGLE_WORDS, SINGLE_WORDS_PER_PIECE = 5, 100_000, 25
SURVIVING = 0.6  # the share of the new pieces that a round keeps


def _mark(table: np.ndarray, characters: CharacterSet, value: int) -> None:
    for start, end in characters.ranges():
        table[start:end] = value


@cache
def character_kinds() -> np.ndarray:
    """By code point."""
    kinds = np.full(CODE_POINTS, OTHER, np.uint8)
    _mark(kinds, union([unicode_property("L"), unicode_property("M"), JOINERS]), LETTER)
    _mark(kinds, union([unicode_property("N"), unicode_property("White_Space")]), LONE)
    kinds[ord(METASPACE)] = SPACE
    return kinds


def may_join(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By their kinds: letters go with letters and punctuation with punctuation, after at most a space."""
    return ((left == right) | (left == SPACE)) & ((right == LETTER) | (right == OTHER))


def _own_letters(counts: np.ndarray) -> np.ndarray:
    """By code point: whether it is a letter of a script that a text with these `counts` is written in."""
    is_letter, is_own = character_kinds() == LETTER, np.zeros(CODE_POINTS, bool)
    letters_before = np.append(0, np.cumsum(counts * is_letter))
    scripts = [unicode_property(name) for name in script_names() if name not in ("Common", "Inherited")]
    letters = [sum(letters_before[end] - letters_before[start] for start, end in each.ranges()) for each in scripts]
    for script, script_letters in zip(scripts, letters, strict=True):
        _mark(is_own, script, script_letters >= QUOTED_SHARE * max(letters))
    return is_own & is_letter


def _may_be_new(lattice: Lattice, codes: np.ndarray, is_own: np.ndarray) -> np.ndarray:
    """By candidate: whether it is of one kind, and holds a character of the text's own. So other text keeps its ids."""
    kinds, is_whole, has_own = character_kinds()[codes], lattice.lengths == 1, is_own[codes]
    for length in range(2, lattice.lengths.max() + 1):
        numbers = np.flatnonzero(lattice.lengths == length)
        prefixes = lattice.prefixes[numbers]
        is_whole[numbers] = is_whole[prefixes] & may_join(kinds[prefixes], kinds[numbers])
        has_own[numbers] |= has_own[prefixes]
    return lattice.is_eligible & is_whole & has_own


def _thinned(counts: WordCounts, wanted: int) -> WordCounts:
    """Where very many words occur once, one in THINNING stands for them all. Its bytes choose it, and not its place."""
    is_single = counts.counts == 1
    if np.count_nonzero(is_single) < max(MANY_SINGLE_WORDS, SINGLE_WORDS_PER_PIECE * wanted):
        return counts
    sums = np.add.reduceat(counts.data[: counts.offsets[-1]], counts.offsets[:-1], dtype=np.int64)
    return replace(counts, counts=np.where(is_single, THINNING * (sums % THINNING == 0), counts.counts))


def _scores(counts: np.ndarray, old_scores: np.ndarray, is_old: np.ndarray) -> np.ndarray:
    scores = np.log(counts / counts.sum())
    lowering = np.average((scores - old_scores)[is_old], weights=counts[is_old]) if is_old.any() else 0
    return np.where(is_old, old_scores, scores - max(lowering, 0))


def extended_unigram(
    model: Unigram, counts: WordCounts, characters: list[str], add: int, reserved: Collection[str], threads: int
) -> Unigram:
    """The model with the `characters` that it lacks, and with longer pieces up to `add` in all.

    `reserved` tokens, such as special ones, are no pieces of a text.
    """
    wanted = add - len(characters)
    words = decode_words(_thinned(counts, wanted))
    lattice = build_lattice(words, CANDIDATES_PER_PIECE * wanted + OLD_CANDIDATES, wanted, 1, reserved, threads)
    texts, codes = lattice.texts(np.arange(len(lattice))), lattice.codes
    if counts.pre_tokenizer.marks_spaces:
        texts, codes = [text.replace(" ", METASPACE) for text in texts], np.where(codes == 32, ord(METASPACE), codes)
    known = {token: score for token, score in zip(model.tokens, model.scores, strict=False) if token not in reserved}
    old_scores = np.array([known.get(text, np.nan) for text in texts])
    is_old, is_own = ~np.isnan(old_scores), _own_letters(words.character_counts)
    is_own[list(map(ord, characters))] = True
    is_new = _may_be_new(lattice, codes, is_own) & ~is_old
    is_new[is_new] = highest(lattice.counts[is_new] * lattice.lengths[is_new], CANDIDATES_PER_PIECE * wanted)

    least = LEAST_COUNT * lattice.rarest_count
    expected, last_steps = np.maximum(lattice.counts, least), LAST_STEPS
    while last_steps:
        edges = lattice.edges(is_old | is_new | (lattice.lengths == 1))
        numbers, size = edges.numbers, np.count_nonzero(is_new)
        scores = _scores(expected[numbers], old_scores[numbers], is_old[numbers])
        expected[numbers] = np.maximum(expected_counts(lattice, edges, np.exp(scores), threads), least)
        scores = _scores(expected[numbers], old_scores[numbers], is_old[numbers])
        if size <= wanted:
            last_steps -= 1
            continue
        losses = (expected[numbers] * (scores - best_splits(lattice, edges, scores, threads))).astype(np.float32)
        is_new[is_new] = highest(losses[is_new[numbers]], max(int(SURVIVING * size), wanted))

    lowest = min(model.scores)  # the score of <unk> follows from it, so it stays the lowest
    rounded = np.clip(np.rint(scores / SCORE_STEP) * SCORE_STEP, lowest, -SCORE_STEP).tolist()
    new_scores = dict(zip([texts[number] for number in numbers], rounded, strict=True))
    pieces = characters + sorted((texts[number] for number in np.flatnonzero(is_new)), key=lambda t: -new_scores[t])
    unscored = [lowest] * (len(model.tokens) - len(model.scores))  # the added tokens, which now come before pieces
    all_scores = [*model.scores, *unscored, *(new_scores.get(piece, lowest) for piece in pieces)]
    return Unigram(model.tokens + pieces, all_scores, model.unknown_id)
