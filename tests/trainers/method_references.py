"""Slow, plain versions of `fewest`, `unigram` and `superword`, written from docs/trainers.md."""

import math
import re
from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
from reference import apply_merge, spell

from mergelab.trainers import fewest as fewest_settings
from mergelab.trainers import unigram as unigram_settings

REQUIRED = set(" <unk>x0123456789ABCDEF")
RESERVED = re.compile("<0x[0-9a-fA-F+][0-9a-fA-F]>|<unk>")


def in_order(pieces):
    return sorted(pieces, key=lambda piece: (len(piece), piece))


def best(values, how_many):
    """The keys with the highest values. Ties go to the shorter, and then to the lower code points."""
    return set(sorted(in_order(values), key=lambda piece: -values[piece])[: max(how_many, 0)])


class Candidates:
    """What the two lattice methods share."""

    def __init__(self, counts, options, per_piece):
        self.words = [
            (word[start : start + 64], count) for word, count in counts.items() for start in range(0, len(word), 64)
        ]
        self.rarest = min(counts.values(), default=1)
        self.counts = Counter()
        for word, count in self.words:
            for start in range(len(word)):
                for end in range(start + 1, min(start + 32, len(word)) + 1):
                    self.counts[word[start:end]] += count
        characters = {piece: count for piece, count in self.counts.items() if len(piece) == 1}
        self.characters = (best(characters, options.limit_alphabet or 10**9) | REQUIRED) & set(characters) - {"\0"}
        places = options.vocab_size - 257 - len(options.special_tokens)
        self.size = places - len(REQUIRED - self.characters)
        longer = {
            piece: count
            for piece, count in self.counts.items()
            if len(piece) > 1 and count >= options.min_frequency and set(piece) <= self.characters
        }
        self.eligible = {
            piece
            for piece in best(longer, per_piece * places)
            if not RESERVED.fullmatch(piece) and piece not in options.special_tokens.texts
        }
        always_followed = {piece[:-1] for piece in self.eligible if self.counts[piece] == self.counts[piece[:-1]]}
        if len(self.eligible - always_followed) >= places:
            self.eligible -= always_followed

    def character_saving(self, character):
        return self.counts[character] * max(len(character.encode()) - 1, 1.0)

    def shrunk(self, kept, size, values):
        staying = kept & (REQUIRED | {character for piece in kept if len(piece) > 1 for character in piece})
        return staying | best({piece: values[piece] for piece in kept - staying}, size - len(staying))


def edges_of(word, pieces):
    """Every start and end of a piece in the word. Any single character is an edge."""
    ends = range(len(word) + 1)
    return {(start, end) for start in ends for end in ends if end - start == 1 or word[start:end] in pieces}


def shortest_path(length, edges):
    """The edges of the shortest path. Of equal paths, the one with the longest first edge, and so on."""
    paths = {length: []}
    for start in reversed(range(length)):
        choices = [[(start, end), *paths[end]] for end in range(length, start, -1) if (start, end) in edges]
        paths[start] = min(choices, key=len)
    return paths[0]


def savings(words, unseen, pieces, others=()):
    """By piece: the tokens that it saves or would save, the occurrences that save any, and its uses."""
    saved, decisive, uses = Counter(), Counter(), Counter()

    def credit(piece, tokens, weight):
        saved[piece] += weight * tokens
        decisive[piece] += weight * (tokens > 0)

    for word, count in words:
        whole = {(0, len(word))} if len(word) > 1 else set()
        edges = edges_of(word, pieces) - whole
        path = shortest_path(len(word), edges)
        is_piece = bool(whole) and word in pieces
        weight = unseen if is_piece else count + unseen
        if is_piece:
            credit(word, len(path) - 1, count)
            uses[word] += count
        for start, end in path:
            uses[word[start:end]] += weight
            if end - start > 1:
                credit(word[start:end], len(shortest_path(len(word), edges - {(start, end)})) - len(path), weight)
        for start, end in edges_of(word, others):
            if end - start > 1:
                tokens = len(path) - len(shortest_path(len(word), edges | {(start, end)}))
                credit(word[start:end], tokens, count if (start, end) in whole else weight)
    return saved, decisive, uses


def fewest(counts, options):
    """Each piece's score, but for the required characters that the text lacks."""
    settings, unit = fewest_settings, 16
    candidates = Candidates(counts, options, settings.CANDIDATES_PER_PIECE)
    words = [(word, round(count / candidates.rarest * unit)) for word, count in candidates.words]
    unseen, size = round(settings.UNSEEN * unit), candidates.size

    def values(kept, others=frozenset()):
        saved, decisive, uses = savings(words, unseen, kept, others)
        by_piece = {
            piece: saved[piece]
            * max(1 - settings.DISCOUNT * unit / max(decisive[piece], 1), settings.LEAST_UNDISCOUNTED)
            + settings.VALUE_OF_USE * uses[piece]
            for piece in kept | others
        }
        return by_piece | {c: candidates.character_saving(c) / candidates.rarest * unit for c in candidates.characters}

    kept = candidates.characters | best({piece: candidates.counts[piece] for piece in candidates.eligible}, size)
    for share in settings.EXCHANGED:
        others = candidates.eligible - kept
        gains = values(kept, others)
        kept |= candidates.characters | best({piece: gains[piece] for piece in others}, int(share * size) + 1)
        step = (len(kept) - size) // settings.DROPPING_STEPS + 1
        while len(kept) > size:
            kept = candidates.shrunk(kept, max(len(kept) - step, size), values(kept))
    uses = savings(words, unseen, kept)[2]
    for character in set(uses) - kept - candidates.characters:
        uses[""] += uses.pop(character)
    halvings = {piece: math.floor(math.log2(max(uses.values()) / max(uses[piece], 1))) for piece in kept}
    return {piece: -128 - min(halvings[piece], 15) / 128 for piece in kept}


def expected_counts(words, probabilities):
    """A character that has no probability has that of the empty string."""

    @cache
    def total(text):
        firsts = (text[:end] for end in range(2, len(text) + 1) if text[:end] in probabilities)
        rest = sum(probabilities[first] * total(text[len(first) :]) for first in firsts)
        return probabilities.get(text[0], probabilities[""]) * total(text[1:]) + rest if text else 1.0

    expected = dict.fromkeys(probabilities, 0.0)
    for word, count in words:
        for start, end in edges_of(word, set(probabilities) - {""}):
            piece = word[start:end] if word[start:end] in probabilities else ""
            expected[piece] += count * total(word[:start]) * probabilities[piece] * total(word[end:]) / total(word)
    return expected


def best_split(piece, scores):
    ahead = {len(piece): 0.0}
    for start in reversed(range(len(piece))):
        firsts = (piece[start:end] for end in range(start + 1, len(piece) + 1))
        ahead[start] = max(scores[f] + ahead[start + len(f)] for f in firsts if f in scores and f != piece)
    return ahead[0]


def unigram(counts, options):
    """Each piece's score, but for the required characters that the text lacks."""
    settings = unigram_settings
    candidates = Candidates(counts, options, settings.CANDIDATES_PER_PIECE)
    least = settings.LEAST_COUNT * candidates.rarest

    def em_step(weights, kept):
        weights = {piece: weights[piece] for piece in kept | candidates.characters | {""}}
        whole = sum(weights.values())
        expected = expected_counts(candidates.words, {piece: weight / whole for piece, weight in weights.items()})
        weights = {piece: max(count, least) for piece, count in expected.items()}
        whole = sum(weights.values())
        return weights, {piece: math.log(weight / whole) for piece, weight in weights.items()}

    kept = candidates.characters | candidates.eligible
    weights = {piece: candidates.counts[piece] for piece in kept} | {"": least}
    while len(kept) > candidates.size:
        weights, scores = em_step(weights, kept)
        token_cost = -sum(weights[piece] * scores[piece] for piece in weights) / sum(weights.values())
        losses = {c: candidates.character_saving(c) * token_cost for c in candidates.characters}
        losses |= {p: weights[p] * (scores[p] - best_split(p, scores)) for p in kept if len(p) > 1}
        size = max(int(settings.SURVIVING * len(kept)), candidates.size)
        kept = candidates.shrunk(kept, size, {piece: np.float32(loss) for piece, loss in losses.items()})
    for _ in range(settings.LAST_STEPS):
        weights, scores = em_step(weights, kept)
    return {piece: round(scores[piece] * 64) / 64 for piece in kept}


def superword(word_counts, clause_counts, options):
    """The merges over bytes, and the tokens that the clauses then take. Every pair is counted afresh at every step."""
    ids = {symbol: number for number, symbol in enumerate(sorted(spell(range(256))))}
    raw = {spell([byte]): bytes([byte]) for byte in range(256)}
    special = {text.encode() for text in options.special_tokens.texts}
    merges = []

    def go_on(counts, vocab_size, max_words):
        texts = [(list(spell(text)), count) for text, count in counts.items()]
        for merge in merges:
            texts = [(apply_merge(tokens, *merge), count) for tokens, count in texts]
        while len(ids) + len(special) < vocab_size:
            weights = Counter()
            for tokens, count in texts:
                for left, right in pairwise(tokens):
                    if raw[left] + raw[right] not in special and len((raw[left] + raw[right]).split()) <= max_words:
                        weights[left, right] += count
            if max(weights.values(), default=0) < options.min_frequency:
                break
            left, right = min(weights, key=lambda pair: (-weights[pair], ids[pair[0]], ids[pair[1]]))
            merges.append((left, right))
            ids[left + right], raw[left + right] = len(ids), raw[left] + raw[right]
            texts = [(apply_merge(tokens, left, right), count) for tokens, count in texts]
        return sum(len(tokens) * count for tokens, count in texts)

    go_on(word_counts, round(options.transition * options.vocab_size), math.inf)
    return merges, go_on(clause_counts, options.vocab_size, options.max_words)
