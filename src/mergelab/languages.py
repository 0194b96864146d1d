"""Language codes, which match in any case and are shown as written."""

from collections.abc import Iterable

UNKNOWN_LANGUAGE = "und"


def language_code(written: str) -> str:
    """`hin_Deva` stays as it is. A code in capitals alone, such as `EN`, is put in lower case."""
    code = written.strip()
    return code.lower() if code.isupper() else code


def spelled_as(code: str, known: Iterable[str]) -> str:
    """The one of the `known` codes that is `code` in any case, or else `code` itself."""
    return next((other for other in known if other.lower() == code.strip().lower()), language_code(code))
