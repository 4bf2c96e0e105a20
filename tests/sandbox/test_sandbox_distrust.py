"""The host's side, against a scripted worker that has been taken over."""

import asyncio

import pytest

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.frames import LENGTHS, pack
from deerflow_nb.sandbox.session import Session


class ScriptedTransport:
    def __init__(self, answer):
        self.answer = answer
        self.stream = asyncio.StreamReader()

    def write(self, data):
        self.stream.feed_data(self.answer)

    async def read(self, size):
        return await self.stream.readexactly(size)

    def kill(self):
        self.stream.feed_eof()

    async def wait(self):
        return None


def ask(answer, request):
    async def run():
        session = Session(ScriptedTransport(answer), None, "scripted", 60)
        try:
            return await request(session), session.alive
        finally:
            await session.close()

    return asyncio.run(run())


def raw(body):
    return LENGTHS.pack(len(body), 0) + body


BAD_ANSWERS = {
    "huge message": LENGTHS.pack(2**31, 0),
    "unasked payload": LENGTHS.pack(2, 2**31),
    "not json": raw(b"\x80\x04pickle"),
    "not utf-8": raw(b'{"kind": "text", "stream": "stdout", "text": "\xff"}'),
    "deep nesting": raw(b'{"kind": "reply", "value": ' + b"[" * 100_000),
    "unknown kind": pack({"kind": "eval"}),
    "wrong shape": pack({"kind": "display", "data": []}),
    "long failure": pack({"kind": "reply", "failure": {"name": "E", "message": "x" * 10**5}}),
    "text flood": pack({"kind": "text", "stream": "stdout", "text": "x" * 1000}) * 100,
    "display flood": pack({"kind": "display", "data": {}}) * 100,
}


@pytest.mark.parametrize("case", BAD_ANSWERS)
def test_a_malformed_answer_ends_the_sandbox(case):
    execution, alive = ask(BAD_ANSWERS[case], lambda session: session.python("1"))
    assert "malformed" in execution.failure.message
    assert not alive


def test_a_value_of_the_wrong_shape_is_an_error():
    with pytest.raises(SandboxError, match="malformed"):
        ask(pack({"kind": "reply", "value": {"x": 1}}), lambda session: session.variables())


def test_a_file_longer_than_was_asked_for_is_an_error():
    with pytest.raises(SandboxError, match="malformed"):
        ask(pack({"kind": "reply"}, b"too long"), lambda session: session.read_file("f", 3))


def test_deliverables_cannot_name_a_path_outside_outputs():
    names = [
        "outputs/ok",
        "outputs/../../x",
        "/outputs/x",
        "workspace/x",
        "outputs/a\0",
        "outputs/",
        "outputs/.",
    ]
    answer = pack({"kind": "reply", "value": dict.fromkeys(names, "1")})
    assert ask(answer, lambda session: session.deliverables())[0] == {"outputs/ok": "1"}
