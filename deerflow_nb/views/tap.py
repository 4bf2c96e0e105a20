"""Hearing the card's buttons while a cell blocks the kernel.

A kernel reads no shell message until the running cell ends. This takes the messages for our own
widgets off the stream as they arrive, and passes on the rest. It is ipykernel's private API, so
it lives only here, is feature-detected, and is in place only while a card is live.
"""

import functools
import threading
from collections.abc import Callable
from typing import Any

_CONTROL = "jupyter.widget.control"  # how a reloaded page asks for the widgets' state


class Tap:
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._stream: Any = getattr(kernel, "shell_stream", None)
        self._widgets: dict[str, Any] = {}
        self._control: set[str] = set()
        self._original: Callable[[Any], Any] | None = None
        self._lock = threading.RLock()
        self.busy_with: Any = None  # the request of the cell that is blocking

    @property
    def available(self) -> bool:
        return callable(getattr(self._stream, "_recv_callback", None))

    def listen(self, widget: Any) -> None:
        with self._lock:
            self._widgets[widget.model_id] = widget
            if self._original is None and self.available:
                self._original, self._stream._recv_callback = self._stream._recv_callback, self._receive

    def forget(self, widget: Any) -> None:
        with self._lock:
            self._widgets.pop(widget.model_id, None)
            if not self._widgets and self._original:
                self._stream._recv_callback, self._original = self._original, None

    def pump(self) -> None:
        """Before ipykernel 7 the stream is read by the very thread that is blocked."""
        on_that_thread = threading.current_thread() is threading.main_thread()
        if self._original and on_that_thread and not getattr(self._kernel, "shell_channel_thread", None):
            import zmq

            self._stream.flush(zmq.POLLIN)

    def _receive(self, frames: Any) -> Any:
        session, original = self._kernel.session, self._original or self._stream._recv_callback
        try:
            _, parts = session.feed_identities(frames, copy=False)
            kind, content = session.unpack(parts[1].bytes)["msg_type"], session.unpack(parts[4].bytes)
            comm = content.get("comm_id")
        except (ValueError, LookupError, AttributeError):
            return original(frames)
        if self.busy_with and kind == "comm_open" and content.get("target_name") == _CONTROL:
            self._control.add(comm)
        widget = self._widgets.get(comm) if kind == "comm_msg" else None
        if not widget and not (comm in self._control and self.busy_with and kind.startswith("comm_")):
            return original(frames)
        message = session.deserialize(parts, copy=False)  # checks the signature, and uses it up
        if widget:
            widget._handle_msg(message)
        else:
            getattr(self._kernel.comm_manager, kind)(self._stream, None, message)
        # A widget sends its next change only once it has seen the kernel finish with this one.
        self._status("idle", message)
        if self.busy_with:
            self._status("busy", self.busy_with)
        return None

    def _status(self, state: str, parent: Any) -> None:
        self._kernel.session.send(
            self._kernel.iopub_socket, "status", {"execution_state": state}, parent=parent
        )


@functools.cache
def tap_of(kernel: Any) -> Tap:
    """Two on one stream would undo each other."""
    return Tap(kernel)
