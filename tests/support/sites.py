"""Web sites on loopback, and a SearXNG-style search endpoint over a folder of pages."""

import functools
import json
import math
import mimetypes
import re
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str  # as sent: the path with its query
    headers: dict
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))


@dataclass
class Response:
    body: object = b""  # bytes, text, a dict for JSON, or an iterator of bytes to stream
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(url):
    return Response(status=302, headers={"Location": url})


def page(title, *paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{body}</main>"


class Site:
    """Serves `routes`, then `/search`, then the files in `folder`.

    A route is a Response or its body, a list of them to give in turn, or a function of the Request.
    """

    def __init__(self, folder=None, routes=None, host="127.0.0.1", port=0, delay=0.0, tls=None):
        self.folder, self.routes, self.delay = folder and Path(folder), dict(routes or {}), delay
        self.requests = []
        self.peak = self._active = 0  # requests being answered at once
        self._lock = threading.Lock()
        self._server = _Server((host, port), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.host, self.port = host, self._server.server_address[1]
        self._scheme = "https" if tls else "http"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/"):
        return f"{self._scheme}://{self.host}:{self.port}{path}"

    def settings(self):
        """The `web` section that searches this site, and may fetch from no other private one."""
        return {"allow_hosts": [f"{self.host}:{self.port}"], "search": "searxng", "search_url": self.url()}

    @property
    def queries(self):
        return [request.query.get("q") for request in self.requests if request.path == "/search"]

    @property
    def fetched(self):
        return [request.target for request in self.requests if request.path != "/search"]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            self._active += 1
            self.peak = max(self.peak, self._active)
        try:
            time.sleep(self.delay)
            found = self.routes.get(request.path, self._search if request.path == "/search" else self._file)
            if isinstance(found, list):
                found = found.pop(0) if len(found) > 1 else found[0]
            found = found(request) if callable(found) else found
            return found if isinstance(found, Response) else Response(found)
        finally:
            with self._lock:
                self._active -= 1

    def _file(self, request):
        path = self.folder and self.folder / request.path.lstrip("/")
        if not path or ".." in path.parts or not path.is_file():
            return Response("Not found", 404)
        content_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
        return Response(path.read_bytes(), headers={"Content-Type": content_type})

    def _search(self, request):
        if request.query.get("format") != "json":
            return Response("Forbidden", 403)
        if not (query := request.query.get("q")):
            return Response({"error": "No query"}, 400)
        with self._lock:
            index = self._index
        scores = Counter()
        for word in set(_words(query)):
            holders = {path: counts[word] for path, (_, _, counts) in index.items() if word in counts}
            for path, count in holders.items():
                scores[path] += math.log(1 + len(index) / len(holders)) * count / (count + 5)
        results = [
            {"url": self.url(path), "title": index[path][0], "content": index[path][1], "engine": "folder"}
            for path, _ in scores.most_common(20)
        ]
        return {"query": query, "results": results, "answers": [], "unresponsive_engines": []}

    @functools.cached_property
    def _index(self):
        pages = {path: body for path, body in self.routes.items() if isinstance(body, str)}
        for path in sorted(self.folder.rglob("*.html")) if self.folder else ():
            pages[quote(f"/{path.relative_to(self.folder).as_posix()}")] = path.read_text("utf-8", "replace")
        index = {}
        for path, html in pages.items():
            title = match[1] if (match := re.search(r"<title>(.*?)</title>", html, re.S)) else path
            text = re.sub(r"<[^>]*>", " ", html)
            index[path] = (
                title,
                " ".join(text[:4000].split())[:200],
                Counter(_words(text) + _words(title) * 20),
            )
        return index


def _words(text):
    return re.findall(r"[a-z0-9_]+|[\u3400-\u9fff]", text.lower())


class _Server(ThreadingTCPServer):
    request_queue_size = 128
    daemon_threads = True


class _Handler(BaseHTTPRequestHandler):
    def _reply(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.site.answer(Request(self.command, self.path, dict(self.headers), sent))
        body, headers = response.body, {"Content-Type": "text/html; charset=utf-8"}
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"}
        if isinstance(body, str | bytes):
            body = [body.encode() if isinstance(body, str) else body]
            headers["Content-Length"] = len(body[0])
        with suppress(OSError):  # a client that has had enough hangs up
            self.send_response(response.status)
            for name, value in (headers | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in body:
                self.wfile.write(chunk)

    do_GET = do_POST = do_CONNECT = _reply

    def log_message(self, *arguments):
        pass
