"""Which files a tokenizer is saved as: each format that gives the same ids as its tokenizer.json."""

from dataclasses import replace

import numpy as np

from mergelab.counting.spelling import unspell
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer.formats import (
    rank_file,
    sentencepiece_model,
    tokenizer_config,
    tokenizer_json,
    tokenizer_json_updating,
)
from mergelab.tokenizer.models import BPE, NO_PART, Unigram
from mergelab.tokenizer.parts import Json, TokenizerParts
from mergelab.tokenizer.word_encoding import encode_words, own_parts


def _merges_agree_with_ranks(tokenizer: TokenizerParts, model: BPE) -> bool:
    """Whether tiktoken, which joins any two neighbours that spell a token, would merge as the model does.

    That can fail only for a token that its own string does not encode to. Training makes none, but other tools do.
    """
    if tokenizer.origin is None or tokenizer.kind == "tiktoken":
        return True
    without_parts = {model.tokens[number] for number in np.flatnonzero(own_parts(model)[:, 0] == NO_PART)}
    unreached = [token for token in without_parts.difference(tokenizer.added_tokens) if len(token) > 1]
    if not unreached or not model.ignore_merges:
        return not unreached
    # Both take such a token where it is a whole pre-token. Elsewhere only tiktoken would join its two halves.
    words = WordCounts.from_counts(dict.fromkeys(map(unspell, unreached), 1), "gpt2")
    return 2 not in np.diff(encode_words(replace(model, ignore_merges=False), words).offsets)


def _has_rank_file(tokenizer: TokenizerParts) -> bool:
    model, pattern = tokenizer.model, tokenizer.pre_tokenizer and tokenizer.pre_tokenizer.pattern
    if not isinstance(model, BPE) or model.alphabet != "bytes" or not pattern or not rank_file.is_read_alike(pattern):
        return False
    if len(tokenizer.added_tokens) > len(tokenizer.special_tokens) or not rank_file.can_hold(tokenizer, model):
        return False
    return _merges_agree_with_ranks(tokenizer, model)


def definition_of(tokenizer: TokenizerParts) -> Json:
    """What tokenizer.json holds, if that file can give the tokenizer's ids."""
    pattern = tokenizer.pre_tokenizer and tokenizer.pre_tokenizer.pattern
    if tokenizer.kind == "tiktoken" and pattern and not rank_file.is_read_alike(pattern):
        raise InputError(
            f"tokenizer.json cannot hold the pattern {pattern}, which tokenizers and tiktoken may read differently. "
            "Write it without ^, $, \\b, \\w and counted possessive repeats, or name a design."
        )
    return tokenizer_json_updating.definition_of(tokenizer)


def files_of(tokenizer: TokenizerParts) -> dict[str, bytes]:
    """The contents of a tokenizer's folder, by file name."""
    definition = definition_of(tokenizer)
    files = {"tokenizer.json": tokenizer_json.as_text(definition).encode()}
    settings = dict(tokenizer.origin.config) if tokenizer.origin else {}
    settings.pop(rank_file.CONFIG_KEY, None)
    if _has_rank_file(tokenizer):
        files["tokenizer.tiktoken"] = rank_file.as_lines(rank_file.ranks_of(tokenizer))
        settings[rank_file.CONFIG_KEY] = rank_file.settings_of(tokenizer)
    if isinstance(tokenizer.model, Unigram) and tokenizer_json.works_as_sentencepiece(definition):
        files["tokenizer.model"] = sentencepiece_model.from_unigram(tokenizer, tokenizer.model)
    files["tokenizer_config.json"] = tokenizer_config.config_text(tokenizer.special_tokens, **settings).encode()
    return files
