"""From a model's folder to a GGUF file that llama.cpp runs with our ids.

llama.cpp's converter recognises a tokenizer by the ids of a test text. So it refuses a new vocabulary, and takes an
extended one for its base. Here the vocabulary is always written by `gguf_vocabulary.py`. The weights are written by
`gguf_weights.py`, or else by that converter, which this module runs when it is run as a program.
"""

import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from mergelab.errors import InputError
from mergelab.files import PathLike, atomic, read_json
from mergelab.runtimes.checking import (
    LLAMA_TOKENIZE,
    OVERRULES,
    Subject,
    compare,
    difference_lines,
    failure_of,
    own_and_overruled,
    run_quietly,
)
from mergelab.runtimes.probes import Probe, probes
from mergelab.runtimes.support import LLAMA_CPP, llama_cpp_limit
from mergelab.tokenizer.tokenizer import Tokenizer

REMEDY = "Extend with --keep-pattern, or train with --method bpe and --design qwen35"


class GgufFile(NamedTuple):
    path: Path
    is_checked: bool  # whether llama.cpp is installed, and so has loaded the file and given our ids
    notes: list[str]  # what its user must know


def _read_config(folder: Path) -> dict[str, Any]:
    file = folder / "config.json"
    if not file.is_file():
        raise InputError(f"there is no {file}. Name the folder of a model, such as one that mergelab adapt wrote.")
    try:
        config = dict(read_json(file))
        return config | {"vocab_size": int(config.get("text_config", config)["vocab_size"])}
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{file} is no model's config with a vocab_size ({error}). Check that it is whole.") from None


def _as_llama_cpp_expects(probe: Probe, tokenizer: Tokenizer) -> Probe:
    """The text without what a known limit warns of: in the tokenizer's normal form, and with no space in front."""
    if probe.ids is not None:
        return probe
    return probe._replace(text=tokenizer.decode(tokenizer.encode(probe.text)).lstrip(" ▁"))


def _check(tokenizer: Tokenizer, folder: Path, file: Path) -> bool:
    """Refuse the file if llama.cpp gives other ids with it. False if llama.cpp is not installed."""
    texts = probes(tokenizer, folder, {})
    if limit := llama_cpp_limit(tokenizer):
        texts = (_as_llama_cpp_expects(probe, tokenizer) for probe in texts)
    outcome = compare(Subject(tokenizer, folder, file), texts, [LLAMA_CPP])[0][LLAMA_CPP]
    if outcome.difference:
        known = f" It {limit.reason}." if limit else ""
        opening = f"the installed llama.cpp gives other ids for the tokenizer of {folder}, so nothing was written."
        raise InputError("\n  ".join([opening + known, *difference_lines(outcome.difference)]))
    if outcome.verdict == "refuses":
        raise InputError(f"the installed llama.cpp cannot load {folder} as GGUF. It {outcome.reason}. Try a newer one.")
    return outcome.verdict == "same"


def _run_converter(converter: Path, folder: Path, file: Path) -> None:
    script = converter / "convert_hf_to_gguf.py" if converter.is_dir() else converter
    if not script.is_file():
        raise InputError(f"there is no {script}. Give the convert_hf_to_gguf.py in a copy of llama.cpp's source.")
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError("llama.cpp's converter needs PyTorch and transformers: pip install 'mergelab[models]'")
    process = run_quietly([sys.executable, "-m", __name__, script.resolve(), folder, file])
    if process.returncode or not file.is_file():
        raise InputError(f"{script} cannot convert {folder}. It {failure_of(process)}")


def to_gguf(model: PathLike, out: PathLike, *, converter: PathLike | None = None) -> GgufFile:
    """Write the model in the folder `model` as the GGUF file `out`, or refuse if llama.cpp would give other ids.

    `converter` is llama.cpp's convert_hf_to_gguf.py, for the kinds of model that mergelab does not convert itself.
    """
    folder, out = Path(model), Path(out)
    if out.suffix != ".gguf" or out.is_dir():
        raise InputError(f"{out} is not the name of a GGUF file. Give one that ends in .gguf.")
    config, (tokenizer, beside_model) = _read_config(folder), own_and_overruled(folder)
    limit = llama_cpp_limit(tokenizer)
    if limit and limit.is_obstacle:
        raise InputError(f"llama.cpp cannot run the tokenizer of {folder}, because it {limit.reason}. {REMEDY}.")
    if len(tokenizer) > config["vocab_size"]:
        raise InputError(
            f"the tokenizer of {folder} has {len(tokenizer):,} ids, and its model {config['vocab_size']:,}. "
            "Fit the model to it with mergelab adapt."
        )
    if not find_spec("gguf"):
        raise InputError("writing GGUF files needs the package gguf: pip install 'mergelab[gguf]'")
    from mergelab.runtimes.gguf_vocabulary import add_vocabulary
    from mergelab.runtimes.gguf_weights import write_model

    with atomic(out) as partial:
        if converter:
            _run_converter(Path(converter), folder, partial)
        else:
            write_model(
                folder, config, partial, lambda writer: add_vocabulary(writer, tokenizer, folder, config["vocab_size"])
            )
        is_checked = _check(tokenizer, folder, partial)
    notes = [f"llama.cpp {limit.reason}."] if limit else []
    if tokenizer.eos_id is None and config.get("eos_token_id") is None:
        notes.append("The model has no end token, so llama.cpp takes an ordinary one for it: run with --ignore-eos.")
    if beside_model:
        notes.append(f"If the model was trained through AutoTokenizer, it learned other ids: that {OVERRULES}.")
    if not is_checked:
        notes.append(f"Its ids were not checked, because {LLAMA_TOKENIZE} is not on the PATH. See mergelab check.")
    return GgufFile(out, is_checked, notes)


def _convert_with_our_vocabulary(script: str, folder: str, file: str) -> None:
    """Run llama.cpp's converter. Each of its models writes a file in `write`, and its vocabulary in `set_vocab`."""
    sys.path.insert(0, str(Path(script).parent))
    converter = runpy.run_path(script)  # first, because it chooses the copy of gguf that goes with it
    from mergelab.runtimes.gguf_vocabulary import add_vocabulary

    config, write = _read_config(Path(folder)), converter["ModelBase"].write

    def write_with_our_vocabulary(model: Any) -> None:
        model.set_vocab = lambda: None
        add_vocabulary(model.gguf_writer, own_and_overruled(Path(folder))[0], Path(folder), config["vocab_size"])
        if "type_vocab_size" in config:  # of BERT and its like, which set_vocab would have written
            model.gguf_writer.add_token_type_count(config["type_vocab_size"])
        write(model)

    converter["ModelBase"].write = write_with_our_vocabulary
    sys.argv = [script, folder, "--outfile", file]
    converter["main"]()


if __name__ == "__main__":
    _convert_with_our_vocabulary(*sys.argv[1:])
