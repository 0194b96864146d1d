"""A table's cell as text. A chat is its messages' reasoning, words and tool calls, each on a new line.

The keys are those of the OpenAI, Anthropic, Gemini and ShareGPT formats. What is under any other key is counted as
passed over: it may be an image, or a note about the speaker.
"""

import json
from collections import Counter
from decimal import Decimal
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
PLAIN_MESSAGES = {("role", "content"): "content", ("content", "role"): "content", ("from", "value"): "value"}


class Number(str):
    """A JSON number, as it is written."""


def _as_json(value: Any) -> str:
    """Null fields are left out, as parquet gives each row the fields of all."""
    if isinstance(value, dict):
        pairs = (f"{_as_json(key)}: {_as_json(item)}" for key, item in value.items() if item is not None)
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    return value if isinstance(value, Number) else json.dumps(value, ensure_ascii=False, default=str)


def _add_part(part: dict[str, Any], texts: list[str], passed_over: Counter[str]) -> None:
    given = {key: value for key, value in part.items() if value not in (None, "", [], {})}
    is_tool = any(part.get(key) is not None for key in DATA_KEYS)
    if is_tool and "name" in given:
        _add_texts(given["name"], texts, passed_over)
    for key in TEXT_KEYS:
        if key in given:
            is_data = key == "content" and isinstance(given[key], dict) and MESSAGE_KEYS.isdisjoint(given[key])
            _add_texts(_as_json(given[key]) if is_data else given[key], texts, passed_over)
    if is_tool:
        values = (given[key] for key in DATA_KEYS if key in given)
        texts += (value if isinstance(value, str) else _as_json(value) for value in values)
    unread = [
        key for key, value in given.items() if key not in KNOWN_KEYS and not isinstance(value, int | float | Number)
    ]
    if not unread and given.keys() == {"type"} and "text" not in str(given["type"]):
        unread = [str(given["type"])]  # as in {"type": "image"}, whose image is in another column
    for key in unread:
        passed_over[f"'{key:.40}' in a chat"] += 1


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
        if not isinstance(message, dict):
            return None
        if (key := PLAIN_MESSAGES.get(tuple(message))) and isinstance(message[key], str):  # most are, so spare the walk
            texts.append(message[key])
        elif MESSAGE_KEYS.isdisjoint(message):
            return None
        else:
            _add_part(message, texts, passed_over)
    return "\n".join(filter(None, texts))
