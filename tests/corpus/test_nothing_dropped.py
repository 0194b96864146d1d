"""All text is read, or refused with its cause, or counted as passed over: by a config, a command and Python alike."""

import bz2
import gzip
import json
import lzma
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import pyarrow as pa
import pytest
from corpus.packing import arrow, jsonl, parquet, tar, zipped
from hypothesis import given, settings
from hypothesis import strategies as st

from mergelab.cli.reading import reading_options
from mergelab.corpus import reading
from mergelab.corpus.blocks import whole_documents
from mergelab.corpus.options import Reading
from mergelab.corpus.readers import text
from mergelab.corpus.readers.opening import zstd
from mergelab.corpus.reading import streams_by_language, text_streams
from mergelab.corpus.store.by_language import read_texts
from mergelab.errors import InputError

SPELLINGS = {
    "skip": {"config": "'skip_invalid: true'", "cli": "--skip-invalid", "python": "skip_invalid=True"},
    "as text": {"config": "'format: text'", "cli": "--format text", "python": "format='text'"},
}
PNG = b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(3000)
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"


def write(files):
    for name, contents in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(contents.encode() if isinstance(contents, str) else contents)


@pytest.fixture(params=["config", "cli", "python"])
def interface(request):
    return request.param


@pytest.fixture
def read(interface, prepare):
    """Write `files`, and read the documents of `path`, which is by default the first of them."""

    def read(files, path=None, **options):
        write(files)
        path = path or next(iter(files))
        if interface == "config":
            columns = {key.removesuffix("_column"): options.pop(key) for key in list(options) if "_column" in key}
            return [document.text for document in prepare({}, path=path, columns=columns, **options).documents()]
        if interface == "cli":
            flags = [
                f"--{key.replace('_', '-')}{'' if value is True else f'={value}'}" for key, value in options.items()
            ]
            chosen = []
            click.command()(reading_options(lambda reading: chosen.append(reading)))(flags, standalone_mode=False)
        else:
            chosen = [Reading.from_keywords(options)]
        return [document.decode() for document in whole_documents(text_streams(path, chosen[0]))]

    return read


@pytest.mark.parametrize("padding", [0, 4, 1 << 17])
def test_every_stream_of_an_xz_file_is_read(read, padding):
    contents = b"".join(lzma.compress(words, preset=0) + bytes(padding) for words in (b"one ", b"", b"two ", b"three"))
    assert read({"a.txt.xz": contents}) == ["one two three"]


@pytest.mark.parametrize(
    "compress", [lambda data: lzma.compress(data, preset=0), bz2.compress, gzip.compress, zstd.compress]
)
def test_a_damaged_or_unfinished_second_stream_is_refused(read, compress):
    first, second = compress(b"one "), compress(b"two " * 50)
    for damaged in (b"X" + second[1:], second[:3] + b"\xff" * 9 + second[12:], second[:-4], second[:1], b"plain text"):
        with pytest.raises(InputError, match=r"a\.txt cannot be read"):
            read({"a.txt": first + damaged})


def test_a_stream_may_unpack_to_more_than_is_asked_for_at_once(read):
    words = "".join(random.Random(1).choices("ab \n", k=400_000)) + "c" * 2_500_000
    assert read({"a.bz2": bz2.compress(words.encode(), 1) * 2}) == [words * 2]


def test_archives_and_arrow_streams_that_were_joined_are_all_read(read):
    assert read({"a.tar": tar({"1": b"one"}) + tar({"2": b"two"})}) == ["one", "two"]
    streams = [arrow([{"text": word}], pa.ipc.new_stream) for word in ("one", "two")]
    assert read({"a.arrow": b"".join(streams)}) == ["one", "two"]


@pytest.mark.parametrize(
    ("name", "pack", "place"), [("a.jsonl", jsonl, "line"), ("a.json", lambda rows: json.dumps(rows), "record")]
)
@pytest.mark.parametrize("lacking", [1, 2, 60])
def test_a_record_that_lacks_the_key_is_named(read, interface, caplog, name, pack, place, lacking):
    records = [{"content" if number >= lacking else "text": "words"} for number in range(1, 61)] + [{"text": "last"}]
    remedy = SPELLINGS["skip"][interface]
    with pytest.raises(InputError, match=f"{name}, {place} {lacking}: there is no column 'text'.*content.*{remedy}"):
        read({name: pack(records)})
    assert read({name: pack(records)}, skip_invalid=True) == ["words"] * (lacking - 1) + ["last"]
    assert "a JSON record without 'text'" + (f" ({61 - lacking} times)" if lacking < 60 else "") in caplog.text


def test_the_first_fault_is_named_whichever_thread_meets_one_first(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "SMALLEST_STREAM_BYTES", 100)
    monkeypatch.setattr(text, "BLOCK_BYTES", 1)
    monkeypatch.setattr(reading, "without_small_blocks", iter)
    (tmp_path / "a.jsonl").write_bytes(jsonl([{"text": "words"}] * 2 + [{"content": "words"}] * 58))
    first, second, *_ = text_streams(tmp_path / "a.jsonl", Reading())
    next(begun := first())
    with pytest.raises(InputError, match="line 3: there is no column"), ThreadPoolExecutor(1) as pool:
        pool.submit(list, second()).result()
    begun.close()


CALL = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "पुणे"}'}}
CHATS = {
    "openai": (
        [
            {"role": "user", "name": "asha", "content": "Rain?"},
            {"role": "assistant", "content": None, "tool_calls": [CALL], "reasoning_content": "Look it up."},
            {"role": "tool", "tool_call_id": "call_1", "name": "weather", "content": "yes"},
            {"role": "assistant", "content": "Yes.", "thinking": "It rains."},
        ],
        'Rain?\nLook it up.\nweather\n{"city": "पुणे"}\nyes\nIt rains.\nYes.',
    ),
    "anthropic": (
        [
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]},
            {"role": "assistant", "content": [{"type": "tool_use", "name": "add", "input": {"to": [1, 2], "é": "3"}}]},
            {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "6"}]}]},
        ],
        'Hm.\nadd\n{"to": [1, 2], "é": "3"}\n6',
    ),
    "gemini": (
        [
            {"role": "user", "parts": [{"text": "Sum?"}]},
            {"role": "model", "parts": [{"functionCall": {"name": "add", "args": {"to": 1.5}}}]},
            {"role": "user", "parts": [{"functionResponse": {"name": "add", "response": {"sum": True}}}]},
        ],
        'Sum?\nadd\n{"to": 1.5}\nadd\n{"sum": true}',
    ),
    "plain parts": ([{"role": "user", "parts": ["one", "two"]}], "one\ntwo"),
    "a result as an object": (
        [{"role": "tool", "content": {"name": "Pune", "rain": 3}}],
        '{"name": "Pune", "rain": 3}',
    ),
}


@pytest.mark.parametrize("chat", CHATS)
@pytest.mark.parametrize(("name", "pack"), [("a.jsonl", jsonl), ("a.json", json.dumps), ("a.parquet", parquet)])
def test_all_of_a_chat_is_read(read, caplog, chat, name, pack):
    messages, wanted = CHATS[chat]
    assert read({name: pack([{"messages": messages}])}) == [wanted]
    assert not caplog.messages


def test_a_chat_that_is_nested_too_deeply_is_refused(read):
    with pytest.raises(InputError, match="line 1"):
        read({"a.jsonl": '{"messages": [{"role": "tool", "input": ' + "[" * 1200 + "]" * 1200 + "}]}"})


def test_what_holds_no_text_in_a_chat_is_counted(read, caplog):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    chats = [
        {
            "messages": [
                {"role": "user", "content": [image, {"type": "text", "text": "What?"}, image, {"type": "audio"}]}
            ]
        },
        {"contents": [{"role": "user", "parts": [{"inlineData": {"data": "AAAA"}}, {"text": "Who?"}]}]},
    ]
    assert read({"a.jsonl": jsonl(chats)}) == ["What?", "Who?"]
    assert caplog.messages == ["passed over 'image_url' in a chat (2 times), 'audio' in a chat, 'inlineData' in a chat"]


@pytest.mark.parametrize("stray", ["README.md", "LICENSE", "readme.txt", "LICENSE-MIT", "README.zh.md", "a/README"])
@pytest.mark.parametrize("path", ["d", "d/**/*"])
def test_a_readme_leaves_a_folders_languages_as_they_are(tmp_path, monkeypatch, caplog, stray, path):
    monkeypatch.chdir(tmp_path)
    write({"d/en.txt": "one", "d/te.txt": "రెండు", f"d/{stray}": "About this data."})
    assert {lang: joined.data[:] for lang, joined in read_texts(path, Reading()).items()} == {
        "en": b"one",
        "te": "రెండు".encode(),
    }
    assert caplog.messages == [f"passed over {Path(stray).name}"]
    assert list(streams_by_language(path, Reading())) == ["en", "te"]


@pytest.mark.parametrize(
    ("names", "languages"),
    [
        (["en.txt", "hin_Deva.txt", "notes.txt"], ["en", "hin_Deva", "notes"]),
        (["en.txt", "te.txt", "a.png", "b.png"], ["en", "te"]),
        (["one.txt", "two.txt", "three.txt"], ["d"]),
    ],
)
def test_no_other_stray_file_merges_languages(tmp_path, monkeypatch, names, languages):
    monkeypatch.chdir(tmp_path)
    write({f"d/{name}": PNG if name.endswith(".png") else "words" for name in names})
    assert sorted(streams_by_language("d", Reading(skip_invalid=True))) == languages


def test_a_readme_is_read_if_it_is_what_was_asked_for(read):
    files = {"d/README.md": "one", "d/a/README.md": "two", "d/a.txt": "three", "d/license_plates.txt": "four"}
    assert read(files) == ["one"]
    assert read(files, "d/**/README.md") == ["one", "two"]
    assert read(files, "d") == ["three", "four"]


RECORDS = [{"text": "one"}, {"text": "two"}]
DATA_SETS = {
    "README.md": {
        "README.md": b"---\nlicense: mit\n---\n# A card",
        ".gitattributes": b"*.parquet filter=lfs",
        "data/train-00000-of-00001.parquet": parquet(RECORDS),
    },
    "dataset_dict.json, cache-0123456789abcdef.arrow, dataset_info.json, state.json": {
        "dataset_dict.json": b'{"splits": ["train"]}',
        "train/cache-0123456789abcdef.arrow": arrow(RECORDS, pa.ipc.new_stream),
        "train/data-00000-of-00001.arrow": arrow(RECORDS, pa.ipc.new_stream),
        "train/dataset_info.json": b'{\n  "features": {}\n}',
        "train/state.json": b'{\n  "_data_files": []\n}',
    },
}


@pytest.mark.parametrize("passed_over", DATA_SETS)
@pytest.mark.parametrize("path", ["d", "d.zip"])
def test_a_data_sets_folder_gives_its_data_and_names_the_rest(read, caplog, passed_over, path):
    files = DATA_SETS[passed_over]
    assert read({"d.zip": zipped(files), **{f"d/{name}": files[name] for name in files}}, path) == ["one", "two"]
    assert caplog.messages == [f"passed over {passed_over}"]


@pytest.mark.parametrize("name", ["d/a.txt", "d/a.parquet", "d/a.jsonl.gz"])
@pytest.mark.parametrize("options", [{}, {"skip_invalid": True}, {"format": "text"}])
def test_a_git_lfs_pointer_is_refused_as_that(read, name, options):
    with pytest.raises(InputError, match=f"{name} is a Git LFS pointer.*git lfs pull"):
        read({name: POINTER, "d/b.txt": "words"}, "d", **options)


NOT_TEXT = {
    "paper.pdf": b"%PDF-1.4\nall ASCII",
    "paper": b"%PDF-1.4\nall ASCII",
    "logo.png": PNG,
    "icon.ico": b"\0\0\1\0\1\0\x10\x10" + bytes(200),
    "built.so": b"\x7fELF\nwords\n" + PNG,
    "sheet.xlsx": zipped({"sheet.xml": "<a/>"}),
    "large.psd": POINTER,
    "more.zip": zipped({"b.pdf": "%PDF-"}),
}


@pytest.mark.parametrize("name", NOT_TEXT)
def test_a_file_that_is_not_text_among_code_is_refused_or_skipped_and_counted(read, interface, caplog, name):
    files = {"src/a.py": "import b", f"src/{name}": NOT_TEXT[name]}
    with pytest.raises(InputError, match=f"src/{name}.*{SPELLINGS['skip'][interface]}"):
        read(files, "src")
    for documents in ("file", "lines"):
        assert read(files, "src", skip_invalid=True, documents=documents) == ["import b"]
    assert caplog.messages == ["skipped 1 document(s) that are not valid UTF-8"] * 2


def test_files_that_the_shell_names_are_skipped_as_those_of_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write({"a.py": "import b", "logo.png": PNG})
    assert list(whole_documents(text_streams(["a.py", "logo.png"], Reading(skip_invalid=True)))) == [b"import b"]


SENTENCES = ["Well, yes; no, never.", '"Stop!"', "text", '"He began, and', "3", 'ended."']


@pytest.mark.parametrize("name", ["sentences.csv", "sentences.tsv", "eng_news-sentences.txt"])
@pytest.mark.parametrize("count", [1, 3, 4, 6])
def test_a_table_without_a_header_loses_no_row(read, name, count):
    rows = "".join(f"{number}\teng\t{sentence}\n" for number, sentence in enumerate(SENTENCES[:count], 1))
    assert read({name: rows}, text_column=3) == SENTENCES[:count]


def test_a_spreadsheets_quoting_is_undone_without_a_header_too(read):
    assert read({"a.tsv": '1\t"say ""hi"""\n2\tplain\n'}, text_column=2) == ['say "hi"', "plain"]
    assert read({"a.tsv": '1\t"one"\n2\t"two"\n'}, text_column=2) == ["one", "two"]
    assert read({"a.csv": "1;a, b\n2;c, d\n"}, text_column=2) == ["a, b", "c, d"]
    assert read({"a.csv": '1;"a; b"\n2;c, d\n'}, text_column=2) == ["a; b", "c, d"]


def test_a_title_above_rows_without_a_header_is_no_header(read, caplog):
    assert read({"a.tsv": "Sentences\n\n2\tone\n3\ttwo\n"}, text_column=2) == ["one", "two"]
    assert caplog.messages == ["passed over a line above a table's header"]
    assert read({"a.tsv": "one, two\nthree, four\n"}, text_column=1) == ["one, two", "three, four"]
    assert read({"a.csv": '"one\n\nand\nmore",1\ntwo,2\n'}, text_column=1) == ["one\n\nand\nmore", "two"]


def test_a_number_beyond_the_columns_is_a_heading(read):
    assert read({"a.csv": "id,2020\n1,words\n"}, text_column=2020) == ["words"]
    with pytest.raises(InputError, match=r"no column 'text'.*give its number"):
        read({"a.tsv": "1\twords\n"})


def test_labels_can_be_given_by_number(prepare):
    corpus = prepare({"a.tsv": "7\teng\tone\n8\ttel\ttwo\n"}, columns={"text": 3, "lang": 2, "topic": 1})
    assert list(corpus.documents()) == [("eng", "7", "one"), ("tel", "8", "two")]


def test_lines_above_a_header_are_counted(read, caplog):
    assert read({"a.tsv": "1\tone\n2\ttwo\n3\ttext\n4\tfour\n"}) == ["four"]
    assert caplog.messages == ["passed over a line above a table's header (2 times)"]


WORD = "1\tYes\tyes\tINTJ\t_\t_\t0\troot\t_\t_\n"
MARKUP = {
    "wiki_00": ("WikiExtractor", '<doc id="12" url="https://example.org" title="A">\nA\n\nWords.\n</doc>\n'),
    "a.warc.wet": ("WET", "WARC/1.0\r\nWARC-Type: conversion\r\n\r\nWords.\r\n"),
    "a.conllu": ("CoNLL-U", f"# newdoc id = a\n# sent_id = 1\n# text = Yes\n{WORD}\n"),
    "a.txt": ("CoNLL-U", WORD.replace("\n", "\r\n")),
    "a.tmx": ("TMX", '<?xml version="1.0"?>\n<!DOCTYPE tmx SYSTEM "tmx14.dtd">\n<tmx version="1.4"></tmx>'),
}


@pytest.mark.parametrize("name", MARKUP)
def test_markup_is_refused_by_name_unless_it_is_wanted(read, interface, name):
    kind, contents = MARKUP[name]
    with pytest.raises(InputError, match=f"{name}.gz is .*{kind}.*{SPELLINGS['as text'][interface]}"):
        read({f"{name}.gz": gzip.compress(contents.encode())})
    assert read({name: contents}, format="text") == [contents.replace("\r\n", "\n")]


@pytest.mark.parametrize("contents", ["# A title\n# text = 1\n1\t2\n", "<doc>a</doc>", "<?xml?><map/>", "# a\n" * 2000])
def test_what_only_resembles_markup_is_text(read, contents):
    assert read({"a.txt": contents}) == [contents]


@pytest.mark.parametrize(
    ("name", "pack"), [("a.jsonl", jsonl), ("a.json", json.dumps), ("a.parquet", parquet), ("a.arrow", arrow)]
)
def test_a_cell_keeps_its_carriage_returns(read, name, pack):
    cells = ["a\r\nb", "c\rd\r"]
    assert read({name: pack([{"text": cell} for cell in cells])}) == cells
    assert read({name: pack([{"text": cell} for cell in [*cells, None]])}) == cells


@pytest.mark.parametrize(
    ("name", "frame", "place"), [("a.jsonl", b"%s\n%s\n", "line 2"), ("a.json", b"[%s,%s]", "record 2")]
)
def test_a_json_array_is_read_as_json_lines_are(read, name, frame, place):
    first = b'{"text": 1.50, "score": NaN, "low": -Infinity, "other": "\\ud800"}'
    assert read({name: frame % (first, b'{"text": "\\ud83d\\ude00"}')}) == ["1.50", "😀"]
    for second in (b'{"text": "a\\ud800b"}', b'{"text": "a\\udc00b"}', b'{"text": "a\xffb"}'):
        with pytest.raises(InputError, match=f"{place}: this is not UTF-8"):
            read({name: frame % (first, second)})
        assert read({name: frame % (first, second)}, skip_invalid=True) == ["1.50"]


WORDS = st.text('a,"\\\n]क😀', min_size=1, max_size=9).map("x{}".format)
OTHERS = st.recursive(st.none() | st.floats() | WORDS, lambda inner: st.lists(inner, max_size=3), max_leaves=4)


@given(st.lists(st.fixed_dictionaries({"other": OTHERS, "text": WORDS}), min_size=1, max_size=4), st.data())
@settings(max_examples=60)
def test_a_json_array_is_read_or_refused_as_python_does_however_it_is_cut(tmp_path, monkeypatch, records, data):
    monkeypatch.setattr(text, "BLOCK_BYTES", data.draw(st.integers(1, 9)))
    monkeypatch.setattr(text, "WINDOW_BYTES", 3)
    contents = json.dumps(records, indent=data.draw(st.sampled_from([None, 1])), ensure_ascii=data.draw(st.booleans()))
    (path := tmp_path / "a.json").write_text(contents)
    assert list(whole_documents(text_streams(path, Reading()))) == [record["text"].encode() for record in records]
    path.write_text(contents[: data.draw(st.integers(1, len(contents) - 1))])
    with pytest.raises(InputError, match="this is not JSON"):
        list(whole_documents(text_streams(path, Reading())))
