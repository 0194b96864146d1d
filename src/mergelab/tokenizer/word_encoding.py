"""Encoding one word with a BPE or Unigram model, as the libraries would. tests/reference.py has the plain versions.

BPE makes the lowest-ranked merge first, and of equal ones the leftmost. Unigram takes the path with the best score.
Either leaves the word's tokens in a list of links, which starts at position 1.
"""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from mergelab.counting.classes import CODE_POINTS, character_at
from mergelab.counting.pretokens import METASPACE, padded
from mergelab.counting.spelling import BYTE_CHARACTERS
from mergelab.counting.table import CountTable, Spans, TableArrays, find_key
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.kernels.calling import inline, kernel
from mergelab.kernels.memory import sparse, zeroed
from mergelab.tokenizer.models import BPE, NO_PART, Unigram
from mergelab.tokenizer.spellings import code_points
from mergelab.tokenizer.symbols import NONE, symbols_of

# A slot of a hash table. For BPE it holds two tokens, and the rank and token of their merge. For Unigram it is an edge
# of the pieces' trie: a node and a character, the piece that they spell or NO_RANK, and the node that they lead to.
PAIR = np.dtype([("key", "i8"), ("rank", "i4"), ("made", "i4")])
FILLED, PASSED = (
    1 << 60,
    1 << 61,
)  # bits of a key. A slot is PASSED if a pair that hashes to it lies further on
ROOT = 0
NO_RANK = (1 << 31) - 1
NO_MERGE = NO_RANK << 32
# A symbol of the word in hand. BPE's `made` is the token that it makes with the next. Unigram's is the last piece of
# the best path that ends here, which starts at `previous`.
LINK = np.dtype([("token", "i4"), ("previous", "i4"), ("next", "i4"), ("made", "i4")])
UNKNOWN_PENALTY = 10  # in the libraries, an unknown character scores this much below the worst piece


class EncodedWords(NamedTuple):
    """Word `i` is `ids[offsets[i]:offsets[i + 1]]`. NONE stands for a character that the alphabet lacks."""

    ids: np.ndarray  # int32
    offsets: np.ndarray
    counts: np.ndarray


class Pairs(NamedTuple):
    """Most pairs that are looked up are absent. The filter is small enough to say so from the cache."""

    slots: np.ndarray  # the first stays free, and stands for all that the filter rules out
    filter: np.ndarray  # eight bits for each home slot


class WordModel(NamedTuple):
    """A model as kernels take it."""

    pairs: Pairs
    symbol_ids: np.ndarray  # BPE's, by byte or by code point
    byte_ids: np.ndarray  # the tokens that spell what the alphabet lacks, or NONE to drop it. If empty, it becomes NONE
    scores: np.ndarray  # Unigram's, by id, and last that of an unknown character
    whole_words: TableArrays  # the words that skip the merges
    whole_word_ids: np.ndarray


class Workspace(NamedTuple):
    links: np.ndarray
    tree: np.ndarray  # a tournament of `rank << 32 | position`, whose leaves are the word's pairs. Its winner is at 1
    best: np.ndarray  # by position, the score of the best path that ends there


def workspace_for(longest_word: int) -> Workspace:
    size = longest_word + 2
    return Workspace(sparse(size, LINK), sparse(4 * size, np.int64), sparse(size, np.float64))


@inline
def _hashed(pairs: Pairs, left: int, right: int) -> tuple[int, Any, Any]:
    """A pair's key, its home slot and its bit in the filter. No slot has the key of a pair with NONE in it."""
    key = FILLED | np.int64(left) << 30 | right
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    return key, mixed * np.uint64(len(pairs.filter)) >> np.uint64(32), mixed & np.uint64(7)


@inline
def _look_up(pairs: Pairs, left: int, right: int) -> tuple[int, int]:
    """A pair's `rank` and `made`, or NO_RANK and 0. Whether it is there cannot be predicted, so no branch asks."""
    key, home, bit = _hashed(pairs, left, right)
    slot = (home + np.uint64(1)) * np.uint64(pairs.filter[home] >> bit & np.uint64(1))
    while pairs.slots[slot].key & PASSED and pairs.slots[slot].key != key | PASSED:
        slot += np.uint64(1)
    found = pairs.slots[slot]
    is_absent = np.int64(found.key | PASSED != key | PASSED)
    return found.rank | is_absent * NO_RANK, found.made & is_absent - 1


@inline
def _claim(pairs: Pairs, left: int, right: int) -> Any:
    """The slot of a pair. If it is new, its `rank` is NO_RANK and its `made` is 0."""
    key, home, bit = _hashed(pairs, left, right)
    pairs.filter[home] |= np.uint64(1) << bit
    slot = np.int64(home) + 1
    while pairs.slots[slot].key and pairs.slots[slot].key | PASSED != key | PASSED:
        pairs.slots[slot].key |= PASSED
        slot += 1
    if not pairs.slots[slot].key:
        pairs.slots[slot].key, pairs.slots[slot].rank = key, NO_RANK
    return pairs.slots[slot]


@inline
def _entry(pairs: Pairs, links: np.ndarray, position: Any, following: Any) -> int:
    """Look up the merge of a symbol with the one that follows it, and return its entry in the tournament."""
    rank, links[position].made = _look_up(pairs, links[position].token, links[following].token)
    return rank << 32 | np.int64(position)


@inline
def _replay(tree: np.ndarray, node: Any, entry: int) -> int:
    """Give a leaf a new entry, and return the tournament's winner."""
    one = np.uint64(1)
    while node > one:
        tree[node] = entry
        entry = min(entry, tree[node ^ one])
        node >>= one
    return entry


@inline
def merge_symbols(pairs: Pairs, space: Workspace, length: int) -> int:
    """Merge the tokens of `links[1:length + 1]`, and return the rank of the last merge, or NONE."""
    links, tree, _ = space
    leaves = 4
    while leaves <= length:
        leaves *= 2
    links[0].token = links[length + 1].token = NONE
    for leaf in range(leaves, 2 * leaves):
        tree[np.uint64(leaf)] = NO_MERGE
    for place in range(1, length + 1):
        link = links[np.uint64(place)]
        link.previous, link.next = place - 1, place + 1
        tree[np.uint64(leaves + place)] = _entry(pairs, links, np.uint64(place), np.uint64(place + 1))
    for node in range(leaves - 1, 0, -1):
        tree[np.uint64(node)] = min(tree[np.uint64(2 * node)], tree[np.uint64(2 * node + 1)])
    winner, last_rank, first_leaf = tree[1], NONE, np.uint64(leaves)
    while winner < NO_MERGE:
        last_rank, position = winner >> 32, np.uint64(winner & 0xFFFFFFFF)
        link = links[position]
        previous, absorbed = np.uint64(link.previous), np.uint64(link.next)
        following = np.uint64(links[absorbed].next)
        link.token, link.next = link.made, following
        links[following].previous = position
        before, after = _entry(pairs, links, previous, position), _entry(pairs, links, position, following)
        _replay(tree, first_leaf + absorbed, NO_MERGE)
        _replay(tree, first_leaf + previous, before)
        winner = _replay(tree, first_leaf + position, after)
    return last_rank


@inline
def _spell(model: WordModel, links: np.ndarray, text: np.ndarray, position: int, end: int) -> int:
    """Put a word's symbols into `links`, and return their number."""
    by_byte, length = len(model.symbol_ids) == 256, 0
    while position < end:
        code, size = (np.int64(text[np.uint64(position)]), 1) if by_byte else character_at(text, position)
        symbol = model.symbol_ids[np.uint64(code)]
        if symbol != NONE or not len(model.byte_ids):
            length += 1
            links[np.uint64(length)].token = symbol
        else:
            for byte in text[position : position + size]:
                links[length + 1].token = model.byte_ids[byte]
                length += model.byte_ids[byte] != NONE
        position += size
    return length


@inline
def _offer(space: Workspace, start: int, end: int, token: int, score: float) -> None:
    """Extend the best path to `start` by a piece. Of paths that tie, the one with the longest last piece wins."""
    link, total = space.links[np.uint64(end)], space.best[np.uint64(start)] + score
    is_better = total > space.best[np.uint64(end)]
    space.best[np.uint64(end)] = total if is_better else space.best[np.uint64(end)]
    link.previous, link.made = start if is_better else link.previous, token if is_better else link.made


@inline
def _find_best_path(model: WordModel, space: Workspace, text: np.ndarray, first: int, length: int) -> None:
    """Viterbi's algorithm. Positions are those of the word's bytes, from 1."""
    links, before, end = space.links, first - 1, length + 1
    for position in range(2, end + 1):
        space.best[np.uint64(position)] = -np.inf
    start, space.best[1] = 1, 0
    while start < end:
        code, first_size = character_at(text, before + start)
        (piece, node), position = _look_up(model.pairs, ROOT, code), start + first_size
        if piece == NO_RANK:
            _offer(space, start, position, NONE, model.scores[-1])
        while node != ROOT:
            if piece != NO_RANK:
                _offer(space, start, position, piece, model.scores[np.uint64(piece)])
            if position == end:
                break
            code, size = character_at(text, before + position)
            (piece, node), position = _look_up(model.pairs, node, code), position + size
        start += first_size
    while end > 1:
        start, token = links[end].previous, links[end].made
        links[start].token, links[start].next = token, end
        for position in range(start, end if token == NONE and len(model.byte_ids) else start):
            links[position].token, links[position].next = model.byte_ids[text[before + position]], position + 1
        end = start


@inline
def encode_word(model: WordModel, space: Workspace, text: np.ndarray, start: int, end: int) -> int:
    """Encode a word of padded text. Its tokens are in the links that lead from position 1 up to the one returned."""
    if len(model.scores):
        _find_best_path(model, space, text, start, end - start)
        return end - start
    number = find_key(model.whole_words, text, start, end - start) if len(model.whole_word_ids) else -1
    if number >= 0:
        space.links[1].token, space.links[1].next = model.whole_word_ids[number], 2
        return 1
    length = _spell(model, space.links, text, start, end)
    merge_symbols(model.pairs, space, length)
    return length


@kernel
def _encode_words(model: WordModel, space: Workspace, text: np.ndarray, offsets: np.ndarray, out: EncodedWords) -> None:
    written = 0
    for word in range(len(offsets) - 1):
        position, last = 1, encode_word(model, space, text, offsets[word], offsets[word + 1])
        while position <= last:
            out.ids[written] = space.links[position].token
            position, written = space.links[position].next, written + 1
        out.offsets[word + 1] = written


@kernel
def _find_last_merges(pairs: Pairs, space: Workspace, tokens: Any, ranks: np.ndarray) -> None:
    """For each token, the rank of the merge that makes one token of its symbols, or NONE."""
    symbols, offsets = tokens
    for token in range(len(ranks)):
        length = offsets[token + 1] - offsets[token]
        for position in range(length):
            space.links[position + 1].token = symbols[offsets[token] + position]
        rank = merge_symbols(pairs, space, length)
        ranks[token] = rank if space.links[1].next > length else NONE


@kernel
def _add_merges(pairs: Pairs, merges: np.ndarray, ranks: np.ndarray) -> None:
    for number in range(len(merges)):
        slot = _claim(pairs, merges[number, 0], merges[number, 1])
        slot.rank, slot.made = ranks[number], merges[number, 2]


@kernel
def _add_pieces(pairs: Pairs, codes: np.ndarray, offsets: np.ndarray) -> None:
    nodes = ROOT + 1
    for piece in range(len(offsets) - 1):
        node = ROOT
        for position in range(offsets[piece], offsets[piece + 1]):
            edge = _claim(pairs, node, np.int64(codes[position]))
            if edge.made == ROOT:
                edge.made, nodes = nodes, nodes + 1
            if position + 1 == offsets[piece + 1]:
                edge.rank = piece
            node = np.int64(edge.made)


def _room_for_pairs(homes: int, most: int) -> Pairs:
    """Probes run on past the last home slot, and never round to the first."""
    return Pairs(zeroed(homes + most + 2, PAIR), np.zeros(homes, np.uint8))


def merge_table(merges: np.ndarray, ranks: np.ndarray | None = None) -> Pairs:
    """The hash table of some merges. By default they rank in their order."""
    pairs = _room_for_pairs(2 * len(merges) + 1, len(merges))
    _add_merges(pairs, merges, np.arange(len(merges)) if ranks is None else ranks)
    return pairs


def checked_merges(model: BPE) -> np.ndarray:
    merges = np.ascontiguousarray(model.merges, np.int32)
    if merges.ndim != 2 or merges.shape[1] != 3 or not ((merges >= 0) & (merges < len(model.tokens))).all():
        raise InputError("each merge must be three ids of the model: the left, the right and the one that it makes.")
    return merges


def _as_in_text(tokens: Sequence[str], marks_spaces: bool, left_out: Collection[int]) -> list[str]:
    """Tokens over characters, as words hold them. Those that no word can hold become empty."""
    texts = ["" if " " in token else token.replace(METASPACE, " ") for token in tokens] if marks_spaces else [*tokens]
    for number in left_out:
        if number < len(texts):
            texts[number] = ""
    return texts


def token_spans(model: BPE, marks_spaces: bool, left_out: Collection[int] = ()) -> tuple[Spans, np.ndarray]:
    """The bytes of each token that a word can spell, and the ids of those tokens."""
    texts = _as_in_text(model.tokens, marks_spaces, left_out)
    if model.alphabet == "characters":
        encoded = list(map(str.encode, texts))
        data, offsets = padded(b"".join(encoded)), np.cumsum([0, *map(len, encoded)])
        ids = np.flatnonzero(np.diff(offsets))
    else:
        codes, offsets = code_points(texts)
        byte_of = np.full(CODE_POINTS, NONE, np.int16)
        byte_of[list(map(ord, BYTE_CHARACTERS))] = range(256)
        spelled = byte_of[codes]
        strangers = np.searchsorted(offsets, np.flatnonzero(spelled == NONE), "right") - 1
        data, ids = padded(spelled.astype(np.uint8)), np.setdiff1d(np.flatnonzero(np.diff(offsets)), strangers)
    return Spans(data, offsets[ids], offsets[ids + 1]), ids


def _table_of_tokens(spans: Spans, ids: np.ndarray) -> tuple[CountTable, np.ndarray]:
    """A table of the tokens' bytes, and the id of each of its keys."""
    table, numbers = CountTable(len(ids)), np.empty(len(ids), np.int32)
    table.add_spans(spans._replace(numbers=numbers))
    ids_by_number = np.empty(table.size, np.int32)
    ids_by_number[numbers] = ids
    return table, ids_by_number


@kernel
def _find_halves(table: TableArrays, ids: np.ndarray, merges: np.ndarray) -> int:
    count = 0
    for number in range(len(ids)):
        start, end = table.offsets[number], table.offsets[number + 1]
        for cut in range(start + 1, end):
            left = find_key(table, table.keys, start, cut - start)
            right = find_key(table, table.keys, cut, end - cut) if left >= 0 else -1
            if right >= 0:
                merges[count, 0], merges[count, 1], merges[count, 2] = ids[left], ids[right], ids[number]
                count += 1
    return count


def rank_file_model(model: BPE, special_ids: Collection[int]) -> WordModel:
    """As in tiktoken, any two tokens that spell a third are merged, and its id is their rank."""
    table, ids = _table_of_tokens(*token_spans(model, False, special_ids))
    merges = zeroed((table.key_bytes, 3), np.int32)
    merges = merges[: _find_halves(table.arrays, ids, merges)]
    symbol_ids = symbols_of(model.tokens, "bytes", False).ids
    pairs = merge_table(merges, merges[:, 2].astype(np.int64))
    return WordModel(pairs, symbol_ids, symbol_ids, np.empty(0), table.arrays, ids)


def word_model(model: BPE | Unigram, marks_spaces: bool, special_ids: Collection[int] = ()) -> WordModel:
    """With no `byte_ids`. No word is taken for one of `special_ids`, unless merges make it."""
    nothing = np.empty(0, np.int32)
    whole_words, whole_word_ids = CountTable(), nothing
    if isinstance(model, Unigram):
        left_out = {*special_ids, *([] if model.unknown_id is None else [model.unknown_id])}
        codes, offsets = code_points(_as_in_text(model.tokens[: len(model.scores)], marks_spaces, left_out))
        pairs = _room_for_pairs(len(codes) + 1, len(codes))
        _add_pieces(pairs, codes, offsets)
        scores = np.append(np.array(model.scores, float), min(model.scores) - UNKNOWN_PENALTY)
        return WordModel(pairs, nothing, nothing, scores, whole_words.arrays, whole_word_ids)
    if model.ignore_merges:
        whole_words, whole_word_ids = _table_of_tokens(*token_spans(model, marks_spaces, special_ids))
    pairs, symbol_ids = merge_table(checked_merges(model)), symbols_of(model.tokens, model.alphabet, marks_spaces).ids
    return WordModel(pairs, symbol_ids, nothing, np.empty(0), whole_words.arrays, whole_word_ids)


def encode_words(model: BPE | Unigram, counts: WordCounts) -> EncodedWords:
    """Each word's ids. Added tokens are not looked for."""
    if isinstance(model, Unigram) or model.alphabet == "characters":
        counts.check_utf8()
    out = EncodedWords(zeroed(int(counts.offsets[-1]), np.int32), np.zeros(len(counts) + 1, np.int64), counts.counts)
    space = workspace_for(int(np.diff(counts.offsets).max(initial=0)))
    _encode_words(word_model(model, counts.pre_tokenizer.marks_spaces), space, counts.data, counts.offsets, out)
    return out._replace(ids=out.ids[: out.offsets[-1]])


def own_parts(model: BPE) -> np.ndarray:
    """By id: the two tokens that are joined last when the merges encode the token's own string.

    They are NO_PART for a symbol, and for a token that no merging reaches.
    """
    codes, offsets = code_points(model.tokens)
    symbol_ids = symbols_of(model.tokens, "characters", marks_spaces=False).ids  # as spelled, whatever the alphabet
    merges, ranks = checked_merges(model), np.empty(len(model.tokens), np.int64)
    space = workspace_for(int(np.diff(offsets).max(initial=0)))
    _find_last_merges(merge_table(merges), space, (symbol_ids[codes], offsets), ranks)
    parts = np.full((len(model.tokens), 2), NO_PART, np.int32)
    parts[ranks != NONE] = merges[ranks[ranks != NONE], :2]
    return parts
