"""Reading vocabularies back: our own tokenizer.json, and anyone's vocab.json and merges.txt."""

import json
from itertools import zip_longest
from pathlib import Path

import numpy as np

from mergelab.corpus.text import read_lines, read_text
from mergelab.errors import InputError
from mergelab.files import PathLike, read_json
from mergelab.tokenizer.vocabulary import Vocabulary, fallback_tokens


def read_trained(path: PathLike, design: str) -> Vocabulary:
    """The vocabulary in a tokenizer.json that `Vocabulary.save` wrote."""
    model = read_json(path)["model"]
    ids = model["vocab"]
    merges = np.array([(ids[left], ids[right]) for left, right in model["merges"]], np.int32).reshape(-1, 2)
    return Vocabulary(design, list(ids)[: len(ids) - len(merges) - len(fallback_tokens(design))], merges)


def _read_ids(path: Path) -> dict[str, int]:
    try:
        ids = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    is_table = isinstance(ids, dict) and "" not in ids and all(type(number) is int for number in ids.values())
    if not is_table or sorted(ids.values()) != list(range(len(ids))):
        raise InputError(f"{path} must map each token to its id, with ids that run from 0 without a gap or a repeat.")
    return ids


def read_vocabulary(folder: PathLike) -> Vocabulary:
    """The `gpt2` vocabulary in a folder. Its ids must follow its merges, so that a cutoff gives a prefix of them."""
    ids, path = _read_ids(Path(folder, "vocab.json")), Path(folder, "merges.txt")
    parts = [(-1, -1)] * len(ids)
    first, latest = len(ids), -1
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip() or (number == 1 and line.startswith("#version:")):
            continue
        try:
            left, right = line.split()
            made, pair = ids[left + right], (ids[left], ids[right])
        except ValueError:
            raise InputError(f"{path}, line {number}: {line[:60]!r} is not two tokens and a space between.") from None
        except KeyError as error:
            raise InputError(f"{path}, line {number}: {error} is not in vocab.json. Use a matching pair.") from None
        if made <= max(latest, *pair):
            raise InputError(
                f"{path}, line {number}: this merge makes id {made}, which is not above the ids before it. "
                "A cutoff needs a vocabulary whose ids follow the order of its merges."
            )
        parts[made], first, latest = pair, min(first, made), made
    tokens = sorted(ids, key=ids.__getitem__)
    unmerged = {number: tokens[number] for number in range(first, len(ids)) if parts[number][0] < 0}
    if late := [token for token in unmerged.values() if len(token) == 1]:
        raise InputError(f"{path.with_name('vocab.json')}: the symbol {late[0]!r} must come before all merged tokens.")
    return Vocabulary("gpt2", tokens[:first], np.array(parts[first:], np.int32).reshape(-1, 2), unmerged=unmerged)


def check_model(folder: Path, model: Vocabulary) -> None:
    """Refuse a user's model tokenizer that is not `model`. It may end in tokens that no merge makes."""
    theirs = read_vocabulary(folder)
    pairs = zip_longest(theirs.merge_strings(), model.merge_strings())
    differing = next((number for number, (their, our) in enumerate(pairs, 1) if their != our), None)
    if differing or theirs.tokens[: len(model)] != model.tokens:
        raise InputError(
            f"{folder} ({len(theirs):,} tokens) is not the first {len(model):,} ids of its counterfactual: "
            f"{f'merge {differing:,} differs' if differing else 'the ids differ'}. Check window.cutoff and the folders."
        )
