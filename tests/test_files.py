"""A folder is replaced whole or not at all, and only mergelab's own files in it are replaced."""

import os
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from mergelab import files
from mergelab.errors import InputError
from mergelab.files import Contents, check_replaceable, replacing, write_text
from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import IdLayout

NOTES = Contents("notes", ["index", "*.note", "more/*.note"], record=".record")
OLD = {"index": "old", "a.note": "old", "b.note": "old", "more/c.note": "old"}
NEW = {"index": "new", "a.note": "new", "d.note": "new"}


def save(folder, texts):
    with replacing(folder, NOTES) as scratch:
        for name, text in texts.items():
            write_text(scratch / name, text)


def held(folder, hidden=False):
    paths = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_bytes().decode("latin-1") for name, path in paths.items() if hidden or name[0] != "."}


def stop_at_move(monkeypatch, number, stop):
    move, moves = files._move, count()
    monkeypatch.setattr(files, "_move", lambda *paths: stop() if next(moves) == number else move(*paths))


def interrupt():
    raise KeyboardInterrupt


MOVES = range(len(OLD) + len(NEW) + 2)  # with the two records


def test_the_old_contents_go_and_the_users_files_stay(tmp_path):
    save(tmp_path, OLD)
    (tmp_path / "mine.txt").write_text("mine")
    save(tmp_path, NEW)
    assert held(tmp_path) == NEW | {"mine.txt": "mine"}
    assert {path.name for path in tmp_path.iterdir()} == {*NEW, "mine.txt", ".record"}


@pytest.mark.parametrize("move", MOVES)
def test_an_interruption_at_any_step_leaves_the_folder_as_it_was(tmp_path, monkeypatch, move):
    save(tmp_path, OLD)
    before = held(tmp_path, hidden=True)
    stop_at_move(monkeypatch, move, interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(tmp_path, NEW)
    assert held(tmp_path, hidden=True) == before


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("move", MOVES)
def test_a_kill_at_any_step_leaves_no_mix_and_is_undone_by_the_next_save(tmp_path, monkeypatch, move):
    save(tmp_path, OLD)
    before = held(tmp_path, hidden=True)
    if not (child := os.fork()):
        try:
            stop_at_move(monkeypatch, move, lambda: os._exit(9))
            save(tmp_path, NEW)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    left = held(tmp_path)
    assert len(set(left.values())) <= 1 and ("index" not in left or left == OLD)
    check_replaceable(tmp_path, NOTES)
    assert held(tmp_path, hidden=True) == before


def test_a_file_that_the_user_adds_meanwhile_is_kept(tmp_path):
    with pytest.raises(InputError, match=r"notes: other\. Nothing was changed"), replacing(tmp_path, NOTES) as scratch:
        (scratch / "other").write_text("new")
        (tmp_path / "other").write_text("mine")
    assert held(tmp_path, hidden=True) == {"other": "mine"}


def test_a_record_cannot_name_a_file_outside_its_folder(tmp_path):
    (outside := tmp_path / "outside").write_text("mine")
    checksum = files.sha256_of(outside)
    write_text(tmp_path / "out/.record", f"{checksum}  ../outside\n{checksum}  {outside}\n")
    save(tmp_path / "out", NEW)
    assert outside.exists()


def test_the_ledger_hears_of_each_file_once_and_can_refuse_them_all(tmp_path, monkeypatch):
    heard = []

    def watch(partial, path):
        heard.append(str(path.relative_to(tmp_path)))
        if (partial.read_text(), path.name) == ("new", "index"):
            raise InputError("not ours")

    monkeypatch.setattr(files, "BEFORE_REPLACING", [watch])
    save(tmp_path, OLD)
    assert sorted(heard) == sorted([*OLD, ".record"])
    with pytest.raises(InputError, match="not ours"):
        save(tmp_path, NEW)
    assert held(tmp_path) == OLD


def encode(folder: Path, shards: int):
    batch = EncodedBatch(np.arange(5), np.array([5]), np.array([9]))
    return write_shards([batch] * shards, folder, IdLayout(300, None, 299), shard_tokens=1)


def test_fewer_token_shards_replace_more_even_if_some_were_deleted(tmp_path):
    encode(tmp_path, 4)
    for path in tmp_path.glob("*-00002.npy"):
        path.unlink()
    encode(tmp_path, 1)
    assert held(tmp_path, hidden=True).keys() == {
        "index.json",
        "tokens-00000.npy",
        "offsets-00000.npy",
        "bytes-00000.npy",
    }


@pytest.mark.parametrize("name", ["tokens-00007.npy", "tokens-00001.npy", "bytes-00000.npy", "index.json"])
@pytest.mark.parametrize("earlier_shards", [0, 2])
def test_the_users_own_array_stops_encoding(tmp_path, name, earlier_shards):
    if earlier_shards:
        encode(tmp_path, earlier_shards)
    with (tmp_path / name).open("wb") as file:
        np.save(file, np.arange(3, dtype="<u2"))
    before = held(tmp_path, hidden=True)
    with pytest.raises(InputError, match=f"did not write.*{name}"):
        encode(tmp_path, 9)
    assert held(tmp_path, hidden=True) == before
