"""Write counting/matching/unicode-16.json to stdout, by asking tokenizers 0.23.3 which characters each class matches.

Run it in the peers' environment. It takes about a minute.
"""

import json

from regex._regex_core import PROPERTIES
from tokenizers import Regex, pre_tokenizers

CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Zs Zl Zp Cc Cf Co Cn"
BINARY = "Alphabetic Uppercase Lowercase Ideographic White_Space ASCII Emoji Extended_Pictographic"
CASED = "Changes_When_Casemapped"
EVERYTHING = [code for code in range(0x110000) if not 0xD800 <= code < 0xE000]


def matched(character_class, codes):
    """Ranges in hexadecimal, as in `41-5A AA`."""
    split = pre_tokenizers.Split(Regex(character_class + "+"), "removed", invert=True)
    ranges = []
    for _, (start, end) in split.pre_tokenize_str("".join(map(chr, codes))):
        ranges.append(f"{codes[start]:X}" if end - start == 1 else f"{codes[start]:X}-{codes[end - 1]:X}")
    return " ".join(ranges)


def without_long_gaps(categories):
    """The assigned characters, and the two ends of each stretch between them. They are quicker to ask about."""
    codes = set(EVERYTHING)
    for span in f"{categories['Cn']} {categories['Co']}".split():
        first, _, last = span.partition("-")
        codes.difference_update(range(int(first, 16) + 1, int(last or first, 16)))
    return sorted(codes)


def scripts(codes):
    """The regex library lists their names, of which the longest is the full one. It knows some newer scripts too."""
    names = {}
    for name, number in PROPERTIES["SCRIPT"][1].items():
        names.setdefault(number, []).append(name)
    found = {}
    for spellings in names.values():
        name = max(spellings, key=len).title()
        name = {"Hani": "Han", "Laoo": "Lao", "Mroo": "Mro", "Nkoo": "Nko", "Vaii": "Vai", "Yiii": "Yi"}.get(name, name)
        try:
            found[name] = matched(rf"\p{{{name}}}", codes)
        except Exception:  # the library raises no narrower kind
            continue
    return {name: found[name] for name in sorted(found) if name != "Unknown"}


categories = {name: matched(rf"\p{{{name}}}", EVERYTHING) for name in CATEGORIES.split()}
others = {name: matched(rf"\p{{{name}}}", EVERYTHING) for name in [*BINARY.split(), CASED]}
print(
    json.dumps(
        {"categories": categories, "scripts": scripts(without_long_gaps(categories)), "others": others}, indent=1
    )
)
