"""Vocabularies without their steps. In GPT-2's pair of files, vocab.json gives each token its id, and merges.txt has a
merge on each line. BERT's vocab.txt has a token on each line.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.spelling import BYTE_CHARACTERS
from mergelab.errors import InputError
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.formats.tokenizer_json import AddedToken, assembled, built_by_class, read_definition
from mergelab.tokenizer.formats.transformers_classes import as_generic, text_of, with_class
from mergelab.tokenizer.models import BPE, NO_PART, WordPiece, merge_array, tokens_by_id
from mergelab.tokenizer.parts import Folder, Json, TokenizerParts

MERGES_HEADER = "#version: 0.2"
FEW_TOKENS = 8


def _text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise InputError(f"{path} is missing. Put vocab.json and merges.txt in one folder.") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 ({error}). Save it as UTF-8.") from None


def _read_ids(path: Path) -> dict[str, int]:
    try:
        ids = json.loads(_text_of(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. Check that it is whole.") from None
    is_table = isinstance(ids, dict) and ids and all(type(number) is int for number in ids.values())
    if not is_table or len({number for number in ids.values() if 0 <= number < MAX_VOCAB_SIZE}) < len(ids):
        raise InputError(f"{path} must map each token to an id of its own, from 0 to {MAX_VOCAB_SIZE:,}.")
    return ids


def _read_merges(path: Path, ids: Mapping[str, int]) -> BPE:
    merges = []
    for number, line in enumerate(_text_of(path).split("\n"), 1):
        if not line.strip() or (number == 1 and line.startswith("#version:")):
            continue
        try:
            left, right = line.split()
            merges.append((ids[left], ids[right], ids[left + right]))
        except ValueError:
            raise InputError(f"{path}, line {number}: {line[:60]!r} is not two tokens and a space between.") from None
        except KeyError as error:
            raise InputError(f"{path}, line {number}: {error} is not in vocab.json. Use a matching pair.") from None
    return BPE(tokens_by_id(ids), "bytes", merge_array(merges))


def _check_whole(folder: Path, model: BPE, unmerged: list[str]) -> None:
    """A few tokens may have no merge, such as padding. Many that two others spell show that merges are missing."""
    known = set(model.tokens)
    lost = [token for token in unmerged if any({token[:cut], token[cut:]} <= known for cut in range(1, len(token)))]
    if len(lost) > max(FEW_TOKENS, len(known) // 100):
        raise InputError(
            f"{folder / 'merges.txt'} has no merge for {len(lost):,} tokens of vocab.json, such as {lost[0]!r}. "
            "Check that it is whole, and that the two files belong together."
        )


def read_pair(path: Path, pre_tokenizer: PreTokenizer | None, folder: Folder) -> TokenizerParts:
    """The files in the folder `path`, under GPT-2's pattern unless the folder's class or `pre_tokenizer` gives another.

    Where no class says which tokens are special, those are the ones in brackets, such as `<s>`, that no merge makes.
    """
    ids = _read_ids(path / "vocab.json")
    model = _read_merges(path / "merges.txt", ids)
    if not set(model.symbols).issubset(BYTE_CHARACTERS) or "e</w>" in model.tokens:
        raise InputError(
            f"{path / 'vocab.json'} is not in GPT-2's spelling of bytes, and these two files do not say how else "
            "text is cut. Name the model's tokenizer.json."
        )
    unmerged = [model.tokens[number] for number in np.flatnonzero(model.parts[:, 0] == NO_PART)]
    _check_whole(path, model, unmerged)
    entry = {**model.entry(), "vocab": ids}
    if folder.config.get("add_prefix_space") and not folder.loading_class:
        folder = with_class(folder._replace(config={**folder.config, "tokenizer_class": "GPT2Tokenizer"}), True)
    if not pre_tokenizer and (parts := built_by_class(entry, folder)):
        return parts
    in_brackets = [token for token in unmerged if len(token) > 2 and token[0] + token[-1] in ("<>", "[]")]
    added = [AddedToken(ids[token], token) for token in in_brackets]
    steps = model.steps(None, pre_tokenizer or PreTokenizer.named("gpt2"))
    if [token.id for token in added] == list(range(len(ids) - len(added), len(ids))):  # as a trained one is saved
        entry = {**model.entry(left_out=len(added))}
    return read_definition(assembled(entry, steps, added), as_generic(folder))


def read_word_pieces(file: Path, folder: Folder) -> TokenizerParts:
    model = WordPiece(
        _text_of(file).removesuffix("\n").split("\n"), unknown=str(text_of(folder.config.get("unk_token")))
    )
    if parts := built_by_class(model.entry(), folder):
        return parts
    raise InputError(
        f"{file} does not say how text is cut, and no file beside it names BertTokenizer or a model that uses it. "
        "Name the model's tokenizer.json, or put its config.json and tokenizer_config.json there."
    )


def rewritten(old: Mapping[str, bytes], model: Json) -> dict[str, bytes]:
    """Those of these files that are among the `old` ones, for the `model` of a tokenizer.json."""
    vocab = model["vocab"]
    if "merges" in model and {"vocab.json", "merges.txt"} <= old.keys():
        return _pair(vocab, [merge if isinstance(merge, str) else " ".join(merge) for merge in model["merges"]])
    if "max_input_chars_per_word" in model and "vocab.txt" in old:
        return {"vocab.txt": "\n".join([*tokens_by_id(vocab), ""]).encode()}
    return {}


def _pair(ids: Mapping[str, int], merges: Iterable[str]) -> dict[str, bytes]:
    return {
        "vocab.json": (json.dumps(ids, ensure_ascii=False) + "\n").encode(),
        "merges.txt": "\n".join([MERGES_HEADER, *merges, ""]).encode(),
    }


def files_of(tokenizer: TokenizerParts) -> dict[str, bytes]:
    model = tokenizer.model
    if not isinstance(model, BPE) or model.alphabet != "bytes":
        raise InputError(
            "vocab.json and merges.txt hold only byte-level BPE, and this tokenizer is of another kind, as any under "
            "metaspace is. Use save, which writes tokenizer.json."
        )
    return _pair(tokenizer.ids, map(" ".join, model.merge_strings()))
