"""Every format, compression and archive gives the same documents through each way in, or is refused with the cause."""

import bz2
import gzip
import io
import json
import lzma
import sys
from contextlib import suppress
from types import SimpleNamespace

import pyarrow as pa
import pytest
from corpus.packing import arrow, jsonl, parquet, tar, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.corpus.blocks import whole_documents
from mergelab.corpus.options import Reading
from mergelab.corpus.readers import json_tables
from mergelab.corpus.readers.opening import zstd
from mergelab.corpus.reading import text_streams
from mergelab.errors import InputError
from mergelab.files import read_json

TEXTS = ["one two", 'say "hi"\nहिन्दी', "3"]
RECORDS = [{"text": text} for text in TEXTS]
CHATS = [{"messages": [{"role": "user", "content": line} for line in text.split("\n")]} for text in TEXTS]
NESTED = [{"translation": {"de": "x", "en": text}} for text in TEXTS]


def long_window(data):
    """As `zstd --long=31` writes a pipe: the frame asks for a window of 2 GiB."""
    return b"\x28\xb5\x2f\xfd\x00" + bytes([21 << 3]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


JSONL = jsonl(RECORDS)
MEMBERS = {"a/1.txt": TEXTS[0].encode(), "a/2.jsonl.gz": gzip.compress(jsonl(RECORDS[1:2])), "a/empty.txt": b""}
MEMBERS |= {"a/._1.txt": b"\xff", "__MACOSX/x": b"\xff", "b.parquet": parquet(RECORDS[2:])}
FILES = {
    "a.jsonl.xz": lzma.compress(JSONL),
    "a.jsonl.zstd": zstd.compress(JSONL[:9]) + zstd.compress(JSONL[9:]),
    "long.jsonl.zst": long_window(JSONL),
    "a.jsonl.bz2": bz2.compress(JSONL[:9]) + bz2.compress(b"") + bz2.compress(JSONL[9:]),
    "a.jsonl.gz": gzip.compress(JSONL[:9]) + gzip.compress(JSONL[9:]),
    "hi.jsonl-00000-of-00002": JSONL,
    "hi.csv-00000-of-00002.gz": gzip.compress('text\none two\n"say ""hi""\nहिन्दी"\n3\n'.encode()),
    "no suffix": gzip.compress(JSONL),
    "array.json": json.dumps(RECORDS, indent=2).encode(),
    "strings.json": json.dumps(TEXTS).encode(),
    "spread.json": "".join(json.dumps(record, indent=2) for record in RECORDS).encode(),
    "number.jsonl": jsonl([*RECORDS[:2], {"text": 3}]),
    "chat.jsonl": jsonl(CHATS),
    "chat.parquet": parquet(CHATS),
    "a.parquet.gz": gzip.compress(parquet(RECORDS)),
    "file.arrow": arrow(RECORDS),
    "stream.arrow": arrow(RECORDS, pa.ipc.new_stream),
    "a.tar": tar(MEMBERS),
    "a.tgz": gzip.compress(tar(MEMBERS)),
    "a.tar.zst": zstd.compress(tar(MEMBERS)),
    "a.zip": zipped(MEMBERS),
    "nested.tar": tar({"inner.zip": zipped(MEMBERS)}),
}


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Write a file, or give it as standard input, and read it as a command does."""
    monkeypatch.chdir(tmp_path)

    def read(name, contents, interface="cli", **options):
        if name == "-":
            monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(contents)))
        else:
            (tmp_path / name).write_bytes(contents)
        streams = text_streams(name, Reading.from_keywords(options, interface))
        return [document.decode() for document in whole_documents(streams)]

    return read


@pytest.mark.parametrize("name", FILES)
def test_a_command_and_the_pipeline_read_the_same_documents(read, prepare, name):
    assert read(name, FILES[name]) == TEXTS
    assert [document.text for document in prepare({name: FILES[name]}).documents()] == TEXTS


@pytest.mark.parametrize("name", sorted(FILES.keys() - {"strings.json"}))
def test_standard_input_is_read_as_what_it_is(read, name):
    assert read("-", FILES[name], text_column="text") == TEXTS


def test_the_format_can_be_given(read):
    assert read("-", JSONL, format="text") == [JSONL.decode()]
    assert read("-", b'text\tx\n"a\t1\n', format="tsv") == ['"a']
    assert read("a.txt", JSONL) == [JSONL.decode()]
    assert read("a.txt", JSONL, text_column="text") == TEXTS


@pytest.mark.parametrize(
    ("name", "write"), [("a.jsonl", jsonl), ("a.json", lambda rows: json.dumps(rows).encode()), ("a.pq", parquet)]
)
def test_a_dot_reaches_into_a_nested_field(read, name, write):
    assert read(name, write(NESTED), text_column="translation.en") == TEXTS
    with pytest.raises(InputError, match=r"no column 'text'.*translation.de, translation.en.*--text-column"):
        read(name, write(NESTED))
    with pytest.raises(InputError, match=r"'translation' holds fields such as translation.de"):
        read(name, write(NESTED), text_column="translation")


@pytest.mark.parametrize(("name", "write"), [("a.jsonl", jsonl), ("a.parquet", parquet), ("a.arrow", arrow)])
def test_columns_that_are_not_used_may_hold_anything(read, prepare, name, write):
    contents = write([record | {"lang": None, "topic": ["a"], "meta": {"a": [1]}} for record in RECORDS])
    assert read(name, contents) == TEXTS
    assert list(prepare({name: contents}, lang="en", topic="t").documents()) == [("en", "t", text) for text in TEXTS]


def test_a_file_of_topics_goes_with_the_rows_of_a_table(prepare):
    documents = prepare({"a.jsonl": JSONL, "ids": "x\ny\nx\n"}, topics="ids").documents()
    assert [document[1:] for document in documents] == list(zip("xyx", TEXTS, strict=True))


@pytest.mark.parametrize("key", ["lang", "Lang"])
def test_a_language_that_first_appears_late_is_read(prepare, key):
    corpus = prepare({"a.jsonl": jsonl([{"text": "a"}] * 150 + [{"text": "b", key: "hi"}])})
    assert [document.lang for document in corpus.documents()] == ["und"] * 150 + ["hi"]


VALUES = st.sampled_from(["a", "", " ", "é\r\n", 7, -0.0, 10**30, True, None, "2020-01-01"])


@given(st.lists(st.fixed_dictionaries({"text": VALUES}, optional={"topic": VALUES, "x": VALUES}), max_size=3))
@settings(max_examples=80)
def test_arrow_reads_json_as_python_does(prepare, monkeypatch, records):
    files = {"a.jsonl": jsonl([*records, {"text": "last", "topic": 1}])}
    fast = list(prepare(files).documents())
    with monkeypatch.context() as patch:
        patch.setattr(json_tables, "_read_by_arrow", lambda *_: None)
        assert list(prepare(files).documents()) == fast


INVALID = {
    "a.txt": (b"good\nb\xffd\nfine\n", {"documents": "lines"}, "line 2"),
    "a.jsonl": (b'{"text": "good"}\n{"text": "b\xffd"}\n{"text": "fine", "x": "\xff"}\n', {}, "line 2"),
    "half.jsonl": (b'{"text": "good"}\n{"text": "\\ud800"}\n{"text": "fine"}\n', {}, "line 2"),
    "a.csv": (b"text\ngood\nb\xffd\nfine\n", {}, "line 3"),
    "a.parquet": (parquet([{"text": text} for text in (b"good", b"b\xffd", b"fine")]), {}, "row 2"),
    "a.tar": (tar({"1": b"good", "2": b"ok\nb\xffd", "3": b"fine"}), {}, "a.tar/2, line 2"),
}


@pytest.mark.parametrize("name", INVALID)
def test_invalid_bytes_are_refused_or_skipped_and_counted(read, prepare, caplog, name):
    contents, options, place = INVALID[name]
    for interface, remedy in {"cli": "--skip-invalid", "python": "skip_invalid=True"}.items():
        with pytest.raises(InputError, match=f"{place}: this is not UTF-8.*{remedy}"):
            read(name, contents, interface, **options)
    assert read(name, contents, skip_invalid=True, **options) == ["good", "fine"]
    assert caplog.messages == ["skipped 1 document(s) that are not valid UTF-8"]
    assert [row.text for row in prepare({name: contents}, skip_invalid=True, **options).documents()] == ["good", "fine"]
    assert read_json("summary.json")["skipped_invalid"] == 1


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-16", "utf-32-le"])
@pytest.mark.parametrize("text", ["Привет, мир, как дела", "भारत एक विशाल देश है", "कमलनयन"])
@pytest.mark.parametrize("skip_invalid", [False, True])
def test_wide_encodings_are_refused(read, encoding, text, skip_invalid):
    with pytest.raises(InputError, match="UTF-16"):
        read("a.txt", text.encode(encoding), skip_invalid=skip_invalid)


@pytest.mark.parametrize("text", ["a\tb\tc\nd\te\tf\n", "1\n2\n3\n", "a stray \0 in a crawl", "\x1b[0m\x0c"])
def test_text_with_controls_is_still_text(read, text):
    assert read("a.txt", text.encode()) == [text]


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.xlsx", zipped({"sheet.xml": "<a/>"}), r"a.xlsx: .xlsx files are not read"),
        ("a.zip", zipped({"b.pdf": "%PDF"}), r"a.zip/b.pdf: .pdf files are not read"),
        ("a.zip", FILES["a.zip"][:-30], "a.zip cannot be read"),
        ("a.tar", tar({"1": b"a", "2": b"b"})[:1100], "a.tar cannot be read.*cut short"),
        ("a.tgz", FILES["a.tgz"][:-5], "a.tgz cannot be read"),
        ("a.tar", tar({"blank": b" "}), "a.tar holds no text"),
        ("a.xz", FILES["a.jsonl.xz"][:-20], "a.xz cannot be read"),
        ("a.json", FILES["array.json"][:-9], "a.json, after record 2: this is not JSON"),
        ("a.arrow", FILES["file.arrow"][:40], "a.arrow cannot be read as an Arrow table"),
        ("a.tsv", b'text\n"a\nb"\n', "--quoted or --unquoted"),
        ("-", b"", "standard input is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_gives_the_true_cause(read, name, contents, message):
    with pytest.raises(InputError, match=message):
        read(name, contents)


@pytest.mark.parametrize("name", ["a.tar", "a.zip", "a.jsonl.xz", "array.json", "file.arrow", "chat.parquet"])
@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 255)), min_size=1, max_size=3))
@settings(max_examples=50)
def test_a_damaged_file_is_read_or_refused(read, name, edits):
    contents = bytearray(FILES[name])
    for position, byte in edits:
        contents[position % len(contents)] = byte
    with suppress(InputError):
        assert all(text.strip() for text in read(name, bytes(contents)))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"text_colum": "a"}, "Did you mean 'text_column'"),
        ({"quoted": "no"}, "True or False"),
        ({"format": "xml"}, "xml"),
    ],
)
def test_a_wrong_keyword_is_named(keywords, message):
    with pytest.raises(InputError, match=message):
        Reading.from_keywords(keywords)
