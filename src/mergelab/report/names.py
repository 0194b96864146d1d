"""Languages and public tokenizers, as a reader knows them."""

import re
from functools import cache

MAKERS = {
    "gpt2": "GPT-2",
    "r50k_base": "GPT-3",
    "p50k_base": "Codex",
    "cl100k_base": "GPT-4",
    "o200k_base": "GPT-4o",
}


@cache
def language_name(code: str) -> str:
    """Such as "Hindi (hi)", also for hin_Deva. A label that is no language code stays as it is."""
    from babel import Locale
    from babel.core import get_global

    language, *rest = re.split("[_-]", code.lower())
    if code == "und" or len(language) > 3 or any(len(part) > 4 for part in rest):
        return "all text" if code == "und" else code
    names = Locale("en").languages
    name = names.get(language) or names.get(get_global("language_aliases").get(language))
    return f"{name} ({code})" if name else code


def credit(spec: str) -> str | None:
    """A sentence on where a public tokenizer or a user's file comes from."""
    if spec in MAKERS:
        return f"OpenAI's tokenizer for {MAKERS[spec]}, from tiktoken."
    if spec.startswith("hf:"):
        return f"The tokenizer of {spec.removeprefix('hf:')}, from the Hugging Face Hub."
    return "A tokenizer from your own file." if "/" in spec else None
