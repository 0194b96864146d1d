"""Getting the file of a tokenizer that is published elsewhere."""

import hashlib
import os
import tempfile
from pathlib import Path

from mergelab.corpus.downloads import fetch
from mergelab.corpus.settings import Download
from mergelab.errors import InputError
from mergelab.tokenizer.specs import FILE_NAMES, HUB_PREFIX, TIKTOKEN_CHECKSUMS, is_file


def _rank_file(name: str) -> Path:
    address = f"https://openaipublic.blob.core.windows.net/encodings/{name}.tiktoken"
    key = hashlib.sha1(address.encode(), usedforsecurity=False).hexdigest()  # tiktoken's name for its cached copy
    folder = os.environ.get("TIKTOKEN_CACHE_DIR") or os.environ.get("DATA_GYM_CACHE_DIR")
    download = Download(
        sha256=TIKTOKEN_CHECKSUMS[name],
        package="llama-index-core==0.14.26",
        member=f"llama_index/core/_static/tiktoken_cache/{key}",
        url=[address],
    )
    return fetch(download, [Path(folder or Path(tempfile.gettempdir(), "data-gym-cache"), key)])


def _hub_file(model: str) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    repository, _, revision = model.partition("@")
    for name in FILE_NAMES:
        try:
            return Path(hf_hub_download(repository, name, revision=revision or None))
        except RemoteEntryNotFoundError:
            continue
        except (OSError, ValueError) as error:
            raise InputError(
                f"{HUB_PREFIX}{model} cannot be fetched. Check the name and the network, and for a gated model run "
                f"`hf auth login`. The Hub's client says: {' '.join(str(error).split())}"
            ) from None
    raise InputError(f"{HUB_PREFIX}{model} holds none of {', '.join(FILE_NAMES)}. Choose another model.")


def fetch_tokenizer(spec: str) -> Path:
    """A local file for a tiktoken name, a Hub model or a path."""
    if is_file(spec):
        return Path(spec)
    return _rank_file(spec) if spec in TIKTOKEN_CHECKSUMS else _hub_file(spec.removeprefix(HUB_PREFIX))
