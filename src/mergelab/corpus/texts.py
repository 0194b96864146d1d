"""The texts of files named on a command line, by language."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

from mergelab.corpus.joined import JoinedText
from mergelab.corpus.patterns import Match, find_files, language_code
from mergelab.corpus.sources import UNKNOWN_LANGUAGE, Reading, read_source
from mergelab.corpus.text import COMPRESSIONS, joinable


def _labels(paths: Sequence[Path]) -> list[str]:
    """The shortest of the files' stems, names and paths that tell them apart."""
    stems = [(path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).stem for path in paths]
    for labels in (stems, [path.name for path in paths]):
        if len(set(codes := [language_code(label) for label in labels])) == len(paths):
            return codes
    return list(map(str, paths))


def _joined(topics: dict[str, list[bytes]]) -> JoinedText:
    texts = [b"".join(pieces) for pieces in topics.values()]  # each document has a newline in front
    starts = list(accumulate(map(len, texts), initial=0))
    starts[-1] -= 1
    texts[0] = texts[0][1:]
    return JoinedText(b"".join(texts), list(topics), starts)


def read_texts(patterns: Sequence[str], source: Reading) -> dict[str, JoinedText]:
    """Text whose language nothing gives goes by the name of its file."""
    found = (
        [Match(pattern, "", None, None)] if Path(pattern).is_file() else find_files(pattern) for pattern in patterns
    )
    matches = list({match.path: match for group in found for match in group}.values())
    texts: defaultdict[str, defaultdict[str, list[bytes]]] = defaultdict(lambda: defaultdict(list))
    files_read: Counter[str] = Counter()
    for match, label in zip(matches, _labels([Path(match.path) for match in matches]), strict=True):
        # Unnamed topics are numbered within their language, so that those of parallel files correspond.
        files_read[group := match.lang or label] += 1
        for lang, topic, text, continues in read_source(
            source, [match._replace(name=str(files_read[group]))], Counter()
        ):
            texts[label if lang == UNKNOWN_LANGUAGE else str(lang)][str(topic)].append(joinable(text, continues))
    return {lang: _joined(topics) for lang, topics in texts.items()}
