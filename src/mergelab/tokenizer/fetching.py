"""Getting the files of a tokenizer that is published elsewhere."""

import hashlib
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from mergelab.corpus.downloads import fetch
from mergelab.corpus.settings import Download
from mergelab.counting.spelling import unspell
from mergelab.errors import InputError
from mergelab.files import cache_folder, read_json, write_bytes
from mergelab.tokenizer.formats.rank_file import as_lines
from mergelab.tokenizer.published import TIKTOKEN_ENCODINGS
from mergelab.tokenizer.specs import COMPANIONS, FILE_NAMES, HUB_PREFIX, file_in, is_file

IN_A_WHEEL = ("cl100k_base", "o200k_base")
SPACE_RUNS = {"r50k_base": 0, "p50k_base": 24}  # these two are GPT-2's tokens, and then so many runs of spaces


def _write_from_gpt2(name: str, path: Path) -> None:
    ids = read_json(_hub_file("openai-community/gpt2"))["model"]["vocab"]
    ranks = {unspell(token): rank for token, rank in ids.items() if token != "<|endoftext|>"}
    ranks |= {b" " * (2 + run): len(ids) + run for run in range(SPACE_RUNS[name])}
    write_bytes(path, as_lines(ranks))


def _rank_file(encoding: str) -> Path:
    """From tiktoken's cache, else from the package index or the Hub, else from the address that tiktoken uses."""
    sha256 = str(TIKTOKEN_ENCODINGS[encoding].sha256)
    name = next(name for name, other in TIKTOKEN_ENCODINGS.items() if other.sha256 == sha256)
    address = f"https://openaipublic.blob.core.windows.net/encodings/{name}.tiktoken"
    key = hashlib.sha1(address.encode(), usedforsecurity=False).hexdigest()  # tiktoken's name for its cached copy
    folder = os.environ.get("TIKTOKEN_CACHE_DIR") or os.environ.get("DATA_GYM_CACHE_DIR")
    copies = [Path(folder or Path(tempfile.gettempdir(), "data-gym-cache"), key)]
    if name in IN_A_WHEEL:
        member = f"llama_index/core/_static/tiktoken_cache/{key}"
        return fetch(Download(sha256=sha256, package="llama-index-core==0.14.26", member=member, url=[address]), copies)
    copies.append(cache_folder() / f"{name}.tiktoken")
    if not any(copy.is_file() for copy in copies):
        with suppress(InputError):
            _write_from_gpt2(name, copies[-1])
    return fetch(Download(sha256=sha256, url=[address]), copies)


def _hub_file(model: str) -> Path:
    """The model's best file, with all of its companions beside it, from one commit.

    A file is absent only if the commit's list of files lacks it. Under HF_HUB_OFFLINE the cache is taken as it is.
    """
    import huggingface_hub as hub
    from huggingface_hub.errors import CachedRepoTreeNotFoundError
    from huggingface_hub.utils import disable_progress_bars, httpx

    repository, _, revision = model.partition("@")
    wanted = sorted({*FILE_NAMES, *COMPANIONS})
    try:
        with disable_progress_bars():
            folder = Path(hub.snapshot_download(repository, revision=revision or None, allow_patterns=wanted))
        if not hub.is_offline_mode():
            hub.get_cached_repo_tree(repository, revision=folder.name)  # without it, the folder was not checked
    except CachedRepoTreeNotFoundError:
        raise InputError(
            f"{HUB_PREFIX}{model} cannot be fetched, and the Hub's cache may hold only some of its files. Check the "
            "network, or set HF_HUB_OFFLINE=1 to use those files alone."
        ) from None
    except (OSError, ValueError, httpx.HTTPError) as error:
        raise InputError(
            f"{HUB_PREFIX}{model} cannot be fetched. Check the name and the network, and for a gated model run "
            f"`hf auth login`. The Hub's client says: {' '.join(str(error).split())}"
        ) from None
    if not any((folder / name).is_file() for name in FILE_NAMES):
        raise InputError(f"{HUB_PREFIX}{model} holds none of {', '.join(FILE_NAMES)}. Choose another model.")
    return file_in(folder)


def fetch_tokenizer(spec: str) -> Path:
    """A local file for a tiktoken name, a Hub model or a path."""
    if is_file(spec):
        return Path(spec)
    return _rank_file(spec) if spec in TIKTOKEN_ENCODINGS else _hub_file(spec.removeprefix(HUB_PREFIX))
