"""Feishu's long connection, in a process of its own.

The SDK takes an event loop as it is imported, blocks it, cannot be stopped, and prints the connection's
ticket. Here that harms nobody. Standard input brings the settings, then a line for each event once it is on
record. Standard output carries the events, a line of JSON each.
"""

import json
import logging
import os
import queue
import sys
import threading
from typing import Any

DOWN_SECONDS = 600  # the SDK can give up on reconnecting without saying so


def main() -> None:
    settings, events, sys.stdout = json.loads(sys.stdin.readline()), sys.stdout, sys.stderr
    receipts: queue.Queue[str] = queue.Queue()
    timers: list[threading.Timer] = []

    def hear_parent() -> None:
        for line in sys.stdin:
            receipts.put(line)
        os._exit(0)

    def pass_on(event: Any) -> None:
        print(json.dumps({"event": event.event}), file=events, flush=True)
        receipts.get()  # the SDK tells Feishu that it arrived when this returns

    def lost() -> None:
        timers.append(threading.Timer(DOWN_SECONDS, os._exit, [1]))
        timers[-1].start()

    threading.Thread(target=hear_parent, daemon=True).start()
    logging.disable()
    import lark_oapi as lark

    handler = lark.EventDispatcherHandler.builder("", "")
    handler.register_p2_customized_event("im.message.receive_v1", pass_on)
    client = lark.ws.Client(**settings, event_handler=handler.build())
    client.on_reconnecting, client.on_reconnected = lost, lambda: timers.pop().cancel()
    try:
        client.start()
    except Exception as error:
        print(json.dumps({"error": str(error)}), file=events, flush=True)
    os._exit(1)


if __name__ == "__main__":
    main()
