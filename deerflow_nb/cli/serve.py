"""`serve`: schedules and chat channels, with no Jupyter server."""

import logging
import signal
import sys
import threading
from typing import Any

from deerflow_nb import background
from deerflow_nb.cli.parsing import Parser
from deerflow_nb.cli.surface import Surface
from deerflow_nb.errors import UsageError
from deerflow_nb.views.text import printable

CLOSING_SECONDS = 15


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


def serve_arguments(parser: Parser) -> None:
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--no-schedules", action="store_true", help="run only the chat channels")
    only.add_argument("--no-channels", action="store_true", help="run only the schedules")


def serve(surface: Surface, options: Any) -> None:
    """Run schedules and chat channels until stopped."""
    import asyncio

    from deerflow_nb.channels import service as channels
    from deerflow_nb.schedules.scheduler import Scheduler

    shell = sys.modules.get("IPython")
    if (shell and shell.get_ipython()) or threading.current_thread() is not threading.main_thread():
        raise UsageError("`serve` does not end by itself. Run `deerflow-nb serve` in a terminal of its own.")
    client = surface.client
    client.config.require_approval()
    count = len(client.list_schedules()["schedules"])  # a store that cannot be opened is told at once
    log, handler = logging.getLogger("deerflow_nb"), logging.StreamHandler()
    handler.setFormatter(_Plain("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    scheduler, closed = Scheduler(client), threading.Event()

    async def chat() -> None:
        try:
            if not options.no_channels:
                await channels.serve(client)
            if options.no_schedules:
                raise UsageError(
                    "No chat channel is set up, so there is nothing to serve. See docs/channels.md."
                )
            await asyncio.Event().wait()
        finally:
            closed.set()

    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if not options.no_schedules:
            scheduler.start()
            log.info("Serving schedules: %d so far. Ctrl-C stops.", count)
        background.wait_for(chat())
    except KeyboardInterrupt:
        log.info("Stopping.")
    finally:
        signal.signal(signal.SIGTERM, before)
        scheduler.stop()
        closed.wait(CLOSING_SECONDS)
        log.removeHandler(handler)
