import gzip
import hashlib
import io
import os
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from mergelab.corpus import downloads
from mergelab.corpus.downloads import fetch
from mergelab.corpus.settings import Download
from mergelab.errors import InputError

BODY = b"some text\n" * 1000
PACKED = gzip.compress(BODY)
CHECKSUM = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.split("/")[1]
        self.server.requests.append(name)
        is_busy = name == "busy-twice" and len(self.server.requests) <= 2
        status = 503 if is_busy else {"missing": 404, "401": 401, "503": 503}.get(name, 200)
        body = {"other": BODY[::-1], "encoded": PACKED}.get(name, BODY) if status == 200 else b""
        self.send_response(status)
        if name != "short-unannounced":
            self.send_header("Content-Length", str(len(body)))
        if name == "encoded":
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body[:3000] if name.startswith("short") else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("MERGELAB_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "FIRST_WAIT_SECONDS", 0)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = []
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "cause"),
    [("short", "Incomplete"), ("short-unannounced", "sha256"), ("other", "sha256"), ("missing", "404"), ("503", "503")],
)
def test_a_failed_download_leaves_nothing_and_the_next_place_is_tried(address, tmp_path, path, cause):
    with pytest.raises(InputError, match=f"/{path}: .*{cause}"):
        fetch(Download(sha256=CHECKSUM, url=f"{address}/{path}"))
    assert not list((tmp_path / "downloads").iterdir())
    assert fetch(Download(sha256=CHECKSUM, url=[f"{address}/{path}", f"{address}/whole"])).read_bytes() == BODY


def test_a_busy_server_is_asked_again(address):
    assert fetch(Download(sha256=CHECKSUM, url=f"{address}/busy-twice")).read_bytes() == BODY


@pytest.mark.parametrize("wanted", [BODY, PACKED], ids=["plain", "packed"])
def test_a_gzip_encoding_gives_whichever_file_the_checksum_names(address, wanted):
    download = Download(sha256=hashlib.sha256(wanted).hexdigest(), url=f"{address}/encoded")
    assert fetch(download).read_bytes() == wanted


@pytest.mark.parametrize("status", ["401", "503"])
def test_what_the_package_index_answered_is_the_cause(address, monkeypatch, status):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    for name, value in {"CONFIG_FILE": os.devnull, "INDEX_URL": f"{address}/{status}", "RETRIES": "0"}.items():
        monkeypatch.setenv(f"PIP_{name}", value)
    with pytest.raises(InputError, match=f"{status} (Client Error|error responses)"):
        fetch(Download(sha256=CHECKSUM, package="some-data==1.0"))


def test_a_tar_out_of_order_is_unpacked_in_one_pass_and_read_by_name(prepare, tmp_path):
    with tarfile.open(tmp_path / "archive", "w:gz") as archive:
        for number in reversed(range(50)):
            member = tarfile.TarInfo(f"d/{number:02}.txt")
            member.size = 2
            archive.addfile(member, io.BytesIO(b"%02d" % number))
    os.mkfifo(pipe := tmp_path / "pipe")  # which cannot be read twice, nor out of order
    Thread(target=pipe.write_bytes, args=[(tmp_path / "archive").read_bytes()], daemon=True).start()
    corpus = prepare({}, {CHECKSUM: pipe}, path="d/*.txt", download={"sha256": CHECKSUM, "url": "unused"})
    assert [document.text for document in corpus.documents()] == [f"{number:02}" for number in range(50)]


def test_a_download_that_is_no_archive_is_read_under_its_name(prepare, tmp_path):
    (tmp_path / CHECKSUM).write_bytes(gzip.compress(b"lang,text\nhi,a\n"))
    download = {"sha256": CHECKSUM, "url": "unused"}
    corpus = prepare({}, {CHECKSUM: tmp_path / CHECKSUM}, path="rows.csv.gz", download=download)
    assert list(corpus.documents()) == [("hi", "rows.csv.gz:1", "a")]


def test_a_damaged_cache_is_fetched_again(address):
    download = Download(sha256=CHECKSUM, url=f"{address}/whole")
    fetch(download).write_bytes(b"damaged")
    assert fetch(download).read_bytes() == BODY


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_no_archive_member_leaves_its_folder(prepare, tmp_path, kind):
    names = ["../up.txt", f"{tmp_path}/absolute.txt", "in/a.txt"]
    (tmp_path / "private").write_text("private")
    if kind == "zip":
        with zipfile.ZipFile(tmp_path / "archive", "w") as archive:
            for name in names:
                archive.writestr(zipfile.ZipInfo(name), "text")
    else:
        with tarfile.open(tmp_path / "archive", "w") as archive:
            for name in names:
                member = tarfile.TarInfo(name)
                member.size = 4
                archive.addfile(member, io.BytesIO(b"text"))
            link = tarfile.TarInfo("in/link.txt")
            link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private")
            archive.addfile(link)
    download = {"sha256": CHECKSUM, "url": "unused"}
    corpus = prepare({}, {CHECKSUM: tmp_path / "archive"}, path="**/*.txt", download=download)
    assert [document.text for document in corpus.documents()] == ["text"] * 3
    assert {file.name for file in tmp_path.iterdir()} == {"archive", "private", "corpus.parquet", "summary.json"}
    assert not (tmp_path.parent / "up.txt").exists()
