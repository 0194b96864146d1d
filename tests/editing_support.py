"""What the tests of extending and pruning share."""

import base64
import json

import tiktoken
import tokenizers
from editing_reference import PlainBPE, byte_words, sentencepiece_may_join, sentencepiece_words
from sentencepiece import SentencePieceProcessor
from support import peer

from mergelab.corpus.blocks import block_of


def streams_of(*texts):
    return [lambda: iter([block_of([text.encode() for text in texts])])]


def words_for(tokenizer, text):
    if tokenizer.kind == "sentencepiece":
        return sentencepiece_words(text)
    return byte_words(text, tokenizer.pre_tokenizer.pattern)


def check_extension(base, edited, text, add):
    """The new tokens and merges are the reference's, and all old ones stay."""
    extended, plain = edited.tokenizer, PlainBPE(base.to_json())
    words = words_for(extended, text)
    if base.kind == "sentencepiece":
        characters = {c for word in words for c in word if c not in plain.ids and not c.isspace()}
        lacking = sorted(characters, key=lambda c: (-text.count(c), c))[:add]
        for character in lacking:
            plain.add_token(character)
        merges = plain.extend(words, add - len(lacking), sentencepiece_may_join)
    else:
        merges = plain.extend(words, add)
    assert extended.merge_strings() == base.merge_strings() + merges
    assert extended.tokens[: len(base)] == base.tokens
    assert extended.ids == plain.ids
    assert all(plain.merge(token)[0] == [token] for token in extended.tokens[len(base) :])
    assert len(edited.old_ids) == len(extended)
    for number in range(len(base), len(extended)):
        assert (
            b"".join(base.surfaces[old].surface for old in edited.old_ids[number]) == extended.surfaces[number].surface
        )


def check_pruning(base, edited, text, size):
    """The kept tokens are the reference's, with all of their merges."""
    pruned = edited.tokenizer
    assert pruned.tokens == PlainBPE(base.to_json()).prune(words_for(base, text), size)
    kept = set(pruned.tokens)
    assert pruned.merge_strings() == [pair for pair in base.merge_strings() if kept >= {*pair, "".join(pair)}]
    assert [base.tokens[old] for (old,) in edited.old_ids] == pruned.tokens


def _third_format(folder, lines):
    if (folder / "tokenizer.model").exists():
        return SentencePieceProcessor(model_file=str(folder / "tokenizer.model")).encode(lines)
    pattern = json.loads((folder / "tokenizer_config.json").read_text())["tiktoken"]["pat_str"]
    rows = map(bytes.split, (folder / "tokenizer.tiktoken").read_bytes().splitlines())
    ranks = {base64.b64decode(token): int(rank) for token, rank in rows}
    return list(map(tiktoken.Encoding("", pat_str=pattern, mergeable_ranks=ranks, special_tokens={}).encode, lines))


def check_libraries_agree(folders, lines):
    """tokenizers 0.23 and 1.x, transformers, and tiktoken or sentencepiece give the same ids, and the text back."""
    answers = peer("spm_formats.py", {"folders": list(map(str, folders)), "lines": lines})
    for folder, answer in zip(folders, answers, strict=True):
        expected = _third_format(folder, lines)
        current = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
        ours = [encoding.ids for encoding in current.encode_batch(lines, add_special_tokens=False)]
        for library, ids in {**answer["ids"], "tokenizers 1": ours}.items():
            assert [line for line, a, b in zip(lines, ids, expected, strict=True) if a != b] == [], (folder, library)
        assert answer["texts"] == {"tokenizers 0.23": lines, "transformers": lines}
