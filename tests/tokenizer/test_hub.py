"""Fetching from a Hub of the test's own, on this machine."""

import hashlib
import json
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from editing_bases import write_files
from huggingface_hub import constants, hf_api
from tokenizer_support import CHAT, TRAINING, counted

from mergelab.errors import InputError
from mergelab.tokenizer.loading import copy_tokenizer, load_tokenizer, open_tokenizer
from mergelab.tokenizer.specs import commit_of, named
from mergelab.trainers.bpe.training import train_bpe


class Hub(BaseHTTPRequestHandler):
    """One model at one commit. `server.failures` says how often a path that holds some text gets `server.status`."""

    def do_GET(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        files, status, headers = server.files, 200, {"X-Repo-Commit": server.commit}
        server.paths.append(path)
        if failing := next((text for text in +server.failures if text in path), None):
            server.failures[failing] -= 1
            status, body = server.status, b""
        elif "/tree/" in path:
            entries = [{"type": "file", "path": name, "size": len(files[name]), "oid": name} for name in files]
            body = json.dumps(entries).encode()
        elif path.startswith("/api/"):
            body = json.dumps({"id": "org/model", "sha": server.commit}).encode()
        else:
            body = files[path.partition(f"{server.commit}/")[2]]
            headers["ETag"] = hashlib.sha1(body).hexdigest()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {
        "tokenizer.json": train_bpe(counted(TRAINING[1]), 300, special_tokens=CHAT).to_json().encode(),
        "tokenizer_config.json": b'{"eos_token": "<|im_end|>"}',
        "additional_chat_templates/tool_use.jinja": b"with tools",
        "model.safetensors": b"weights",
    }
    server.commit, server.failures, server.status, server.paths = "a" * 40, Counter(), 503, []
    address = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(hf_api.api, "endpoint", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda seconds: None)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("status", [429, 503])
def test_a_file_that_cannot_be_fetched_is_retried_and_never_taken_as_absent(hub, status):
    hub.status, hub.failures["tokenizer_config.json"] = status, 1000
    with pytest.raises(InputError, match=r"hf:org/model cannot be fetched"):
        open_tokenizer("hf:org/model")
    hub.failures["/api/"] = 1000  # now the cache has tokenizer.json, and the Hub answers nothing
    with pytest.raises(InputError, match=r"hf:org/model cannot be fetched"):
        open_tokenizer("hf:org/model")
    hub.failures = Counter({"tokenizer_config.json": 2})
    tokenizer = open_tokenizer("hf:org/model")
    assert tokenizer.special_tokens.eos == "<|im_end|>"
    assert tokenizer.files()["additional_chat_templates/tool_use.jinja"] == b"with tools"
    assert not any("safetensors" in path for path in hub.paths)


def test_without_the_hub_only_a_cache_that_is_known_to_be_whole_is_used(hub, tmp_path, monkeypatch):
    open_tokenizer("hf:org/model")
    hub.failures["/"] = 1000
    assert open_tokenizer("hf:org/model").special_tokens.eos == "<|im_end|>"
    partial = tmp_path / "other/models--org--model"  # as another program may have left it
    write_files(
        partial, {"refs/main": hub.commit, f"snapshots/{hub.commit}/tokenizer.json": hub.files["tokenizer.json"]}
    )
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(partial.parent))
    with pytest.raises(InputError, match="HF_HUB_OFFLINE=1"):
        open_tokenizer("hf:org/model")


def test_a_studys_copy_knows_its_commit_and_keeps_nothing_of_an_earlier_one(hub, tmp_path):
    copy = tmp_path / "copy/tokenizer"
    copy_tokenizer("hf:org/model@refs/pr/1", copy)
    assert (commit_of(copy), list(named(["hf:org/model@refs/pr/1"]))) == ("a" * 40, ["model_refs_pr_1"])
    assert "/api/models/org/model/revision/refs/pr/1" in hub.paths
    hub.commit = "b" * 40
    del hub.files["additional_chat_templates/tool_use.jinja"]
    copy_tokenizer("hf:org/model@refs/pr/1", copy)
    assert commit_of(copy) == "b" * 40
    assert "additional_chat_templates/tool_use.jinja" not in load_tokenizer(copy).files()


def test_a_model_without_a_tokenizer_is_refused(hub):
    del hub.files["tokenizer.json"]
    with pytest.raises(InputError, match="hf:org/model holds none of"):
        open_tokenizer("hf:org/model")
