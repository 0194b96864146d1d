"""Encoding words with a BPE or Unigram model, as the libraries would. tests/reference.py has the plain versions.

BPE makes the lowest-ranked merge first, and of equal ones the leftmost. Unigram takes the path with the best score.
Each step of either waits for a look-up in a table, so many words take their steps in turn, and their waits overlap.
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
from mergelab.kernels.instructions import least_of_sixteen, signed
from mergelab.kernels.memory import sparse, zeroed
from mergelab.limits import MAX_TOKEN_BYTES
from mergelab.tokenizer.models import BPE, NO_PART, Unigram
from mergelab.tokenizer.pair_table import NO_RANK, Pairs, finish_look_up, merge_table, start_look_up
from mergelab.tokenizer.spellings import code_points
from mergelab.tokenizer.symbols import NONE, symbols_of

ROOT = 0
NO_MERGE = NO_RANK << 32
# A symbol of a word in hand. BPE's `made` is the token that it makes with the next.
LINK = np.dtype([("token", "i4"), ("previous", "i4"), ("next", "i4"), ("made", "i4")])
# The best path that ends at a byte: its score, its last piece, and that piece's length.
PATH = np.dtype([("score", "f8"), ("piece", "i4"), ("length", "i4")])
# A walk through the trie: the number of its first character, where it has got to, and where its word ends.
WALK = np.dtype([("first", "i8"), ("node", "i8"), ("position", "i8"), ("end", "i8")])
MOST_IN_TURN, LINKS_IN_TURN = 32, 1024  # words that are merged in turn, and their symbols, which stay in the cache
SCANNED_LEAVES = 256  # among so few pairs, vector instructions find the best faster than a tournament does
FEWEST_LEAVES = 16  # as many as one of those instructions scans
WALKS_IN_TURN = 256
WORDS_AT_ONCE = 2048
ALL_MERGES = 1 << 62
UNKNOWN_PENALTY = 10  # in the libraries, an unknown character scores this much below the worst piece


class EncodedWords(NamedTuple):
    """Word `i` is `ids[offsets[i]:offsets[i + 1]]`. NONE stands for a character that the alphabet lacks."""

    ids: np.ndarray  # int32
    offsets: np.ndarray
    counts: np.ndarray


class WholeCharacters(NamedTuple):
    """Byte-level BPE can start from a character's token, unless an earlier merge could take one of its bytes."""

    by_code_point: np.ndarray = np.empty((0, 2), np.int32)  # the token, or 0, and the rank of the merge that makes it
    # By the bytes on each side of a boundary: the first merge that takes part of the character after it, or before it.
    first_taken: np.ndarray = np.empty((2, 0, 0), np.int32)


class WordModel(NamedTuple):
    """A model as kernels take it."""

    pairs: Pairs
    symbol_ids: np.ndarray  # BPE's, by byte or by code point
    byte_ids: np.ndarray  # the tokens that spell what the alphabet lacks, or NONE to drop it. If empty, it becomes NONE
    scores: np.ndarray  # Unigram's, by id, and last that of an unknown character
    whole_words: TableArrays  # the words that skip the merges
    whole_word_ids: np.ndarray
    characters: WholeCharacters = WholeCharacters()  # only for words that are valid UTF-8


class Words(NamedTuple):
    """Word `i` is at `starts[i]` in its text and in `ids`. `sizes[i]` counts its bytes, and then its ids."""

    starts: np.ndarray
    sizes: np.ndarray
    ids: np.ndarray  # int32


class Workspace(NamedTuple):
    chosen: np.ndarray  # the numbers of the words of about one length
    links: np.ndarray
    tree: np.ndarray  # for each word in hand, a tournament of `rank << 32 | link`, whose leaves are the word's pairs
    scanned: np.ndarray  # for a short word, the leaves as `rank << 8 | link % 256`. Its tournament is then only a root
    unfinished: np.ndarray  # the roots of those tournaments
    probes: np.ndarray  # the keys and slots of look-ups under way
    paths: np.ndarray
    walks: np.ndarray
    firsts: np.ndarray  # for each walk: where it starts, how many pieces it has found, and whether it opens a word
    found: np.ndarray  # each such piece, and its length


def workspace_for(text_bytes: int) -> Workspace:
    links = max(2 * text_bytes, LINKS_IN_TURN) + 1
    return Workspace(
        chosen=sparse(text_bytes + 1, np.int64),
        links=sparse(links, LINK),
        tree=sparse(2 * links, np.int64),
        scanned=np.empty(LINKS_IN_TURN, np.uint32),
        unfinished=np.empty(MOST_IN_TURN, np.uint64),
        probes=np.empty((WALKS_IN_TURN, 4), np.uint64),
        paths=sparse(text_bytes + 1, PATH),
        walks=np.empty(WALKS_IN_TURN, WALK),
        firsts=np.empty((WALKS_IN_TURN, 3), np.int64),
        found=sparse((min(text_bytes, MAX_TOKEN_BYTES) + 2, WALKS_IN_TURN, 2), np.int32),
    )


@inline
def _set_leaf(space: Workspace, link: int, rank: int, leaves: int, roots: int) -> None:
    if leaves <= SCANNED_LEAVES:
        space.scanned[np.uint64(link)] = rank << 8 | link & 0xFF
    else:
        space.tree[np.uint64(roots * leaves + link)] = rank << 32 | link


@inline
def _lay_out(pairs: Pairs, space: Workspace, words: Words, chosen: np.ndarray, leaves: int, roots: int) -> None:
    """Give each word `leaves` links, with NONE at both ends, and a tournament whose root follows node `roots`."""
    links, tree = space.links, space.tree
    for place in range(len(chosen) * leaves):
        _set_leaf(space, place, NO_RANK, leaves, roots)
    for number in range(len(chosen)):
        start, size, first = words.starts[chosen[number]], words.sizes[chosen[number]], number * leaves + 1
        links[np.uint64(first - 1)].token = links[np.uint64(first + size)].token = NONE
        for place in range(first, first + size):
            link = links[np.uint64(place)]
            link.token, link.previous, link.next = words.ids[np.uint64(start + place - first)], place - 1, place + 1
            key, slot = start_look_up(pairs, links[np.uint64(place - 1)].token, link.token)
            rank, links[np.uint64(place - 1)].made = finish_look_up(pairs, key, slot)
            _set_leaf(space, place - 1, rank, leaves, roots)
    nodes = leaves if leaves > SCANNED_LEAVES else 0  # that each word has at one level
    while nodes > 1:
        nodes //= 2
        for node in range(roots * nodes, (roots + len(chosen)) * nodes):
            tree[np.uint64(node)] = min(tree[np.uint64(2 * node)], tree[np.uint64(2 * node + 1)])


@inline
def _scan_for_winner(scanned: np.ndarray, first: int, leaves: int) -> int:
    best = least_of_sixteen(scanned, np.uint64(first))
    for block in range(first + FEWEST_LEAVES, first + leaves, FEWEST_LEAVES):
        best = min(best, least_of_sixteen(scanned, np.uint64(block)))
    return signed(best) >> 8 << 32 | first & ~0xFF | signed(best) & 0xFF


@inline
def _set_rank(space: Workspace, link: Any, rank: int, leaves: int, roots: int, root: Any) -> None:
    """In a tournament, the matches on the way to the root are played again."""
    if leaves <= SCANNED_LEAVES:
        _set_leaf(space, signed(link), rank, leaves, roots)
        return
    tree, one = space.tree, np.uint64(1)
    node, entry = np.uint64(roots * leaves) + link, rank << 32 | signed(link)
    while node > root:
        tree[node] = entry
        entry = min(entry, tree[node ^ one])
        node >>= one
    tree[root] = entry


@inline
def _merge_in_turn(pairs: Pairs, space: Workspace, count: int, leaves: int, roots: int, rounds: int) -> None:
    """In each round, every word that is not finished makes one merge."""
    links, tree, unfinished, probes = space.links, space.tree, space.unfinished, space.probes
    for number in range(count):
        unfinished[number] = roots + number
    for _ in range(rounds):
        count, earlier = 0, count
        for root in unfinished[:earlier]:
            if leaves <= SCANNED_LEAVES:
                tree[root] = _scan_for_winner(space.scanned, (signed(root) - roots) * leaves, leaves)
            unfinished[np.uint64(count)] = root
            count += tree[root] < NO_MERGE
        if not count:
            return
        for number in range(count):
            link, probe = links[np.uint64(tree[unfinished[number]] & 0xFFFFFFFF)], probes[number]
            following = links[np.uint64(links[np.uint64(link.next)].next)]
            probe[0], probe[1] = start_look_up(pairs, links[np.uint64(link.previous)].token, link.made)
            probe[2], probe[3] = start_look_up(pairs, link.made, following.token)
        for number in range(count):
            root, probe = unfinished[number], probes[number]
            place = np.uint64(tree[root] & 0xFFFFFFFF)
            link = links[place]
            previous, absorbed = np.uint64(link.previous), np.uint64(link.next)
            link.token, link.next = link.made, links[absorbed].next
            links[np.uint64(link.next)].previous = place
            rank_before, links[previous].made = finish_look_up(pairs, probe[0], probe[1])
            rank_after, link.made = finish_look_up(pairs, probe[2], probe[3])
            _set_rank(space, absorbed, signed(NO_RANK), leaves, roots, root)
            _set_rank(space, previous, rank_before, leaves, roots, root)
            _set_rank(space, place, rank_after, leaves, roots, root)


@inline
def merge_words(pairs: Pairs, space: Workspace, words: Words, count: int, most_merges: int) -> None:
    """Make up to `most_merges` in each word's ids. Words of about one length are taken together."""
    shortest, leaves, longest = 2, FEWEST_LEAVES, 0
    for size in words.sizes[:count]:
        longest = max(longest, size)
    while shortest <= longest:
        taken, roots = 0, max(min(MOST_IN_TURN, LINKS_IN_TURN // leaves), 1)
        for word in range(count):
            space.chosen[np.uint64(taken)] = word
            taken += (shortest <= words.sizes[word]) & (words.sizes[word] < leaves)
        for first in range(0, taken, roots):
            chosen = space.chosen[first : min(first + roots, taken)]
            _lay_out(pairs, space, words, chosen, leaves, roots)
            _merge_in_turn(pairs, space, len(chosen), leaves, roots, most_merges)
            for number in range(len(chosen)):
                start, size, link = words.starts[chosen[number]], 0, number * leaves + 1
                while link <= number * leaves + words.sizes[chosen[number]]:
                    words.ids[np.uint64(start + size)] = space.links[np.uint64(link)].token
                    size, link = size + 1, space.links[np.uint64(link)].next
                words.sizes[chosen[number]] = size
        shortest, leaves = leaves, 2 * leaves


@inline
def _whole_character(characters: WholeCharacters, text: np.ndarray, position: int) -> tuple[int, int]:
    """The token that the character here is sure to become, or 0, and its length in bytes."""
    code, length = character_at(text, position)
    token, rank = characters.by_code_point[np.uint64(code), 0], characters.by_code_point[np.uint64(code), 1]
    start_taken = characters.first_taken[0, text[position - 1], text[np.uint64(position)]]
    end_taken = characters.first_taken[1, text[np.uint64(position + length - 1)], text[np.uint64(position + length)]]
    return token * (rank < min(start_taken, end_taken)), length


@inline
def _spell(model: WordModel, text: np.ndarray, ids: np.ndarray, start: int, size: int) -> int:
    """Write the ids that a word's merging starts from, and return their number."""
    number = find_key(model.whole_words, text, start, size) if len(model.whole_word_ids) else -1
    if number >= 0:
        ids[start] = model.whole_word_ids[number]
        return 1
    by_byte, position, written = len(model.symbol_ids) == 256, start, start
    while position < start + size:
        if text[np.uint64(position)] >= 0xC0 and len(model.characters.by_code_point):
            token, length = _whole_character(model.characters, text, position)
            if token:
                ids[np.uint64(written)] = token
                position, written = position + length, written + 1
                continue
        code, length = (signed(text[np.uint64(position)]), 1) if by_byte else character_at(text, position)
        symbol = model.symbol_ids[np.uint64(code)]
        if symbol != NONE or not len(model.byte_ids):
            ids[np.uint64(written)] = symbol
            written += 1
        else:
            for byte in text[position : position + length]:
                ids[written] = model.byte_ids[byte]
                written += model.byte_ids[byte] != NONE
        position += length
    return written - start


@inline
def _find_pieces(model: WordModel, space: Workspace, text: np.ndarray, count: int) -> None:
    """Take walks through the trie, a character at a time. A character that is no piece counts as the unknown one."""
    walks, probes, unknown, is_first = space.walks, space.probes, len(model.scores) - 1, True
    while count:
        for number in range(count):
            walk = walks[number]
            code, length = character_at(text, walk.position)
            probes[number, 0], probes[number, 1] = start_look_up(model.pairs, walk.node, code)
            walk.position += length
        count, earlier = 0, count
        for number in range(earlier):
            first, position, end = np.uint64(walks[number].first), walks[number].position, walks[number].end
            piece, node = finish_look_up(model.pairs, probes[number, 0], probes[number, 1])
            pieces = np.uint64(space.firsts[first, 1])
            space.found[pieces, first, 0] = min(piece, unknown)
            space.found[pieces, first, 1] = position - space.firsts[first, 0]
            space.firsts[first, 1] += (piece != NO_RANK) | is_first
            walk = walks[np.uint64(count)]
            walk.first, walk.node, walk.position, walk.end = first, node, position, end
            count += (node != ROOT) & (position < end)
        is_first = False


@inline
def _extend_paths(model: WordModel, space: Workspace, count: int) -> None:
    """Of paths that tie, the one with the longest last piece wins. A path is kept at its last byte."""
    for first in range(count):
        start, score = space.firsts[first, 0], 0.0
        if not space.firsts[first, 2]:
            score = space.paths[np.uint64(start - 1)].score
        for number in range(space.firsts[first, 1]):
            piece, length = space.found[number, first, 0], space.found[number, first, 1]
            path, total = space.paths[np.uint64(start + length - 1)], score + model.scores[np.uint64(piece)]
            better = -signed(total > path.score)
            path.score = max(path.score, total)
            path.piece += piece - path.piece & better
            path.length += length - path.length & better


@inline
def _read_path(model: WordModel, space: Workspace, text: np.ndarray, ids: np.ndarray, start: int, end: int) -> int:
    """Write the ids of a word's best path, and return their number."""
    position = written = end
    while position > start:
        path = space.paths[np.uint64(position - 1)]
        is_unknown = path.piece == len(model.scores) - 1
        if is_unknown and len(model.byte_ids):
            for back in range(1, path.length + 1):
                ids[written - back] = model.byte_ids[text[position - back]]
            written -= path.length
        else:
            written -= 1
            ids[np.uint64(written)] = NONE if is_unknown else path.piece
        position -= path.length
    for place in range(end - written):
        ids[np.uint64(start + place)] = ids[np.uint64(written + place)]
    return end - written


@inline
def _take_best_paths(model: WordModel, space: Workspace, text: np.ndarray, words: Words, count: int) -> None:
    """Viterbi's algorithm, with a walk from each character."""
    word = done = 0  # `done` counts bytes of the word
    while word < count:
        walks = 0
        while word < count and walks < WALKS_IN_TURN:
            start, end = words.starts[word], words.starts[word] + words.sizes[word]
            for position in range(start, end if done == 0 else start):
                space.paths[np.uint64(position)].score = -np.inf
            while start + done < end and walks < WALKS_IN_TURN:
                walk, first = space.walks[np.uint64(walks)], space.firsts[np.uint64(walks)]
                walk.first, walk.node, walk.position, walk.end = walks, ROOT, start + done, end
                first[0], first[1], first[2] = start + done, 0, done == 0
                walks, done = walks + 1, done + character_at(text, start + done)[1]
            if start + done == end:
                word, done = word + 1, 0
        _find_pieces(model, space, text, walks)
        _extend_paths(model, space, walks)
    for word in range(count):
        start = words.starts[word]
        words.sizes[word] = _read_path(model, space, text, words.ids, start, start + words.sizes[word])


@inline
def encode_in_place(model: WordModel, space: Workspace, text: np.ndarray, words: Words, count: int) -> None:
    """Give each word of padded text its ids."""
    if len(model.scores):
        _take_best_paths(model, space, text, words, count)
        return
    for word in range(count):
        if words.sizes[word]:
            words.sizes[word] = _spell(model, text, words.ids, words.starts[word], words.sizes[word])
    merge_words(model.pairs, space, words, count, ALL_MERGES)


@kernel
def _encode_words(model: WordModel, space: Workspace, text: np.ndarray, offsets: np.ndarray, out: Any) -> None:
    (starts, sizes, ids, id_offsets), written = out, 0
    for first in range(0, len(offsets) - 1, WORDS_AT_ONCE):
        count, words = min(WORDS_AT_ONCE, len(offsets) - 1 - first), Words(starts, sizes, ids[written:])
        for word in range(count):
            starts[word] = offsets[first + word] - offsets[first]
            sizes[word] = offsets[first + word + 1] - offsets[first + word]
        encode_in_place(model, space, text[offsets[first] :], words, count)
        for word in range(count):
            for token in words.ids[starts[word] : starts[word] + sizes[word]]:
                ids[np.uint64(written)] = token
                written += 1
            id_offsets[first + word + 1] = written


@kernel
def _find_last_merges(pairs: Pairs, space: Workspace, words: Words, symbols: int, parts: np.ndarray) -> None:
    """Words of so many symbols make all merges but one. Where one more leaves a single token, note its two parts."""
    merge_words(pairs, space, words, len(parts), symbols - 2)
    for word in range(len(parts)):
        left, right = words.ids[words.starts[word]], words.ids[words.starts[word] + 1]
        key, slot = start_look_up(pairs, left, right)
        if words.sizes[word] == 2 and finish_look_up(pairs, key, slot)[0] != NO_RANK:
            parts[word, 0], parts[word, 1] = left, right


def _trie_of(codes: np.ndarray, offsets: np.ndarray) -> Pairs:
    """The trie of the pieces that are not empty, built a level at a time."""
    lengths = np.diff(offsets)
    pieces = np.flatnonzero(lengths)  # those that go deeper
    nodes, last_node = np.full(len(pieces), ROOT), ROOT
    edges, spelled = [np.empty((0, 3), np.int64)], [np.empty(0, np.int64)]
    for depth in range(lengths.max(initial=0)):
        keys, edge_of = np.unique(nodes * CODE_POINTS + codes[offsets[pieces] + depth], return_inverse=True)
        children, ends_here = last_node + 1 + np.arange(len(keys)), lengths[pieces] == depth + 1
        edges.append(np.column_stack([*np.divmod(keys, CODE_POINTS), children]))
        spelled.append(np.full(len(keys), NO_RANK))
        spelled[-1][edge_of[ends_here]] = pieces[ends_here]
        pieces, nodes, last_node = pieces[~ends_here], children[edge_of[~ends_here]], children[-1]
    return merge_table(np.concatenate(edges, dtype=np.int32), np.concatenate(spelled))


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
        is_usable = np.diff(offsets) > 0
        is_usable[np.searchsorted(offsets, np.flatnonzero(spelled == NONE), "right") - 1] = False
        data, ids = padded(spelled.astype(np.uint8)), np.flatnonzero(is_usable)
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
        if np.diff(offsets).max(initial=0) > MAX_TOKEN_BYTES:
            raise InputError(f"a token is longer than the limit of {MAX_TOKEN_BYTES:,} bytes. Leave it out.")
        scores = np.append(np.array(model.scores, float), min(model.scores) - UNKNOWN_PENALTY)
        return WordModel(_trie_of(codes, offsets), nothing, nothing, scores, whole_words.arrays, whole_word_ids)
    if model.ignore_merges:
        whole_words, whole_word_ids = _table_of_tokens(*token_spans(model, marks_spaces, special_ids))
    pairs, symbol_ids = merge_table(checked_merges(model)), symbols_of(model.tokens, model.alphabet, marks_spaces).ids
    return WordModel(pairs, symbol_ids, nothing, np.empty(0), whole_words.arrays, whole_word_ids)


def _last_merges(pairs: Pairs, symbols: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """For each word that the merges make one token of: the two that they join last. It overwrites `symbols`."""
    parts, space = np.full((len(starts), 2), NO_PART, np.int32), workspace_for(len(symbols))
    for size in sorted(set(sizes.tolist()) - {0, 1}):
        words = np.flatnonzero(sizes == size)
        found = parts[words]
        _find_last_merges(pairs, space, Words(starts[words], sizes[words], symbols), size, found)
        parts[words] = found
    return parts


def in_order_of_use(merges: np.ndarray, tokens: int) -> bool:
    """Whether each token is made once, before any merge uses it. The merges of any word then rise in rank."""
    made_at, ranks = np.full(tokens, NONE), np.arange(len(merges))
    made_at[merges[:, 2]] = ranks
    return bool((made_at[merges[:, 2]] == ranks).all() and (made_at[merges[:, :2]] < ranks[:, None]).all())


def with_whole_characters(plain: WordModel, model: BPE, merges: np.ndarray) -> WordModel:
    """The same byte-level model, whose `pairs` hold `merges`. It then needs half as many outside the Latin script."""
    spans, ids = token_spans(model, marks_spaces=False)
    starts, sizes = np.zeros((2, len(model.tokens)), np.int64)
    starts[ids], sizes[ids] = spans.starts, spans.ends - spans.starts
    if NONE in plain.symbol_ids or not sizes[merges].all() or not in_order_of_use(merges, len(model.tokens)):
        return plain
    first, last = spans.text[starts], spans.text[starts + sizes - 1]
    character_size = np.digitize(first, [0xC0, 0xE0, 0xF0]) + 1
    is_start, is_end = sizes < character_size, (first & 0xC0 == 0x80) & (sizes < 4)
    (left, right, made), first_taken = merges.T, np.full((2, 256, 256), NO_RANK, np.int32)
    for side, takes in enumerate([is_start[right], is_end[left]]):
        np.minimum.at(first_taken[side], (last[left[takes]], first[right[takes]]), np.flatnonzero(takes))
    ranks = np.flatnonzero(sizes[made] == character_size[made])
    found = _last_merges(plain.pairs, plain.symbol_ids[spans.text], starts[made[ranks]], sizes[made[ranks]])
    by_code_point = sparse((CODE_POINTS, 2), np.int32)
    for rank in ranks[(found == merges[ranks, :2]).all(axis=1)].tolist():
        spelled = spans.text[starts[made[rank]] :][: sizes[made[rank]]].tobytes()
        if len(character := spelled.decode(errors="ignore")) == 1 and character.encode() == spelled:
            by_code_point[ord(character)] = made[rank], rank
    return plain._replace(characters=WholeCharacters(by_code_point, first_taken))


def encode_words(model: BPE | Unigram, counts: WordCounts) -> EncodedWords:
    """Each word's ids. Added tokens are not looked for."""
    if isinstance(model, Unigram) or model.alphabet == "characters":
        counts.check_utf8()
    ids, offsets = zeroed(int(counts.offsets[-1]), np.int32), np.zeros(len(counts) + 1, np.int64)
    starts, sizes = np.empty((2, WORDS_AT_ONCE), np.int64)
    space = workspace_for(int(np.diff(counts.offsets[::WORDS_AT_ONCE], append=counts.offsets[-1]).max()))
    for_words = word_model(model, counts.pre_tokenizer.marks_spaces)
    _encode_words(for_words, space, counts.data, counts.offsets, (starts, sizes, ids, offsets))
    return EncodedWords(ids[: offsets[-1]], offsets, counts.counts)


def own_parts(model: BPE) -> np.ndarray:
    """By id: the two tokens that are joined last when the merges encode the token's own string.

    They are NO_PART for a symbol, and for a token that no merging reaches.
    """
    codes, offsets = code_points(model.tokens)
    symbol_ids = symbols_of(model.tokens, "characters", marks_spaces=False).ids  # as spelled, whatever the alphabet
    return _last_merges(merge_table(checked_merges(model)), symbol_ids[codes], offsets[:-1], np.diff(offsets))
