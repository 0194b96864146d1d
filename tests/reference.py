"""Slow, plain versions of the kernels, written from the definitions in docs/methods.md. Read these first."""

import re
from collections import Counter
from itertools import accumulate, pairwise

import regex

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
MARKS = GPT2.replace(r" ?\p{L}+", r" ?[\p{L}]+").replace(r"\p{L}", "\\p{L}\\p{M}\u200c\u200d")
UNIT = regex.compile(r"[\p{L}\p{M}\p{N}]+|[^\s\p{L}\p{M}\p{N}]")
VISIBLE = [*range(ord("!"), ord("~") + 1), *range(ord("¡"), ord("¬") + 1), *range(ord("®"), ord("ÿ") + 1)]
SPELLING = {byte: chr(byte) for byte in VISIBLE}
SPELLING |= {byte: chr(256 + i) for i, byte in enumerate(sorted(set(range(256)) - set(VISIBLE)))}


def spell(raw):
    return "".join(SPELLING[byte] for byte in raw)


def pretokens(text, design):
    """As the library spells them."""
    if design == "metaspace":
        text = text.replace(" ", "▁")
        return re.findall("▁[^▁]*", text if text.startswith("▁") or not text else "▁" + text)
    return [spell(piece.encode()) for piece in regex.findall(GPT2 if design == "gpt2" else MARKS, text)]


def count(texts, design):
    return Counter(piece for text in texts for piece in pretokens(text, design))


def spelled_counts(dictionary):
    """One of our dictionaries in the form that `count` gives."""
    as_text = (lambda raw: raw.decode().replace(" ", "▁")) if dictionary.pre_tokenizer.marks_spaces else spell
    return {as_text(raw): number for raw, number in dictionary.to_counts().items()}


def apply_merge(tokens, left, right):
    merged = []
    for token in tokens:
        if merged and merged[-1] == left and token == right:
            merged[-1] = left + right
        else:
            merged.append(token)
    return merged


def encode(word, merges):
    tokens = list(word)
    for left, right in merges:
        tokens = apply_merge(tokens, left, right)
    return tokens


def occurrence_weights(tokens, boundaries, alignment, inverted):
    """The weight of each adjacent pair of a word, in 65536ths. `boundaries` is None without a segmentation."""
    n = len(tokens) - 1
    if boundaries is None:
        return [65536] * n
    edges = [0, *accumulate(map(len, tokens))]
    clashes = [any(edges[i] < boundary < edges[i + 2] for boundary in boundaries) != inverted for i in range(n)]
    a, k = alignment, sum(clashes)
    return [(65536 * (100 * n - a * c * n + a * (k - c)) + 50 * n) // (100 * n) for c in clashes]


def alphabet(counts, design, limit=None):
    if design != "metaspace":
        return sorted(SPELLING.values())
    totals = Counter()
    for word, number in counts.items():
        for character in word:
            totals[character] += number
    return sorted(sorted(totals, key=lambda character: (-totals[character], character))[:limit])


def best_pair(words, counts, ids, least, boundaries=None, alignment=0, inverted=False):
    weights = Counter()
    for word, tokens in words.items():
        each = occurrence_weights(tokens, (boundaries or {}).get(word), alignment, inverted)
        for pair, weight in zip(pairwise(tokens), each, strict=True):
            if pair[0] in ids and pair[1] in ids and not re.fullmatch("<0x[0-9a-fA-F+][0-9a-fA-F]>", "".join(pair)):
                weights[pair] += weight * counts[word]
    best = min(weights, key=lambda pair: (-weights[pair], ids[pair[0]], ids[pair[1]]), default=None)
    return best if best and weights[best] >= 65536 * least else None


def train(counts, design, vocab_size, min_frequency=1, limit_alphabet=None, **aligned):
    """The merges, with every pair counted afresh at every step."""
    ids = {symbol: number for number, symbol in enumerate(alphabet(counts, design, limit_alphabet))}
    words = {word: list(word) for word in counts}
    merges = []
    while len(ids) + 256 * (design == "metaspace") < vocab_size:
        if not (best := best_pair(words, counts, ids, min_frequency, **aligned)):
            break
        merges.append(best)
        ids["".join(best)] = len(ids)
        words = {word: apply_merge(tokens, *best) for word, tokens in words.items()}
    return merges


def train_parity(training, judging, units, vocab_size):
    """Byte-level parity-aware BPE, from each language's training and judging counts."""
    ids = {symbol: number for number, symbol in enumerate(sorted(SPELLING.values()))}
    merges = []
    while len(ids) < vocab_size:
        costs = [
            sum(len(encode(w, merges)) * n for w, n in text.items()) / u for text, u in zip(judging, units, strict=True)
        ]
        neediest = sorted(range(len(costs)), key=lambda lang: -costs[lang])
        wishes = (best_pair({w: encode(w, merges) for w in training[i]}, training[i], ids, 1) for i in neediest)
        if not (best := next(filter(None, wishes), None)):
            break
        merges.append(best)
        ids["".join(best)] = len(ids)
    return merges
