"""Loaded into the server under test: an Authorizer that a header steers, and a view of the process."""

import sys
import threading

from jupyter_server.auth import Authorizer
from jupyter_server.base.handlers import APIHandler
from tornado import web
from tornado.ioloop import IOLoop

from deerflow_nb.server import streams

streams.HEARTBEAT_SECONDS = 0.2
on_the_loop = []


class Steered(Authorizer):
    async def is_authorized(self, handler, user, action, resource):
        return action not in handler.request.headers.get("X-Deny", "")


class Probe(APIHandler):
    @web.authenticated
    def get(self):
        self.finish({"modules": list(sys.modules), "on_the_loop": on_the_loop})


def _audit(event, arguments):
    """Notes each file, process or import that the product's own code starts on the event loop."""
    waits = event in ("open", "import", "time.sleep") or event.startswith(("os.", "sqlite3.", "subprocess."))
    if waits and threading.current_thread() is threading.main_thread():
        frame = sys._getframe(1)
        while frame and not (module := frame.f_globals.get("__name__", "")).startswith(
            ("jupyter_s", "tornado")
        ):
            if module.startswith("deerflow_nb"):
                return on_the_loop.append(f"{event} {arguments[0]} in {module}")
            frame = frame.f_back


def _load_jupyter_server_extension(app):
    app.web_app.add_handlers(".*$", [(f"{app.base_url}probe", Probe)])
    IOLoop.current().add_callback(sys.addaudithook, _audit)


def _jupyter_server_extension_points():
    return [{"module": __name__}]
