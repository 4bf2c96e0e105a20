"""Image and video generation against a stand-in for OpenAI's API on loopback."""

import asyncio
import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from deerflow_nb.config.media import MediaConfig, MediaEndpoint
from deerflow_nb.errors import ConfigError, ModelError, UsageError
from deerflow_nb.media import generation
from deerflow_nb.media.generation import generate_image, generate_video

KEY = "sk-media-0123456789abcdef"
PNG, MP4 = b"\x89PNG\r\n\x1a\npixels", b"\0\0\0\x18ftypmp42frames"
IMAGE = 200, {"data": [{"b64_json": base64.b64encode(PNG).decode()}]}


def job(status, **others):
    return 200, {"id": "video_1", "object": "video", "status": status, **others}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((f"{self.command} {self.path}", self.headers.get("Authorization"), sent))
        replies = self.server.replies
        status, body = replies.pop(0) if len(replies) > 1 else replies[0]
        self.send_response(status)
        if status == 302:
            self.send_header("Location", body)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def serve(monkeypatch):
    """Starts a server that gives these replies in turn, and repeats the last."""
    monkeypatch.setenv("no_proxy", "*")
    servers = []

    def start(*replies):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.replies, server.seen, server.url = list(replies), [], f"http://127.0.0.1:{server.server_port}"
        server.endpoint = MediaEndpoint("painter", f"{server.url}/v1/", KEY)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def test_an_image(serve):
    server = serve(IMAGE)
    assert asyncio.run(generate_image(server.endpoint, "A deer", "1024x1024")) == PNG
    [(request, key, sent)] = server.seen
    assert (request, key) == ("POST /v1/images/generations", f"Bearer {KEY}")
    assert json.loads(sent) == {"model": "painter", "prompt": "A deer", "size": "1024x1024"}
    config = MediaConfig(image=server.endpoint)
    assert config.kinds == ("image",) and KEY not in repr(config)


def test_a_returned_url_on_the_same_host_is_fetched_without_the_key(serve):
    files = serve((200, PNG))
    server = serve((200, {"data": [{"url": f"{files.url}/a.png"}]}))
    assert asyncio.run(generate_image(server.endpoint, "A deer")) == PNG
    assert files.seen == [("GET /a.png", None, b"")]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_another_private_host_is_refused_directly_and_after_a_redirect(serve, scheme):
    files = serve((200, PNG))
    url = f"{scheme}://localhost:{files.server_port}/a.png"
    for replies in ([(200, {"data": [{"url": url}]})], [(200, {"data": [{"url": "/a"}]}), (302, url)]):
        with pytest.raises(ModelError, match="neither its own host"):
            asyncio.run(generate_image(serve(*replies).endpoint, "A deer"))
    assert files.seen == []


def test_the_usual_key_goes_only_to_the_usual_endpoint(serve):
    usual, other = serve(IMAGE), serve(IMAGE)
    environment = {"OPENAI_BASE_URL": usual.url, "OPENAI_API_KEY": KEY}
    for endpoint in (MediaEndpoint("painter"), MediaEndpoint("painter", other.url)):
        asyncio.run(generate_image(endpoint, "A deer", environment=environment))
    assert (usual.seen[0][1], other.seen[0][1]) == (f"Bearer {KEY}", None)


def test_openai_is_not_asked_for_a_video(serve, monkeypatch):
    server = serve((404, {}))
    monkeypatch.setattr("deerflow_nb.media.service.OPENAI_URL", server.url)
    with pytest.raises(ConfigError, match="shut its video service down"):
        asyncio.run(generate_video(MediaEndpoint("painter"), "A deer", environment={"OPENAI_API_KEY": KEY}))
    assert server.seen == []


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ((401, {"error": {"message": f"Wrong key {KEY[:12]}***"}}), "refused the key"),
        ((400, {"error": {"message": f"Bad size for {KEY}"}}), "Bad size for .hidden key"),
        ((503, b"<html>"), "busy or failing"),
        ((200, b"<html>"), "OpenAI's format"),
        ((200, {"data": []}), "no image"),
        ((200, {"data": [{"b64_json": "PGh0bWw+"}]}), "no image"),
        ((200, b" " * 2001), "sent over"),
    ],
)
def test_failures_are_told_without_the_key(serve, monkeypatch, reply, said):
    monkeypatch.setattr(generation, "MAX_IMAGE_BYTES", 2000)
    with pytest.raises(ModelError, match=said) as caught:
        asyncio.run(generate_image(serve(reply).endpoint, "A deer"))
    assert KEY[:12] not in str(caught.value)


def test_mistakes_cost_no_request(serve):
    endpoint = (server := serve(IMAGE)).endpoint
    for call, error in [
        (generate_image(endpoint, " "), UsageError),
        (generate_image(endpoint, "A deer", "large"), UsageError),
        (generate_video(endpoint, "A deer", 0), UsageError),
        (generate_image(replace(endpoint, api_key="$UNSET"), "A deer"), ConfigError),
        (generate_image(replace(endpoint, api_key="“key”"), "A deer"), ConfigError),
        (
            generate_image(replace(endpoint, base_url=server.url.removeprefix("http://")), "A deer"),
            ConfigError,
        ),
    ]:
        with pytest.raises(error):
            asyncio.run(call)
    assert server.seen == []


def test_a_video_is_created_polled_and_downloaded(serve):
    server = serve(job("queued"), (502, b""), job("in_progress", progress=50), job("completed"), (200, MP4))
    progress = []
    assert asyncio.run(generate_video(server.endpoint, "A deer", 8, on_progress=progress.append)) == MP4
    polls = ["GET /v1/videos/video_1"] * 3
    assert [seen[0] for seen in server.seen] == ["POST /v1/videos", *polls, "GET /v1/videos/video_1/content"]
    assert b'name="seconds"\r\n\r\n8\r\n' in server.seen[0][2] and progress == [0, 0, 0.5]


def test_a_video_that_fails_or_never_ends(serve):
    failed = serve(job("queued"), job("failed", error={"code": "x", "message": "Blocked."}))
    with pytest.raises(ModelError, match="made no video: Blocked"):
        asyncio.run(generate_video(failed.endpoint, "A deer"))
    with pytest.raises(ModelError, match="did not finish"):
        asyncio.run(generate_video(replace(serve(job("queued")).endpoint, timeout_seconds=0.3), "A deer"))
