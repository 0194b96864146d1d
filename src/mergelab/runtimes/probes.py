"""The texts on which runtimes are compared: the user's own, awkward text, and text made of the tokenizer's tokens."""

import random
import re
from binascii import a2b_base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import add
from pathlib import Path
from typing import NamedTuple

from mergelab.corpus.blocks import TextStream
from mergelab.tokenizer.encoders import SPECIAL, TEXT
from mergelab.tokenizer.tokenizer import Tokenizer

PROBE_BYTES = 1 << 20  # llama.cpp loads its vocabulary anew for each text, so texts are few and long
MOST_TOKENS = 40_000
SEPARATORS = ("", " ", " ", "\n")
# What patterns, normalisers and regular expression engines disagree on. No character is newer than Unicode 13.
AWKWARD_LINES = (
    "It's what I'd've said; THEY'RE sure we'LL go. 'Tis rock'n'roll, don’t you think?",
    "In 2024 it was 1234567890 or 3.14159, 1,000,000 and 12:30; ½ ² Ⅻ १२३४ ٣٤٥ １２３ x86_64 v1.2.3",
    'def parseHTTPResponse(self, x):\n\tif x**2 >= 10:  # ok\n\t\treturn {"a": [1, 2]};\n\n\n        pass',
    "one\r\ntwo.\r\n\r\n three \n \n/four,\n/five   six\t\tseven    \n   1  2",
    "https://example.org/a/b?c=d&e=%20#f user@example.org <div class='x'></div> ----====!!!??? ...",
    "हिन्दी भाषा में लिखा गया है। मराठी र्\u200dया क्\u200cष \u095c ड\u093c বাংলা ভাষায় ਪੰਜਾਬੀ ગુજરાતી ଓଡ଼ିଆ",
    "தமிழ் மொழி తెలుగు భాషలో ఫ్రాన్స్\u200cలో ಕನ್ನಡ ಭಾಷೆ മലയാളം അവന്\u200d ශ්\u200dරී ලංකා",
    "ภาษาไทยไม่มีช่องว่าง น้ำ ພາສາລາວ ភាសាខ្មែរ မြန်မာစာ བོད་སྐད། አማርኛ",
    "日本語の文章、カタカナとｶﾀｶﾅ。中文没有空格，Ａ１！한국어 문장 \u1112\u1161\u11ab",
    "اللُّغَةُ العَرَبِيَّة می\u200cخواهم עִבְרִית Русский язык, приВет ΕΛΛΗΝΙΚΆ λόγος Հայերեն ქართული",
    "Café cafe\u0301 Tiếng Vie\u0323\u0302t Straße İstanbul ﬁne \u212b \u0301alone",
    "👩\u200d👩\u200d👧 😀😀 🇮🇳 ❤\ufe0f 1\ufe0f\u20e3 👍🏽 𝔘𝔫𝔦 𠀀 €5 ©™ →∑",
    "no\u00a0break\u3000wide\u2009thin\u200bzero\u00adsoft\u2028line\u0085next\ufeffmark\x0cfeed\x1b[0m\x1f \ufffd",
    "a" * 70 + " " * 70 + "9" * 70 + "=" * 70 + "\n" * 10 + "end",
)


class Probe(NamedTuple):
    source: str  # for people to read
    text: str
    ids: Sequence[int] | None = None  # where they are not what the tokenizer encodes the text to


def _from_files(name: str, streams: Iterable[TextStream]) -> Iterator[Probe]:
    """Every document, joined by line ends."""
    gathered = bytearray()
    for block in (block for stream in streams for block in stream()):
        gathered += b"\n" * bool(gathered and not block.continues) + b"\n".join(block.texts())
        if len(gathered) >= PROBE_BYTES:
            yield Probe(name, gathered.decode())
            gathered.clear()
    if gathered:
        yield Probe(name, gathered.decode())


def _made_of(tokens: Sequence[str]) -> str:
    """The tokens in a random order, apart and run together. Of very many, the last are kept, as edits add those."""
    choose, half = random.Random(0), MOST_TOKENS // 2
    kept = [*choose.sample(tokens[:-half], half), *tokens[-half:]] if len(tokens) > MOST_TOKENS else list(tokens)
    choose.shuffle(kept)
    return "".join(map(add, kept, choose.choices(SEPARATORS, k=len(kept)))).strip()


def _only_in_rank_file(tokenizer: Tokenizer, folder: Path) -> list[str]:
    """A rank file of a larger vocabulary agrees with ours on nearly all text but that of its own last tokens."""
    if not (file := folder / "tokenizer.tiktoken").is_file():
        return []
    ours = {surface for surface, _ in tokenizer.surfaces}
    theirs = map(a2b_base64, re.findall(rb"^(?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)?(?= )", file.read_bytes(), re.M))
    return [token.decode(errors="ignore") for token in theirs if token not in ours]


def probes(tokenizer: Tokenizer, folder: Path, files: Mapping[str, Sequence[TextStream]]) -> Iterator[Probe]:
    """`files` has the text of each of the user's inputs, by its name.

    Runtimes find special tokens in text, and mergelab does not. So one probe holds them all, and in the others their
    texts are broken by a space.
    """
    special = [tokenizer.tokens[number] for number in tokenizer.special_ids]
    finder = re.compile("|".join(re.escape(text) for text in special if len(text) > 1) or "(?!)")

    def plain(probe: Probe) -> Probe:
        return probe._replace(text=finder.sub(lambda found: f"{found[0][0]} {found[0][1:]}", probe.text))

    for name, streams in files.items():
        yield from map(plain, _from_files(name, streams))
    yield plain(Probe("awkward text", "".join(f"{line}\n" for line in AWKWARD_LINES)))
    tokens = [surface.decode(errors="ignore") for surface, kind in tokenizer.surfaces if kind == TEXT]
    # Runtimes treat spaces at the ends of a text apart from those in its middle.
    yield plain(Probe("text made of its tokens", f" {_made_of(tokens)}  "))
    if strangers := _only_in_rank_file(tokenizer, folder):
        yield plain(Probe("tokens that only tokenizer.tiktoken has", _made_of(strangers)))
    if markers := tokenizer.ids_of_kind[SPECIAL].tolist():  # without the unknown token, which nobody writes
        yield Probe("its special tokens", "".join(tokenizer.tokens[number] for number in markers), markers)
