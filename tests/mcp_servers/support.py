import socket
import sys
import threading
from pathlib import Path

import psutil
import uvicorn
from mcp.server import MCPServer
from starlette.requests import Request
from starlette.responses import JSONResponse
from support.waiting import until

from deerflow_nb import background
from deerflow_nb.config.mcp import parse
from deerflow_nb.mcp.hub import Hub

HERE = Path(__file__).parent


def awkward(folder, *flags, **settings):
    arguments = ["-S", str(HERE / "awkward_server.py"), *flags]
    return {"command": sys.executable, "args": arguments, "cwd": str(folder)} | settings


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Driver:
    """A hub, used the way a run uses it."""

    def __init__(self):
        self.hub = Hub()

    def load(self, scope="", **entries):
        self.servers, problems = parse(entries, {})
        assert not problems
        tools, problems = background.wait_for(self.hub.tools(self.servers, scope=scope))
        self.tools = {tool.name: tool for tool in tools}
        return problems

    def begin(self, name, **arguments):
        tool = self.tools[name]
        return background.submit(self.hub.call(self.servers[tool.server], tool, arguments))

    def call(self, name, **arguments):
        return self.begin(name, **arguments).result()

    def close(self):
        background.wait_for(self.hub.close())


class Guarded:
    """An OAuth token endpoint, and the SDK's own server behind it. Refresh tokens work once."""

    SECRET = "client-secret-0123456789"

    def __init__(self, kind):
        self.kind, self.lifetime, self.accepting = kind, 3600, True
        self.grants, self.valid, self.refusals = [], set(), 0
        self.refresh_token = "refresh-token-number-0"
        server = MCPServer("guarded", log_level="CRITICAL")
        server.tool(name="token")(lambda: f"You sent {self.last_token}")
        self._app = server.sse_app() if kind == "sse" else server.streamable_http_app()
        listener = socket.create_server(("127.0.0.1", 0))
        self.origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = uvicorn.Config(self._serve, interface="asgi3", log_config=None, timeout_graceful_shutdown=1)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        until(lambda: self._server.started)

    def entry(self, **oauth):
        client = {"token_url": f"{self.origin}/token", "client_id": "notebook", "client_secret": self.SECRET}
        url = f"{self.origin}/{'sse' if self.kind == 'sse' else 'mcp'}"
        return {"type": self.kind, "url": url, "oauth": client | oauth}

    def close(self):
        self._server.should_exit = True
        self._thread.join()

    async def _serve(self, scope, receive, send):
        app = self._app
        if scope["type"] == "http":
            request = Request(scope, receive)
            self.last_token = request.headers.get("authorization", "").removeprefix("Bearer ")
            if scope["path"] == "/token":
                app = self._grant(dict(await request.form()))
            elif self.last_token not in self.valid or not self.accepting:
                self.refusals += 1
                app = JSONResponse({"error": "invalid_token"}, 401)
        await app(scope, receive, send)

    def _grant(self, form):
        if form["client_secret"] != self.SECRET:
            return JSONResponse({"error": "invalid_client", "error_description": str(form)}, 401)
        if form["grant_type"] == "refresh_token" and form["refresh_token"] != self.refresh_token:
            return JSONResponse({"error": "invalid_grant"}, 400)
        self.grants.append(form)
        self.valid.add(token := f"access-token-number-{len(self.grants)}")
        self.refresh_token = f"refresh-token-number-{len(self.grants)}"
        reply = {"access_token": token, "token_type": "bearer", "expires_in": self.lifetime}
        return JSONResponse(reply | {"refresh_token": self.refresh_token})
