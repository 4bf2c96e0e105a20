"""The wire format, shared by host and worker: two lengths, a JSON message, then raw bytes."""

import json
import os
import struct
from typing import Any

LENGTHS = struct.Struct("!II")
MAX_MESSAGE_BYTES = 32 << 20

# What one execution may show. The worker keeps to these, and the host ends a worker that does not.
MAX_TEXT_CHARACTERS = 30_000
MAX_DISPLAYS = 50
MAX_DISPLAY_BYTES = 10 << 20
MAX_TOTAL_DISPLAY_BYTES = 40 << 20
MAX_FAILURE_CHARACTERS = 2_000

Message = dict[str, Any]


def pack(message: Message, payload: bytes = b"") -> bytes:
    try:
        text = json.dumps(message, ensure_ascii=False, allow_nan=False)
    except ValueError:  # JSON has no NaN or infinity
        text = json.dumps(json.loads(json.dumps(message), parse_constant=lambda _: None), ensure_ascii=False)
    body = text.encode(errors="replace")
    return LENGTHS.pack(len(body), len(payload)) + body + payload


def failed(name: str, message: str, line: int = 0) -> Message:
    """The reply to a request that did not succeed."""
    failure = {"name": name[:100], "message": message[:MAX_FAILURE_CHARACTERS], "line": line}
    return {"kind": "reply", "failure": failure}


class Link:
    """Blocking frames over two descriptors. It never reads ahead, so `select` tells the truth."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self.incoming = incoming
        self.outgoing = outgoing

    def send(self, message: Message, payload: bytes = b"") -> None:
        self.send_packed(pack(message, payload))

    def send_packed(self, frame: bytes) -> None:
        rest = memoryview(frame)
        while rest:
            rest = rest[os.write(self.outgoing, rest) :]

    def receive(self) -> tuple[Message, bytes]:
        message_size, payload_size = LENGTHS.unpack(self._read(LENGTHS.size))
        return json.loads(self._read(message_size)), self._read(payload_size)

    def close(self) -> None:
        os.close(self.incoming)
        os.close(self.outgoing)

    def _read(self, size: int) -> bytes:
        parts = []
        while size:
            part = os.read(self.incoming, min(size, 1 << 20))
            if not part:
                raise EOFError
            parts.append(part)
            size -= len(part)
        return b"".join(parts)
