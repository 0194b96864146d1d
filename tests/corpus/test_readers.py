import bz2
import gzip
import io
import json
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.corpus.blocks import whole_documents
from mergelab.corpus.readers import labelling, text
from mergelab.corpus.store import writing
from mergelab.errors import InputError
from mergelab.files import read_json

ROWS = [("no", "NA", "a, b"), ("nan", "007", 'say "hi"\nहिन्दी'), ("on", "=1+1", " two  spaces")]
CSV = 'lang,topic,text\nno,NA,"a, b"\nnan,007,"say ""hi""\nहिन्दी"\non,=1+1, two  spaces\n'
JSONL = "".join(json.dumps({"lang": lang, "topic": topic, "text": cell}) + "\n" for lang, topic, cell in ROWS)


def delimited(mark):
    return CSV.replace(",", mark).replace(f"a{mark} b", "a, b")


def parquet(kind, rows=ROWS):
    columns = [pa.array(column).cast(kind) for column in zip(*rows, strict=True)]
    pq.write_table(pa.table(columns, ["lang", "topic", "text"]), file := io.BytesIO())
    return file.getvalue()


TABLES = {
    "clean.csv": CSV,
    "crlf.csv": CSV.replace("\n", "\r\n"),
    "bom.csv": "\ufeff" + CSV,
    "no final newline.csv": CSV[:-1],
    "blank rows.csv": "\n" + CSV.replace("\nnan", "\n\n,,\nnan") + ",,\n",
    "semicolons.csv": delimited(";"),
    "tabs.csv": delimited("\t"),
    "quoted.tsv.csv": delimited("\t").replace("\n", "\r\n"),
    "title.csv": "My corpus, 2024\n\n" + CSV,
    "headers.CSV": CSV.replace("lang,topic,text", " Lang ,TOPIC, Text"),
    "codes.csv": CSV.replace("\nno,", "\nNO,").replace("\non,", "\n on ,"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.csv.bz2": bz2.compress(CSV.encode()),
    "packed.jsonl.zst": pa.compress(JSONL.encode(), "zstd", asbytes=True),
    "spaced.csv": 'lang, topic, text\nno, NA, "a, b"\nnan, 007, "say ""hi""\nहिन्दी"\non, =1+1, " two  spaces"\n',
    "lines.json": JSONL,
    "clean.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "clean.parquet": parquet(pa.string()),
    "large.parquet": parquet(pa.large_string()),
    "dictionary.parquet": parquet(pa.dictionary(pa.int32(), pa.string())),
    "a folder/{odd} ä.b [1].csv": CSV,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_as_people_save_it_reads_as_the_clean_one(prepare, name):
    assert list(prepare({name: TABLES[name]}).documents()) == ROWS


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": JSONL + '{"lang": "no", "text": null}\n{"lang": "no", "text": ""}'},
        {"a.parquet": parquet(pa.string(), [*ROWS, ("no", "x", None), ("no", "x", "")])},
    ],
)
def test_null_and_empty_text_is_skipped_and_counted(prepare, files):
    assert list(prepare(files).documents()) == ROWS
    assert read_json("summary.json")["skipped_empty"] == 2


def test_a_corpus_without_its_languages_is_refused(prepare):
    with pytest.raises(InputError, match=r"no text in.*'languages'"):
        prepare({"a.csv": CSV}, languages=["hi"])


def test_placeholders_fill_the_columns(prepare):
    files = {"d/EN__a.b {c} ü.md": "one\r\ntwo", "d/hi__007.md": "\ufeffतीन", "d/.hi__hidden.md": "x"}
    assert list(prepare(files, path="d/{lang}__{topic}.md").documents()) == [
        ("en", "a.b {c} ü", "one\ntwo"),
        ("hi", "007", "तीन"),
    ]


def test_only_a_newline_ends_a_line_of_parallel_text(prepare):
    files = {"en.txt": "a\u2028b\x85c\x0cd\r\ne\r\n", "ids": "NA\r\n007\r\n\r\n"}
    documents = prepare(files, path="{lang}.txt", topics="ids").documents()
    assert list(documents) == [("en", "NA", "a\u2028b\x85c\x0cd"), ("en", "007", "e")]


@given(st.text("ab \n\rक\u3000", min_size=1).filter(str.strip), st.integers(5, 12))
@settings(max_examples=60)
def test_a_document_is_whole_however_it_is_cut_into_blocks(prepare, monkeypatch, document, block):
    monkeypatch.setattr(text, "BLOCK_BYTES", block)
    monkeypatch.setattr(text, "WINDOW_BYTES", 3)
    (read,) = prepare({"a.txt": document}).documents()
    assert read.text == document.replace("\r\n", "\n").replace("\r", "\n")


@given(st.lists(st.text("ab \nक", max_size=40).filter(str.strip), min_size=4, max_size=4), st.integers(1, 5))
@settings(max_examples=60)
def test_lines_are_whole_across_rows_and_row_groups(prepare, monkeypatch, documents, rows):
    monkeypatch.setattr(text, "BLOCK_BYTES", 7)
    monkeypatch.setattr(text, "WINDOW_BYTES", 3)
    monkeypatch.setattr(writing, "ROW_GROUP_TABLES", rows)
    monkeypatch.setattr(labelling, "BLOCK_BYTES", 9)
    files = dict(zip(["en/a.txt", "en/b.txt", "hi/a.txt", "hi/b.txt"], documents, strict=True))
    wanted = [(name[:2], line.encode()) for name in files for line in files[name].split("\n") if line]
    corpus = prepare(files, path="{lang}/*.txt")
    assert list(corpus.lines()) == wanted
    shares = (replace(corpus, share=(share, 3)).streams() for share in range(3))
    assert [whole.decode() for streams in shares for whole in whole_documents(streams)] == documents


@pytest.mark.parametrize(
    ("files", "source", "message"),
    [
        ({"a.txt": ""}, {}, "a.txt is empty"),
        ({"a.txt": " \n\n"}, {}, "a.txt holds no text"),
        ({"a.txt": "ok\ncafé".encode("latin-1")}, {}, "a.txt, line 2.*UTF-8.*'skip_invalid: true'"),
        ({"a.csv": CSV.encode("utf-16")}, {}, "a.csv, line 1.*UTF-8"),
        ({"a.txt": "plain words".encode("utf-16-le")}, {}, "a.txt, line 1.*UTF-8"),
        ({"a.txt.gz": gzip.compress(CSV.encode())[:-12]}, {}, "a.txt.gz cannot be read"),
        ({"a.txt.zst": TABLES["packed.jsonl.zst"][:-5]}, {}, "a.txt.zst cannot be read"),
        ({"a.parquet": TABLES["clean.parquet"][:-9]}, {}, "a.parquet cannot be read"),
        ({"d/a.txt": "x"}, {"path": "d/*.md"}, r"no file matches d/\*.md.*a.txt"),
        ({"a.csv": CSV}, {"columns": {"text": "body"}}, "no column 'body'.*lang, topic, text"),
        ({"a.jsonl": JSONL}, {"columns": {"lang": "code"}}, "no column 'code'.*lang, topic, text"),
        ({"a.csv": "text,Text \na,b\n".replace("text", "TEXT")}, {}, "2 columns are called 'text'"),
        ({"a.csv": "lang,text\nen,a,b\n"}, {}, "a.csv, line 2: the row has 3 cells"),
        ({"a.csv": 'text\n"open\nnever closed\n'}, {}, "a.csv, line 2"),
        ({"a.csv": "lang,text\n,a\n"}, {}, "line 2: the language is blank"),
        ({"a.tsv": 'text\n"a\nb"\n'}, {}, "quoted: true"),
        ({"a.jsonl": JSONL + "[1]"}, {}, "a.jsonl, line 4"),
        ({"a.jsonl": '{"text": ["a"]}'}, {}, "line 1: 'text' holds a list"),
        ({"a.jsonl": '{"text": "\\ud800"}'}, {}, "line 1: this is not UTF-8"),
        ({"a.txt": "1\n2\n3\n", "ids": "x\ny\n"}, {"topics": "ids"}, "a.txt has 3 lines but ids has 2"),
        ({"a.txt": "1\n", "ids": "x\ny\n"}, {"topics": "ids"}, "a.txt has 1 lines but ids has 2"),
    ],
)
def test_bad_input_is_refused_and_the_earlier_corpus_kept(prepare, tmp_path, files, source, message):
    earlier = prepare({"good.csv": CSV})
    with pytest.raises(InputError, match=message):
        prepare(files, **source)
    assert list(earlier.documents()) == ROWS
    assert not list(tmp_path.glob(".partial*"))


@pytest.mark.parametrize("name", ["clean.csv", "tabs.csv", "clean.jsonl", "clean.parquet", "packed.csv.gz"])
@given(
    st.lists(st.tuples(st.integers(0, 2000), st.integers(0, 3), st.sampled_from(b'",;\t\n\r\0\xff{}[\\a')), max_size=4)
)
def test_a_damaged_table_is_read_or_refused(prepare, name, edits):
    contents = bytearray(TABLES[name].encode() if isinstance(TABLES[name], str) else TABLES[name])
    for position, length, byte in edits:
        start = position % len(contents)
        contents[start : start + length] = [byte]
    with suppress(InputError):
        assert all(document.text.strip(" \t\n") for document in prepare({name: bytes(contents)}).documents())
