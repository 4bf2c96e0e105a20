"""An OpenAI-compatible server on loopback that says what a test tells it to, and checks requests strictly."""

import itertools
import json
import re
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-4f9a7c21d8e3b6a05c"
_ids = itertools.count(1)


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments), or a raw tool-call delta
    finish: str | None = None
    delay: float = 0  # before the first byte
    drip: float = 0  # between words
    extra: dict = field(default_factory=dict)
    usage: dict | None = None
    ending: str = "clean"  # or "cut", "unfinished", "stall", "idle" (empty chunks for ever)
    hold: threading.Event | None = None  # the stream ends once this is set


@dataclass
class Error:
    status: int
    message: str = "Something went wrong"
    headers: dict = field(default_factory=dict)
    code: str | None = None


def call(name, /, text="", **arguments):
    return Reply(text, [(name, arguments)])


def python(code, text="", **more):
    return call("python", text, code=code, **more)


def tasks(*prompts, kind="coder", **more):
    return Reply(calls=[("task", {"prompt": p, "subagent_type": kind, **more}) for p in prompts])


def text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def everything(body):
    return "\n".join(map(text_of, body["messages"]))


def last(body):
    return text_of(body["messages"][-1])


def by_question(scripts):
    """Each conversation gets the script of the last key that a user message ends with, a reply per turn."""

    def respond(body):
        messages = body["messages"]
        for index in reversed(range(len(messages))):
            if messages[index]["role"] == "user":
                found = [(text_of(messages[index]).rfind(key), len(key), key) for key in scripts]
                if (best := max(found))[0] >= 0:
                    script = scripts[best[2]]
                    turn = sum(message["role"] == "assistant" for message in messages[index:])
                    return script[min(turn, len(script) - 1)]
        return Error(400, f"No script for: {last(body)[-200:]}")

    return respond


def violation(body):
    """What the strictest providers refuse."""
    messages, owed, seen = body.get("messages") or [], [], set()
    if not messages or messages[-1]["role"] == "assistant":
        return "the conversation must end with a user or tool message"
    for index, message in enumerate(messages):
        role = message["role"]
        if role == "tool":
            if not owed or message["tool_call_id"] != owed.pop(0):
                return f"message {index} answers no open tool call"
            continue
        if owed:
            return f"message {index} comes between a tool call and its result"
        if role == "system" and index:
            return "a system message must come first"
        if index and role == messages[index - 1]["role"]:
            return f"message {index} repeats the role {role}"
        if not message.get("content") and not message.get("tool_calls"):
            return f"message {index} is empty"
        for made in message.get("tool_calls", ()):
            if (
                not re.fullmatch(r"[\w-]{1,64}", made["function"]["name"])
                or not made["id"]
                or made["id"] in seen
            ):
                return f"message {index} has a tool call with a bad name or id"
            try:
                assert isinstance(json.loads(made["function"]["arguments"]), dict)
            except (ValueError, AssertionError):
                return f"message {index} has tool arguments that are not a JSON object"
            seen.add(made["id"])
            owed.append(made["id"])
    return "a tool call has no result" if owed else None


class ScriptedModel(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 512

    def __init__(self, strict=True, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.requests, self.arrivals, self.sizes, self.keys, self.violations = [], [], [], [], []
        self.strict, self.key = strict, KEY
        self.active = self.most_active = 0
        self.lock, self.closing = threading.Lock(), threading.Event()
        self.script()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def script(self, *replies):
        """Replies in order, or one function of the request."""
        if len(replies) == 1 and callable(replies[0]):
            self.respond = replies[0]
        else:
            waiting = list(replies)
            self.respond = lambda body: waiting.pop(0) if waiting else Error(400, "The script has run out")

    def environment(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY, "DEERFLOW_MODEL": "scripted"}

    def entry(self, name, **settings):
        """An item for `models` in the settings."""
        return {"name": name, "model": name, "base_url": self.url, "api_key": KEY} | settings

    def handle_error(self, request, client_address):
        import sys

        if not isinstance(sys.exception(), ConnectionError):  # a client may hang up at any time
            super().handle_error(request, client_address)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *args):
        pass

    def do_POST(self):
        server, raw = self.server, self.rfile.read(int(self.headers["content-length"]))
        if len(raw) < int(self.headers["content-length"]):
            raise ConnectionResetError  # the client was killed while it was sending
        arrived, body = time.time(), json.loads(raw)
        with server.lock:
            server.requests.append(body)
            server.arrivals.append(arrived)
            server.sizes.append(len(raw))
            server.latest = self.path, self.headers
            server.keys.append(self.headers.get("authorization", "").removeprefix("Bearer "))
            server.active += 1
            server.most_active = max(server.most_active, server.active)
        try:
            if server.key and self.headers.get("authorization") != f"Bearer {server.key}":
                return self._error(Error(401, f"Incorrect API key provided: {server.keys[-1]}"))
            if server.strict and (problem := violation(body)):
                server.violations.append(problem)
                return self._error(Error(400, problem))
            reply = server.respond(body)
            reply = reply(body) if callable(reply) else reply
            if isinstance(reply, Error):
                return self._error(reply)
            reply = Reply(reply) if isinstance(reply, str) else reply
            server.closing.wait(reply.delay) if reply.delay else None
            usage = reply.usage or {"prompt_tokens": len(raw) // 4, "completion_tokens": 20}
            usage = usage | {"total_tokens": usage["prompt_tokens"] + usage["completion_tokens"]}
            (self._stream if body.get("stream") else self._whole)(reply, body, usage)
        finally:
            with server.lock:
                server.active -= 1

    def _json(self, status, content, headers=()):
        encoded = json.dumps(content).encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(encoded),
            **dict(headers),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(encoded)

    def _error(self, error):
        self._json(error.status, {"error": {"message": error.message, "code": error.code}}, error.headers)

    def _calls(self, reply):
        for index, made in enumerate(reply.calls):
            if isinstance(made, tuple):
                function = {"name": made[0], "arguments": json.dumps(made[1])}
                made = {"id": f"call_{next(_ids)}", "type": "function", "function": function}
            yield {"index": index} | made

    def _whole(self, reply, body, usage):
        message = {"role": "assistant", "content": reply.text, "tool_calls": list(self._calls(reply)) or None}
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if reply.calls else "stop"}
        self._json(
            200,
            {
                "id": f"r{next(_ids)}",
                "object": "chat.completion",
                "model": body["model"],
                "choices": [choice],
                "usage": usage,
            },
        )

    def _stream(self, reply, body, usage):
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        identity, pending = (
            {"id": f"r{next(_ids)}", "object": "chat.completion.chunk", "model": body["model"]},
            [],
        )

        def send(delta=None, finish=None, **more):
            choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish}]
            pending.append(f"data: {json.dumps(identity | {'choices': choices} | more)}\n\n")

        def flush(end=b""):
            data = "".join(pending).encode()
            pending.clear()
            self.wfile.write((b"%x\r\n%s\r\n" % (len(data), data) if data else b"") + end)

        send({"role": "assistant", "content": ""} | reply.extra)
        for word in re.findall(r"\s*\S+\s*", reply.text):
            send({"content": word})
            if reply.drip:
                flush()
                self.server.closing.wait(reply.drip)
        for made in self._calls(reply):
            send({"tool_calls": [made]})
        if reply.hold:
            flush()
            reply.hold.wait(120)
        while reply.ending == "idle" and not self.server.closing.wait(0.05):
            send({"content": ""})
            flush()
        if reply.ending in ("cut", "stall"):
            flush()
            self.server.closing.wait(120 * (reply.ending == "stall"))
            self.close_connection = True
            return self.connection.shutdown(socket.SHUT_RDWR)
        if reply.ending == "clean":
            send({}, reply.finish or ("tool_calls" if reply.calls else "stop"))
            if body.get("stream_options", {}).get("include_usage"):
                send(usage=usage)
            pending.append("data: [DONE]\n\n")
        flush(b"0\r\n\r\n")
