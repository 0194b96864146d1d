"""GPT-2's pair of files: vocab.json gives each token its id, and merges.txt has a merge on each line."""

import json
from pathlib import Path

import numpy as np

from mergelab.counting.pre_tokenizer import PreTokenizer
from mergelab.counting.spelling import BYTE_CHARACTERS
from mergelab.errors import InputError
from mergelab.limits import MAX_VOCAB_SIZE
from mergelab.tokenizer.formats.tokenizer_config import with_roles
from mergelab.tokenizer.formats.tokenizer_json_reading import tokens_by_id
from mergelab.tokenizer.models import BPE, NO_PART, merge_array
from mergelab.tokenizer.parts import Json, Origin, TokenizerParts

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
    is_table = isinstance(ids, dict) and ids and "" not in ids and all(type(number) is int for number in ids.values())
    if not is_table or len({number for number in ids.values() if 0 <= number < MAX_VOCAB_SIZE}) < len(ids):
        raise InputError(f"{path} must map each token to an id of its own, from 0 to {MAX_VOCAB_SIZE:,}.")
    return ids


def read_model(folder: Path) -> BPE:
    ids, path = _read_ids(folder / "vocab.json"), folder / "merges.txt"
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


def read_pair(folder: Path, pre_tokenizer: PreTokenizer, config: Json) -> TokenizerParts:
    """The files name no special tokens. Those are the ones in brackets, such as `<s>`, that no merge makes."""
    model = read_model(folder)
    if not set(model.symbols).issubset(BYTE_CHARACTERS) or "e</w>" in model.tokens:
        raise InputError(
            f"{folder / 'vocab.json'} is not in GPT-2's spelling of bytes, and these two files do not say how else "
            "text is cut. Name the model's tokenizer.json."
        )
    unmerged = [model.tokens[number] for number in np.flatnonzero(model.parts[:, 0] == NO_PART)]
    _check_whole(folder, model, unmerged)
    special = [token for token in unmerged if len(token) > 2 and token[0] + token[-1] in ("<>", "[]")]
    origin = Origin("tokenizer.json", model, pre_tokenizer, config=config)
    return TokenizerParts(model, pre_tokenizer, None, with_roles(special, config), origin)


def files_of(tokenizer: TokenizerParts) -> dict[str, bytes]:
    model = tokenizer.model
    if not isinstance(model, BPE) or model.alphabet != "bytes":
        raise InputError(
            "vocab.json and merges.txt hold only byte-level BPE, and this tokenizer is of another kind, as any under "
            "metaspace is. Use save, which writes tokenizer.json."
        )
    merges = "\n".join([MERGES_HEADER, *map(" ".join, model.merge_strings()), ""])
    return {
        "vocab.json": (json.dumps(tokenizer.ids, ensure_ascii=False) + "\n").encode(),
        "merges.txt": merges.encode(),
    }
