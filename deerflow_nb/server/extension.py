"""What Jupyter loads. The client is imported off its loop, and the agent only by the first run."""

import atexit
import threading
from concurrent.futures import ThreadPoolExecutor

from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from tornado.ioloop import IOLoop

from deerflow_nb.server.handler import Handler, Workers
from deerflow_nb.server.route import PREFIX


def _load_jupyter_server_extension(app: ServerApp) -> None:
    workers = Workers(ThreadPoolExecutor(4, "deerflow-read"), ThreadPoolExecutor(16, "deerflow-work"))
    pattern = url_path_join(app.base_url, PREFIX, ".*")
    app.web_app.add_handlers(".*$", [(pattern, Handler, {"workers": workers})])  # type: ignore[no-untyped-call]
    # Only once the server is listening, which commands such as `jupyter server extension list` never are.
    IOLoop.current().add_callback(threading.Thread(target=_start_scheduler, args=[app], daemon=True).start)


def _start_scheduler(app: ServerApp) -> None:
    from deerflow_nb.client import DeerFlowClient
    from deerflow_nb.schedules.scheduler import Scheduler

    scheduler = Scheduler(DeerFlowClient(folder=app.root_dir), log=app.log, in_server=True)
    scheduler.start()
    atexit.register(scheduler.stop)
