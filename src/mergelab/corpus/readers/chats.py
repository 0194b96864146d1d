"""A table's cell as text. A chat is its messages' reasoning, words and tool calls, each on a new line.

The keys are those of the OpenAI, Anthropic, Gemini and ShareGPT formats. What is under any other key is counted as
passed over: it may be an image, or a note about the speaker.
"""

import json
from collections import Counter
from decimal import Decimal
from functools import lru_cache
from typing import Any

CHAT_COLUMNS = ("messages", "conversations", "conversation", "contents")
# In the order in which they are read. Each holds a string, or further parts.
TEXT_KEYS = (
    *("reasoning_content", "reasoning", "thinking", "summary"),
    *("content", "value", "text", "parts", "refusal", "code"),
    *("tool_calls", "tool_use", "function", "function_call", "functionCall", "function_response", "functionResponse"),
)
DATA_KEYS = ("arguments", "args", "input", "response", "output")  # of a tool's call or result, which has a `name`
LABEL_KEYS = {
    "role",
    "from",
    "type",
    "content_type",
    "name",
    "id",
    "tool_call_id",
    "tool_use_id",
    "call_id",
    "signature",
}
KNOWN_KEYS = {*TEXT_KEYS, *DATA_KEYS, *LABEL_KEYS}
MESSAGE_KEYS = {*TEXT_KEYS, "role", "from", "type"}  # a message, or a part of one, has one of these


class Number(str):
    """A JSON number, as it is written."""


SCALARS = (int, float, Number)  # which hold no text


def _as_json(value: Any) -> str:
    """Null fields are left out, as parquet gives each row the fields of all."""
    if isinstance(value, dict):
        pairs = (f"{_as_json(key)}: {_as_json(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False, default=str)


@lru_cache(1 << 10)
def _sorted_keys(*keys: str) -> tuple[list[str], list[str], list[str]]:
    """Those that hold text, those that hold a tool's data, and those that are unknown. Few sets of keys occur."""
    unknown = [key for key in keys if key not in KNOWN_KEYS]
    return [key for key in TEXT_KEYS if key in keys], [key for key in DATA_KEYS if key in keys], unknown


def _add_part(part: dict[str, Any], texts: list[str], passed_over: Counter[str]) -> None:
    text_keys, data_keys, unknown_keys = _sorted_keys(*part)
    count = len(texts)
    data = [part[key] for key in data_keys if part[key] is not None] if data_keys else None
    if data:
        _add_texts(part.get("name"), texts, passed_over)
    for key in text_keys:
        if isinstance(value := part[key], str):
            texts.append(value)
        elif key == "content" and isinstance(value, dict) and MESSAGE_KEYS.isdisjoint(value):  # a tool's result
            texts.append(_as_json(value))
        else:
            _add_texts(value, texts, passed_over)
    if data:
        texts += (value if isinstance(value, str) else _as_json(value) for value in data)
    has_unread = False
    for key in unknown_keys:
        if part[key] and not isinstance(part[key], SCALARS):
            passed_over[f"'{key:.40}' in a chat"] += 1
            has_unread = True
    if len(texts) == count and not has_unread and part.get("type") not in (None, "text"):  # as in {"type": "image"}
        passed_over[f"'{part['type']!s:.40}' in a chat"] += 1


def _add_texts(value: Any, texts: list[str], passed_over: Counter[str]) -> None:
    if isinstance(value, str):
        texts.append(value)
    elif isinstance(value, list):
        for item in value:
            _add_texts(item, texts, passed_over)
    elif isinstance(value, dict):
        _add_part(value, texts, passed_over)
    elif isinstance(value, bytes):
        texts.append(value.decode(errors="surrogateescape"))
    elif value is not None:
        texts.append(_as_json(value))


def cell_text(value: Any, passed_over: Counter[str]) -> str | None:
    """A cell as text, or None if it is neither text nor a chat."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int | Decimal):
        return str(value).lower()
    if not isinstance(value, list):
        return None
    texts: list[str] = []
    for message in value:
        if not isinstance(message, dict) or MESSAGE_KEYS.isdisjoint(message):
            return None
        try:
            _add_part(message, texts, passed_over)
        except RecursionError:
            return None
    return "\n".join(filter(None, texts))
