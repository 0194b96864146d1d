import pytest
from support import prepare_corpus

from mergelab.corpus.settings import Source
from mergelab.corpus.store import Corpus


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    """Write `files`, and make a corpus of one source. By default its path is the first file."""
    monkeypatch.chdir(tmp_path)

    def prepare(files, downloads=None, **source):
        for name, contents in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        sources = [Source(**{"path": next(iter(files), ""), **source})]
        prepare_corpus(sources, downloads or {}, tmp_path)
        return Corpus(tmp_path / "corpus.parquet")

    return prepare
