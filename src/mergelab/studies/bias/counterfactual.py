"""A counterfactual, its window, and the tokenizer that a model is trained with."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mergelab.errors import InputError
from mergelab.files import write_text
from mergelab.studies.bias.window_spec import WindowSpec
from mergelab.studies.shared.window.counterfactual import in_merge_order, load_imported, prefix
from mergelab.studies.shared.window.tokens import Window, unproducible, window_at
from mergelab.tokenizer.tokenizer import Tokenizer


class CutCounterfactual(NamedTuple):
    window: Window
    tokenizer: Tokenizer  # the model's: the counterfactual's first ids


def cut_counterfactual(file: Path, spec: WindowSpec) -> CutCounterfactual:
    try:
        loaded = load_imported(file, spec.name, "bias.tokenizers")
        whole = replace(loaded, model=in_merge_order(loaded.bpe))
        impossible = unproducible(whole, spec.cutoff, spec.half_width) if spec.is_imported else None
        window = window_at(whole, None, spec.cutoff, spec.half_width, impossible)
    except InputError as error:
        raise InputError(f"bias, with {spec.name}: {error}") from None
    return CutCounterfactual(window, replace(whole, model=prefix(whole.bpe, spec.size)))


def write_model_tokenizer(counterfactual: Path, spec: WindowSpec, tokenizer: Path) -> None:
    """A window that does not fit is refused here, before any model is trained."""
    write_text(tokenizer, cut_counterfactual(counterfactual, spec).tokenizer.to_json())
