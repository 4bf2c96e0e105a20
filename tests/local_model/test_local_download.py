import asyncio
import hashlib
import json
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from local_model.support import answers, eventually, start

from deerflow_nb.errors import ModelError
from deerflow_nb.models.local import catalog, files, process
from deerflow_nb.models.local.machine import Machine

pytestmark = pytest.mark.usefixtures("no_model_running", "tiny", "empty_cache")

NAMES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]


def etag(name):
    return hashlib.sha1(name.encode()).hexdigest()


class Hub(BaseHTTPRequestHandler):
    """Refuses one repository. For any other, it starts to send the weights and then stalls."""

    def do_HEAD(self):
        self.send_response(403 if "refused" in self.path else 200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", etag(self.path.rpartition("/")[2]))
        self.send_header("Content-Length", len(self.body()) * (100 if "safetensors" in self.path else 1))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body())
        if "safetensors" in self.path:
            self.rfile.read(1)

    def body(self):
        listing = [{"type": "file", "path": name, "size": 2, "oid": etag(name)} for name in NAMES]
        return json.dumps(listing if "/tree/" in self.path else {"id": "x/y", "sha": "a" * 40}).encode()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        yield server
        server.shutdown()


def test_a_download_reports_progress_and_happens_once(tiny, capfd, request):
    progress = []
    assert answers(start(tiny, progress))
    fractions = [fraction for _, fraction in progress if fraction is not None]
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1
    assert any(0.05 < fraction < 1 for fraction in fractions)
    assert progress[-2][0] == "Downloading SmolLM2-135M-Instruct (0.3 GB)"
    assert {path.name for path in files.find(tiny.repo).iterdir()} == {*NAMES, "generation_config.json"}
    assert capfd.readouterr() == ("", "")

    process.shutdown()
    request.getfixturevalue("hub")  # which could not supply the model
    progress.clear()
    assert answers(start(tiny, progress))
    assert progress == [("Loading SmolLM2-135M-Instruct", None)]


def test_cancelling_stops_the_download_and_leaves_no_partial_file(hub, empty_cache):
    def partial_weights():
        return list(empty_cache.rglob(etag("model.safetensors") + "*.incomplete"))

    async def cancel_midway():
        task = asyncio.create_task(process.endpoint(catalog.choose("someone/slow"), lambda *_: None))
        assert await asyncio.to_thread(eventually, partial_weights)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel_midway())
    assert eventually(lambda: not partial_weights())
    assert not catalog.choose("someone/slow").downloaded


@pytest.mark.usefixtures("hub")
def test_a_refusal_is_explained():
    with pytest.raises(ModelError, match=r"someone/refused.*HTTP 403"):
        start(catalog.choose("someone/refused"))


@pytest.mark.usefixtures("hub")
def test_a_default_that_cannot_be_downloaded_gives_way_to_the_next():
    assert (
        catalog.choose(machine=Machine(memory_gb=32, cores=8)).fallback.fallback.repo
        == catalog.CATALOG[-1][0].repo
    )
    with pytest.raises(ModelError, match="someone/refused-too"):
        start(replace(catalog.choose("someone/refused"), fallback=catalog.choose("someone/refused-too")))


def test_an_unreachable_hub_is_explained(monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(ModelError, match="could not be reached"):
            start(catalog.choose("someone/model"))
