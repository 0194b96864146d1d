"""Extending and pruning in plain, slow Python, on the strings of a tokenizer.json. It shares no code with mergelab."""

import json
from collections import Counter
from itertools import pairwise

import regex
from reference import spell


def as_pair(merge):
    return tuple(merge.split(" ") if isinstance(merge, str) else merge)


class PlainBPE:
    def __init__(self, tokenizer_json):
        definition = json.loads(tokenizer_json)
        model = definition["model"]
        self.added = {token["content"]: token["id"] for token in definition["added_tokens"]}
        self.ids = model["vocab"] | self.added
        self.ranks = {pair: rank for rank, pair in enumerate(map(as_pair, model["merges"]))}
        self.ignore_merges = model.get("ignore_merges")

    def merge(self, word):
        """The word's tokens by the merges alone, and the last merge that was made."""
        tokens, last = list(word), None
        while found := [(self.ranks[pair], at) for at, pair in enumerate(pairwise(tokens)) if pair in self.ranks]:
            at = min(found)[1]
            last = tokens[at], tokens[at + 1]
            tokens[at : at + 2] = ["".join(last)]
        return tokens, last

    def encode(self, word):
        return [word] if self.ignore_merges and word in self.ids else self.merge(word)[0]

    def add_token(self, token):
        self.ids.setdefault(token, max(self.ids.values()) + 1)

    def extend(self, counts, add, may_join=lambda left, right: True):
        """Returns the new merges. Of equally common pairs, the one with the lowest ids is merged."""
        merges, size = [], len(self.ids) + add
        encoded = {word: self.encode(word) for word in counts}
        while len(self.ids) < size:
            weights = Counter()
            for word, tokens in encoded.items():
                for left, right in pairwise(tokens):
                    if left in self.ids and right in self.ids and may_join(left, right):
                        weights[left, right] += counts[word]
            if not weights:
                break
            best = min(weights, key=lambda pair: (-weights[pair], self.ids[pair[0]], self.ids[pair[1]]))
            merges.append(best)
            self.ranks[best] = len(self.ranks)
            self.add_token("".join(best))
            encoded |= {word: self.encode(word) for word in counts if "".join(best) in word}
        return merges

    def prune(self, counts, size):
        """Returns the tokens that are left, in order."""
        uses = Counter()
        for word, count in counts.items():
            for token in self.encode(word):
                uses[token] += count
        parts, unreached = {}, []
        for token in self.ids:
            if len(token) > 1 and token not in self.added and not regex.fullmatch(r"<0x..>", token):
                tokens, last = self.merge(token)
                if tokens == [token] or self.ignore_merges:
                    parts[token] = last if tokens == [token] else ()
                else:
                    unreached.append(token)
        kept = dict(self.ids)
        for token in sorted(unreached, key=self.ids.get, reverse=True)[: len(kept) - size]:
            del kept[token]
        users = Counter(part for pair in parts.values() for part in pair)
        leaves = {token: (uses[token], -self.ids[token]) for token in parts if not users[token]}
        while len(kept) > size:
            token = min(leaves, key=leaves.get)
            del kept[token], leaves[token]
            for part in parts[token]:
                uses[part] += uses[token]
                users[part] -= 1
                if part in parts and not users[part]:
                    leaves[part] = uses[part], -self.ids[part]
        return sorted(kept, key=kept.get)


def byte_words(text, pattern):
    pattern = regex.sub(r"\\x\{(\w+)\}", lambda found: f"\\U{int(found[1], 16):08X}", pattern)
    return Counter(spell(word.encode()) for word in regex.findall(pattern, text))


def sentencepiece_words(text):
    return Counter(regex.findall("▁[^▁]*", "▁" + text.replace(" ", "▁")))


def sentencepiece_may_join(left, right):
    """Letters go with letters and punctuation with punctuation, after at most a space. Digits stay alone."""
    letter, sign = r"[\p{L}\p{M}\u200c\u200d]", r"[^\p{L}\p{M}\u200c\u200d\p{N}\s▁]"
    return bool(regex.fullmatch(rf"(?:▁|{letter}){letter}|(?:▁|{sign}){sign}", left[-1] + right[0]))
