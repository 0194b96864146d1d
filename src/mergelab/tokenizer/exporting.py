"""Which files a tokenizer is saved as: each format that gives the same ids as its tokenizer.json."""

from dataclasses import replace

import numpy as np

from mergelab.counting.spelling import unspell
from mergelab.counting.word_counts import WordCounts
from mergelab.errors import InputError
from mergelab.tokenizer.formats import rank_file, sentencepiece_model, tokenizer_config, tokenizer_json, vocab_merges
from mergelab.tokenizer.models import BPE, NO_PART, Unigram
from mergelab.tokenizer.parts import Json, TokenizerParts
from mergelab.tokenizer.specs import SENTENCEPIECE_NAMES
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
    return tokenizer_json.definition_of(tokenizer)


def _other_formats(tokenizer: TokenizerParts, definition: Json) -> dict[str, bytes]:
    """The files in which a loaded tokenizer's folder held its vocabulary again. Each has its steps built in."""
    origin, old = tokenizer.origin, tokenizer.folder.files
    if origin is None or not tokenizer.has_own_steps:
        return {}
    files: dict[str, bytes | None] = {**vocab_merges.rewritten(old, definition["model"])}
    is_unchanged = tokenizer.tokens == origin.model.tokens
    for name in old.keys() & SENTENCEPIECE_NAMES:
        files[name] = old[name] if is_unchanged else sentencepiece_model.updated_companion(old[name], tokenizer, origin)
    if "tekken.json" in old and tokenizer_json.is_byte_level(definition):
        files["tekken.json"] = rank_file.updated_tekken(old["tekken.json"], tokenizer)
    return {name: contents for name, contents in files.items() if contents}


def files_of(tokenizer: TokenizerParts) -> dict[str, bytes]:
    """The contents of a tokenizer's folder, by their paths in it."""
    origin, folder = tokenizer.origin, tokenizer.folder
    files, settings = tokenizer_config.carried_files(tokenizer), tokenizer_config.settings_of(tokenizer)
    if origin and origin.serialized:
        from mergelab.tokenizer.sentencepiece_export import model_files

        return files | model_files(sentencepiece_model.updated(tokenizer, origin), folder._replace(config=settings))
    definition = tokenizer_json.with_every_id(tokenizer, definition_of(tokenizer))
    files |= {"tokenizer.json": tokenizer_json.as_text(definition).encode(), **_other_formats(tokenizer, definition)}
    settings.pop(rank_file.CONFIG_KEY, None)
    if _has_rank_file(tokenizer):
        files["tokenizer.tiktoken"] = rank_file.as_lines(rank_file.ranks_of(tokenizer))
        settings[rank_file.CONFIG_KEY] = rank_file.settings_of(tokenizer)
    if isinstance(tokenizer.model, Unigram) and tokenizer_json.works_as_sentencepiece(definition):
        files["tokenizer.model"] = sentencepiece_model.from_unigram(tokenizer, tokenizer.model)
    config = tokenizer_config.config_text(tokenizer.special_tokens, settings, folder.is_described)
    return files | {"tokenizer_config.json": config.encode()}
