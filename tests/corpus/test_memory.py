"""Archives and packed formats pass through a process whose memory is capped below their size."""

import gzip
import json
import lzma
import os
import sys
import tarfile
import zipfile

import pyarrow as pa
import pytest
from support import run

from mergelab.corpus.options import Reading
from mergelab.corpus.readers.opening import zstd
from mergelab.corpus.reading import text_streams

CAP_MB = 400
REPEATS = 500  # of a megabyte
DOCUMENT = "some words " * 909 + "."
DOCUMENTS = [DOCUMENT] * 100
JSONL = "".join(json.dumps({"text": text}) + "\n" for text in DOCUMENTS).encode()
READ = """import sys
from mergelab.corpus.options import Reading
from mergelab.corpus.reading import text_streams
print(sum(len(block.data) for stream in text_streams(sys.argv[1], Reading()) for block in stream()))"""


def write_repeated(path, compress, start, middle, end):
    """Compressed streams can follow each other, so a large file takes no time to make."""
    path.write_bytes(compress(start) + compress(middle) * REPEATS + compress(end))


def write_tar(path):
    member = tarfile.TarInfo("a.jsonl")
    member.size = len(JSONL) * REPEATS
    write_repeated(path, gzip.compress, member.tobuf(), JSONL, bytes(2048))


def write_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        write_repeated(inner := path.with_name("a.jsonl.zst"), zstd.compress, b"", JSONL, b"")
        archive.write(inner, inner.name)


def write_arrow(path):
    batch = pa.record_batch({"text": DOCUMENTS})
    write_repeated(path, zstd.compress, batch.schema.serialize().to_pybytes(), batch.serialize().to_pybytes(), b"")


WRITERS = {
    "a.tgz": write_tar,
    "a.zip": write_zip,
    "a.arrow.zst": write_arrow,
    "a.jsonl.xz": lambda path: write_repeated(path, lzma.compress, b"", JSONL, b""),
    "a.json.zst": lambda path: write_repeated(path, zstd.compress, b"[", JSONL.replace(b"\n", b","), b'{"text": ""}]'),
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_larger_than_memory_is_read(tmp_path, name):
    list(text_streams(__file__, Reading())[0]())  # compiling the kernels takes more memory than running them
    WRITERS[name](tmp_path / name)
    environment = os.environ | {
        "OPENBLAS_NUM_THREADS": "1",
        "ARROW_DEFAULT_MEMORY_POOL": "system",
    }  # which reserve less
    printed = run([sys.executable, "-c", READ, name], tmp_path, ulimit=f"-d {CAP_MB * 1000}", env=environment)
    assert int(printed) == len("".join(DOCUMENTS)) * REPEATS > CAP_MB * 1e6
