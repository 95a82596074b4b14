import hashlib
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from facetui.engine.core import weights
from facetui.engine.core.errors import FacetuiError
from facetui.engine.core.weights import HubFile

CONTENT = bytes(range(256)) * 40
KNOWN = HubFile("maker/net", "net.onnx", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path)
        self.send_response(404 if content is None else 200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", f'"{hashlib.sha256(content or b"").hexdigest()}"')
        self.send_header("Content-Length", str(len(content or b"")))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.files.get(self.path, b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A hub on loopback that holds KNOWN, with an empty cache."""
    constants = pytest.importorskip("huggingface_hub.constants", reason="needs the extra facetui[deep]")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.files = [], {"/maker/net/resolve/main/net.onnx": CONTENT}
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("FACETUI_WEIGHTS", raising=False)
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_a_download_reports_progress_and_is_then_found_without_the_hub(hub, capfd):
    reports = []
    [path] = weights.download([KNOWN], lambda *report: reports.append(report))
    assert path.read_bytes() == CONTENT
    assert reports[-1] == ("Downloading net.onnx", len(CONTENT), len(CONTENT))
    assert set(hub.requests) == set(hub.files)
    hub.requests.clear()
    assert weights.require(KNOWN) == path and weights.download([KNOWN]) == [path]
    assert not hub.requests and capfd.readouterr() == ("", "")


def test_missing_weights_are_not_fetched_unasked(hub):
    with pytest.raises(FacetuiError, match=r"weights --download.*FACETUI_WEIGHTS"):
        weights.require(KNOWN)
    assert not hub.requests


def test_an_altered_copy_in_the_cache_is_refused_and_replaced_by_a_download(hub):
    [path] = weights.download([KNOWN])
    path.resolve().chmod(0o600)
    path.write_bytes(CONTENT[::-1])
    with pytest.raises(FacetuiError, match=r"altered.*FACETUI_WEIGHTS"):
        weights.require(KNOWN)
    assert weights.download([KNOWN])[0].read_bytes() == CONTENT


def test_failed_downloads_are_one_line_with_the_mend(hub):
    with pytest.raises(FacetuiError, match=r"^.*answered 404.*FACETUI_WEIGHTS=FOLDER$"):
        weights.download([KNOWN._replace(file="other.onnx")])
    with pytest.raises(FacetuiError, match=r"^.*wrong hash.*FACETUI_WEIGHTS=FOLDER$"):
        weights.download([KNOWN._replace(sha256="0" * 64)])


def test_the_progress_callback_can_cancel(hub):
    def cancel(stage, done, total):
        if done:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        weights.download([KNOWN], cancel)
    assert weights.locate(KNOWN) is None


def test_a_users_file_is_fetched_by_its_name(hub):
    hub.files["/me/mine/resolve/main/onnx/model.onnx"] = b"mine"
    mine = HubFile.parse("hf:me/mine/onnx/model.onnx")
    with pytest.raises(FacetuiError, match=r"--download hf:me/mine/onnx/model\.onnx"):
        weights.require(mine)
    weights.download([mine])
    assert weights.require(mine).read_bytes() == b"mine"


@pytest.mark.parametrize(
    "name", ["hf:me/mine", "hf:me/mine/", "hf:../mine/a", "hf:me/mine/../a", "hf:a/b//c"]
)
def test_malformed_names_are_refused(name):
    with pytest.raises(FacetuiError, match="OWNER/REPO/FILE"):
        HubFile.parse(name)


def test_the_users_folder_needs_no_hub_client_and_is_never_overwritten(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub.constants", None)
    monkeypatch.setenv("FACETUI_WEIGHTS", os.fspath(tmp_path))
    with pytest.raises(FacetuiError, match=r"facetui\[deep\]"):
        weights.require(KNOWN)
    (tmp_path / "net.onnx").write_bytes(CONTENT)
    assert weights.require(KNOWN) == tmp_path / "net.onnx"
    (tmp_path / "net.onnx").write_bytes(b"short")
    with pytest.raises(FacetuiError, match="altered"):
        weights.download([KNOWN])
    assert (tmp_path / "net.onnx").read_bytes() == b"short"


def test_a_folder_of_weights_may_start_with_a_tilde_that_is_no_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~networks").mkdir()
    (tmp_path / "~networks" / KNOWN.file).write_bytes(CONTENT)
    monkeypatch.setenv("FACETUI_WEIGHTS", "~networks")
    assert weights.require(KNOWN).read_bytes() == CONTENT
