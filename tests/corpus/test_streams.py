"""The files that a command names, as streams and by language."""

import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.corpus import reading
from mergelab.corpus.blocks import whole_documents
from mergelab.corpus.options import Reading
from mergelab.corpus.readers import text
from mergelab.corpus.reading import streams_by_language, text_streams
from mergelab.corpus.store.by_language import read_texts
from mergelab.errors import InputError
from mergelab.settings import Languages, Settings


@pytest.fixture(autouse=True)
def in_small_pieces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(reading, "SMALLEST_STREAM_BYTES", 11)
    monkeypatch.setattr(text, "BLOCK_BYTES", 2)
    monkeypatch.setattr(text, "WINDOW_BYTES", 3)


def write(files):
    for name, contents in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)


def documents(streams):
    """Read on several threads, and check that each block is valid on its own."""
    with ThreadPoolExecutor(2) as pool:
        blocks = [block for own in pool.map(lambda stream: list(stream()), streams) for block in own]
    assert all(piece.decode() for block in blocks for piece in block.texts())
    return [document.decode() for document in whole_documents([lambda: iter(blocks)])]


def unix(contents):
    return contents.replace("\r\n", "\n").replace("\r", "\n")


@given(st.text("a \n\rक𝒜", max_size=60), st.sampled_from(["", "\ufeff"]))
@settings(max_examples=80)
def test_ranges_of_a_text_file_add_up_to_the_file(contents, mark):
    write({"a.txt": mark + contents + "x"})
    assert documents(text_streams("a.txt", Reading())) == [unix(contents) + "x"]
    lines = [line for line in unix(contents + "x").split("\n") if line.strip()]
    assert documents(text_streams("a.txt", Reading(documents="lines"))) == lines


@given(st.lists(st.none() | st.text("a \n\rक", max_size=8), min_size=3, max_size=12))
@settings(max_examples=30)
def test_ranges_and_row_groups_of_a_table_add_up_to_the_table(texts):
    texts = ["first of them all", *texts]
    write({"a.jsonl": "\r\n".join(json.dumps({"text": cell}) for cell in texts)})
    pq.write_table(pa.table({"text": texts}), "a.parquet", row_group_size=2)
    for name in ("a.jsonl", "a.parquet"):
        streams = text_streams(name, Reading())
        assert len(streams) > 1
        assert documents(streams) == [cell for cell in texts if cell and cell.strip()]


@pytest.mark.parametrize("options", [{}, {"documents": "lines"}, {"format": "jsonl"}])
def test_an_error_in_a_later_range_names_its_line_in_the_file(options):
    write({"a.txt": b'{"text": "a"}\r\n' * 40 + b'{"text": "\xff"}\r\n'})
    with pytest.raises(InputError, match=r"a.txt, line 41: this is not UTF-8"):
        documents(text_streams("a.txt", Reading(**options)))


def test_a_folder_or_a_pattern_stands_for_its_visible_files_and_passes_over_empty_ones():
    write({"d/b.py": "b", "d/sub/c.py": "c", "d/a.py": "a", "d/__init__.py": "", "d/.git/x": "x", "{odd}[1]": "odd"})
    for inputs in ("d", Path("d"), "d/**/*.py", ["d/{lang}.py", "d/sub/"]):
        assert documents(text_streams(inputs, Reading())) == ["a", "b", "c"]
    Path("d/sub/loop").symlink_to("..")
    assert documents(text_streams("d", Reading())) == ["a", "b", "c"]
    assert documents(text_streams("{odd}[1]", Reading())) == ["odd"]


@pytest.mark.parametrize("inputs", [[], None, [None], 3, "", "missing.txt"])
def test_what_names_no_file_is_refused(inputs):
    with pytest.raises(InputError):
        text_streams(inputs, Reading())


def test_standard_input_can_be_kept_to_be_read_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(b"some words to read")))
    streams = text_streams("-", Reading(), rereadable=True)
    assert documents(streams) == documents(streams) == ["some words to read"]


@pytest.mark.parametrize(
    ("inputs", "options", "wanted"),
    [
        (["t/en.txt", "t/hin_Deva.txt"], {}, {"en": ["e"], "hin_Deva": ["h"]}),
        ("t", {}, {"en": ["e"], "hin_Deva": ["h"]}),
        ("t/{lang}.txt", {}, {"en": ["e"], "hin_Deva": ["h"]}),
        ("t", {"lang": "mul"}, {"mul": ["e", "h"]}),
        ("news", {}, {"news": ["1", "2"]}),
        ("news/{topic}.txt", {}, {"und": ["1", "2"]}),
        (["rows.csv", "t/hin_Deva.txt"], {}, {"HIN_deva": ["a", "c", "h"], "en": ["b"]}),
    ],
)
def test_where_a_language_comes_from(inputs, options, wanted):
    write({"t/en.txt": "e", "t/hin_Deva.txt": "h", "news/first.txt": "1", "news/second.txt": "2"})
    write({"rows.csv": "lang,text\nHIN_deva,a\nEN,b\nhin_deva,c\n"})
    streams = streams_by_language(inputs, Reading(**options))
    assert {lang: documents(own) for lang, own in streams.items()} == wanted
    texts = read_texts(inputs, Reading(**options))
    assert {lang: sorted(joined.data[:].decode().split("\n")) for lang, joined in texts.items()} == wanted


def test_many_languages_in_one_table_come_apart(monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    write({"a.csv": "lang,text\n" + "".join(f"l{number % 100},{number}\n" for number in range(300))})
    found = {lang: documents(own) for lang, own in streams_by_language("a.csv", Reading()).items()}
    assert found == {f"l{number}": [str(number + step) for step in (0, 100, 200)] for number in range(100)}


def test_too_many_files_as_languages_names_the_remedy():
    write({f"m/{number}.txt": "a" for number in range(501)})
    with pytest.raises(InputError, match=r"501 languages.*--lang"):
        read_texts("m/*.txt", Reading(interface="cli"))
    (joined,) = read_texts("m/{topic}.txt", Reading()).values()
    assert len(joined.topics) == 501


def test_the_lines_of_parallel_files_get_the_same_topics():
    write({"en.txt": "a\nb\n", "hi.txt": "c\nd\n"})
    english, hindi = read_texts(["en.txt", "hi.txt"], Reading(documents="lines")).values()
    assert english.topics == hindi.topics == ["1:1", "1:2"]


def test_a_code_matches_in_any_case_and_is_shown_as_written(prepare):
    corpus = prepare({"hin_Deva.txt": "a", "eng_Latn.txt": "b"}, path="{lang}.txt")
    assert corpus.present_languages() == ["eng_Latn", "hin_Deva"]
    assert [document.lang for document in corpus.select(languages=["HIN_deva"]).documents()] == ["HIN_deva"]
    assert prepare({}, path="{lang}.txt", languages={"hin_deva": "hi_IN"}).present_languages() == ["hi_IN"]

    class TwoKeys(Settings):
        first: Languages
        second: Languages

    keys = TwoKeys.model_validate({"first": ["hin_Deva"], "second": ["hin_deva", "EN"]}, context={"data": ""})
    assert (keys.first, keys.second) == (["hin_Deva"], ["hin_Deva", "en"])
