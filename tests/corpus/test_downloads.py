import hashlib
import io
import tarfile
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from mergelab.corpus.downloads import fetch
from mergelab.corpus.settings import Download
from mergelab.errors import InputError

BODY = b"some text\n" * 1000
CHECKSUM = hashlib.sha256(BODY).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == "/missing" else 200)
        if self.path != "/short-unannounced":
            self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"/whole": BODY, "/other": BODY[::-1]}.get(self.path, BODY[:3000]))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("MERGELAB_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "cause"),
    [("short", "Incomplete"), ("short-unannounced", "sha256"), ("other", "sha256"), ("missing", "404")],
)
def test_a_failed_download_leaves_nothing_and_the_next_place_is_tried(address, tmp_path, path, cause):
    with pytest.raises(InputError, match=f"/{path}: .*{cause}"):
        fetch(Download(sha256=CHECKSUM, url=f"{address}/{path}"))
    assert not list((tmp_path / "downloads").iterdir())
    assert fetch(Download(sha256=CHECKSUM, url=[f"{address}/{path}", f"{address}/whole"])).read_bytes() == BODY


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
