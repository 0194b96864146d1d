"""A folder holds one tokenizer, and only what mergelab wrote is ever replaced."""

import resource

import pytest
from tokenizer_support import counted

from mergelab.errors import InputError
from mergelab.tokenizer import folder
from mergelab.tokenizer.loading import load_tokenizer
from mergelab.trainers.bpe.training import train_bpe


def trained(design="gpt2", text="abc abd"):
    return train_bpe(counted(text, design), 300)


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def test_an_older_tokenizers_files_go_and_the_users_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    trained().save_all(tmp_path)
    trained("metaspace").save(tmp_path)
    assert set(contents(tmp_path)) == {folder.RECORD, "notes.txt", "tokenizer.json", "tokenizer_config.json"}
    assert load_tokenizer(tmp_path).pre_tokenizer.marks_spaces


def test_a_folder_of_the_first_release_is_taken_over(tmp_path):
    trained().save_all(tmp_path)
    for name in (folder.RECORD, "tokenizer_config.json", "tokenizer.tiktoken"):
        (tmp_path / name).unlink()
    trained(text="xyz").save(tmp_path)
    assert not {"vocab.json", "merges.txt"} & set(contents(tmp_path))


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json", "vocab.json", "spiece.model"])
@pytest.mark.parametrize("was_ours", [False, True])
def test_a_file_that_is_anothers_or_was_edited_stops_the_save(tmp_path, name, was_ours):
    if was_ours:
        trained().save_all(tmp_path)
    (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    for attempt in (folder.check_folder, trained(text="xyz").save):
        with pytest.raises(InputError, match=f"did not write.*: {name}. Nothing was changed"):
            attempt(tmp_path)
    assert contents(tmp_path) == before


def test_a_save_on_a_full_disk_leaves_the_old_tokenizer_whole(tmp_path):
    trained().save_all(tmp_path)
    before, new = contents(tmp_path), trained("metaspace", "xyz")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"too large.*is as it was. Make room for a tokenizer"):
            new.save(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_a_chat_template_in_a_subfolder_goes_with_its_tokenizer(tmp_path):
    folder.write_folder(tmp_path, trained().files() | {"additional_chat_templates/tool_use.jinja": b"{{ tools }}"})
    assert (tmp_path / "additional_chat_templates/tool_use.jinja").read_bytes() == b"{{ tools }}"
    trained(text="xyz").save(tmp_path)
    assert not (tmp_path / "additional_chat_templates").exists()


def test_in_a_pipeline_the_ledger_decides_what_may_be_replaced(tmp_path, monkeypatch):
    (tmp_path / "vocab.json").write_text("{}")
    asked = []
    monkeypatch.setattr("mergelab.files.BEFORE_REPLACING", [lambda _, path: asked.append(path.name)])
    with pytest.raises(InputError, match="did not write"):
        trained().save(tmp_path)  # the ledger would not hear of its removal
    trained().save_all(tmp_path)
    assert "vocab.json" in asked


def test_a_file_is_no_folder(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(InputError, match="is a file"):
        trained().save(tmp_path / "out")
