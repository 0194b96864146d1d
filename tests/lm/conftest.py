import numpy as np
import pytest

from mergelab.lm.shard_writing import EncodedBatch, write_shards
from mergelab.lm.tokens import IdLayout, TokenFile


@pytest.fixture
def token_file(tmp_path):
    """Makes a token file of documents in which id `i` stands for `id_bytes[i]` bytes. `bos` and `eos` come last."""

    def write(name, documents, id_bytes=(1,) * 7):
        sizes = np.array([sum(id_bytes[token] for token in ids) for ids in documents])
        batch = EncodedBatch(np.concatenate(documents), np.cumsum(list(map(len, documents))), sizes)
        count = len(id_bytes)
        write_shards([batch], tmp_path / name, IdLayout(count + 2, count, count + 1))
        np.save(tmp_path / name / "id-bytes.npy", [*id_bytes, 0, 0])
        return TokenFile(tmp_path / name)

    return write
