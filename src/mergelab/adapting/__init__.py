"""Giving a published model another tokenizer. Start at `adapting.py`. Only this layer uses PyTorch and transformers."""

from importlib.util import find_spec

from mergelab.errors import InputError


def require_libraries() -> None:
    """Call this before importing a module of this layer, other than `options` and `results`."""
    if missing := [name for name in ("torch", "transformers") if not find_spec(name)]:
        raise InputError(
            f"adapting a model needs {' and '.join(missing)}. Install the extra with: pip install 'mergelab[models]'"
        )
