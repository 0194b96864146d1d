"""Published rank files, which are known by their checksums, and what their makers' code adds to each.

Settings import this module, so it must stay light.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from mergelab.counting.patterns import GPT2, LLAMA3, O200K, QWEN


class Encoding(NamedTuple):
    """All that a rank file leaves out."""

    pattern: str
    special_ids: Mapping[str, int] = {}
    sha256: str | None = None
    faster_pattern: str | None = None  # the same cuts with possessive repeats, which tokenizers reads in another way
    normalization: str | None = None
    tokenizer_class: str | None = None  # that transformers gives its models, whatever their folders say


def _markers(first_id: int, names: Iterable[str]) -> dict[str, int]:
    return {f"<|{name}|>": number for number, name in enumerate(names, first_id)}


def _harmony_markers() -> dict[str, int]:
    names = {199998: "startoftext", 199999: "endoftext", 200002: "return", 200003: "constrain", 200005: "channel"}
    names |= {200006: "start", 200007: "end", 200008: "message", 200012: "call", 200018: "endofprompt"}
    return _markers(199998, (names.get(number, f"reserved_{number}") for number in range(199998, 201088)))


def _llama3_markers() -> dict[str, int]:
    reserved = [f"reserved_special_token_{number}" for number in range(246)]
    chat = ["finetune_right_pad_id", "step_id", "start_header_id", "end_header_id", "eom_id", "eot_id"]
    return _markers(
        128000, ["begin_of_text", "end_of_text", *reserved[:2], *chat, "python_tag", "image", *reserved[2:]]
    )


FILL_IN = ["fim_prefix", "fim_middle", "fim_suffix"]
R50K = Encoding(
    GPT2,
    {"<|endoftext|>": 50256},
    "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930",
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
)
P50K = R50K._replace(sha256="94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069")
O200K_BASE = Encoding(
    O200K,
    {"<|endoftext|>": 199999, "<|endofprompt|>": 200018},
    "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d",
)

# Where encodings share a file, the first is the one that the file alone stands for.
TIKTOKEN_ENCODINGS = {
    "r50k_base": R50K,
    "gpt2": R50K,
    "p50k_base": P50K,
    "p50k_edit": P50K._replace(special_ids={**P50K.special_ids, **_markers(50281, FILL_IN)}),
    "cl100k_base": Encoding(
        LLAMA3.replace(r"|\s*[\r\n]+", r"|\s+(?![\s\S])|\s*[\r\n]+"),  # whitespace at the very end stays whole
        {**_markers(100257, ["endoftext", *FILL_IN]), "<|endofprompt|>": 100276},
        "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7",
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
        r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    ),
    "o200k_base": O200K_BASE,
    "o200k_harmony": O200K_BASE._replace(special_ids=_harmony_markers()),
}
LLAMA3_ENCODING = Encoding(
    LLAMA3, _llama3_markers(), "82e9d31979e92ab929cd544440f129d9ecd797b69e327f80f17e1c50d5551b55"
)
QWEN_ENCODING = Encoding(
    QWEN,
    _markers(151643, ["endoftext", "im_start", "im_end", *(f"extra_{number}" for number in range(205))]),
    "b2b1b8dfb5cc5f024bafc373121c6aba3f66f9a5a0269e243470a1de16a33186",
    normalization="NFC",
    tokenizer_class="Qwen2Tokenizer",
)


def published_encoding(sha256: str, name: str = "") -> Encoding | None:
    """The encoding whose file has this checksum. `name` chooses among those that share a file."""
    encodings = [TIKTOKEN_ENCODINGS.get(name), *TIKTOKEN_ENCODINGS.values(), LLAMA3_ENCODING, QWEN_ENCODING]
    return next((encoding for encoding in encodings if encoding and encoding.sha256 == sha256), None)
