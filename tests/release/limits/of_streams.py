"""What comes out of a sandbox, a container or an MCP server. Each of them is played by a script."""

import asyncio
import itertools
import json
import sys
import zlib
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
from mcp_servers.support import Driver
from support.sites import Response, Site

from deerflow_nb.data.arrow_arrays import split_arrow
from deerflow_nb.data.packet import encode, load
from deerflow_nb.data.tree import Node
from deerflow_nb.sandbox import frames
from deerflow_nb.sandbox.containers import trees, wire
from deerflow_nb.sandbox.containers.link import Link
from deerflow_nb.sandbox.session import Session
from limits import says, trial, written

MB = 1 << 20


class Endless:
    """A worker's transport, or a container's stream, that announces a frame and then never stops."""

    complaints = b""

    def __init__(self, header):
        self._pieces = itertools.chain([header], itertools.repeat(b" " * MB))

    async def receive(self):
        await asyncio.sleep(0)
        return next(self._pieces)

    async def read(self, size):
        data = bytearray()
        while len(data) < size:
            data += await self.receive()
        return data

    async def wait(self, *_):
        pass

    def kill(self, *_):
        pass

    write, send, close = kill, wait, wait


async def from_a_worker(message_size, payload_size):
    session = Session(Endless(frames.LENGTHS.pack(message_size, payload_size)), None, "scripted", 60)
    return await session.read_file("a.txt", 20 * MB)


async def from_a_container(size):
    records, engine = SimpleNamespace(retire=lambda *_: ""), SimpleNamespace(noun="container")
    stream = Endless(wire.HEADER.pack(wire.WORKER, 0, size))
    return await Link(stream, engine, SimpleNamespace(name="name"), records).wait()


def refused_frames(name, limit, ask):
    for size in (limit + 1, 2**32 - 1):
        trial(f"{name} of {size:,} bytes", "malformed message", lambda size=size: asyncio.run(ask(size)))


refused_frames("a sandbox's message", 32 * MB, lambda size: from_a_worker(size, 0))
refused_frames("a sandbox's file", 20 * MB, lambda size: from_a_worker(2, size))
refused_frames("a container's frame", 64 * MB, from_a_container)


@says("^100 levels$")
def folders_in_a_container():
    written("d/" * 101 + "a.txt", "x")
    return f"{max(path.count('/') + 1 for path in trees.scan(Path()))} levels"


def loading(value):
    def attempt():
        with Path("packet").open("wb") as file:
            encode(value, allow_pickle=False).write(file)
        return type(load("packet", allow_pickle=False))

    return attempt


def empty_slots(count):
    return Node("arrow.gaps", np.zeros(count, bool), split_arrow(pa.array([], pa.binary(MB))))


trial("rows of a table", "too many rows", loading(pd.DataFrame(index=pd.RangeIndex(2**32 + 1))))
for count in (65_537, 2**32):
    labels, codes = pd.RangeIndex(count), np.zeros(1, "i4")
    trial(f"{count:,} categories", "too long", loading(Node("column.categorical", codes, labels, False)))
    trial(f"{count:,} labels", "too long", loading(Node("index.multi", [None], [labels], codes)))
    sparse = Node("column.sparse", min(count, 2**31 - 1), codes, np.ones(1), 0.0, "integer")
    trial(f"{count:,} sparse labels", "too many rows", loading(Node("index", None, sparse, None)))
for count in (1025, 10**6):
    trial(f"{count:,} MB of empty Arrow slots", "too much room", loading(empty_slots(count)))


def listed(entry):
    driver = Driver()
    try:
        return driver.load(server=entry) or [len(tool.description) for tool in driver.tools.values()]
    finally:
        driver.close()


def over_http(listing):
    def route(request):
        if request.method != "POST" or "id" not in (asked := json.loads(request.body)):
            return Response(status=202 if request.method == "POST" else 405)
        if asked["method"] == "initialize":
            about = {"protocolVersion": "2025-06-18", "serverInfo": {"name": "scripted", "version": "1"}}
            found = about | {"capabilities": {"tools": {}}}
        elif isinstance(found := listing(), Response):
            return found
        return {"jsonrpc": "2.0", "id": asked["id"], "result": found}

    def attempt():
        with Site(routes={"/": route}) as site:
            return listed({"type": "http", "url": site.url()})

    return attempt


def spaces(start=b""):
    return itertools.chain([start], itertools.repeat(b" " * MB))


def gzipped(pieces):
    packer = zlib.compressobj(wbits=31)
    return (packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) for piece in pieces)


JSON, EVENTS = {"Content-Type": "application/json"}, {"Content-Type": "text/event-stream"}
ENDLESS_REPLIES = {
    "JSON": lambda: Response(spaces(), headers=JSON),
    "an error": lambda: Response(spaces(), 400, JSON),
    "gzip": lambda: Response(gzipped(spaces()), headers=JSON | {"Content-Encoding": "gzip"}),
    "an event": lambda: Response(spaces(b"data: "), headers=EVENTS),
}
for name, reply in ENDLESS_REPLIES.items():
    trial(f"an MCP reply over HTTP, as {name}", "over 32 MB", over_http(reply))


@says("over 32 MB")
def an_mcp_reply_over_sse():
    asked = SimpleQueue()

    def events():
        yield b"event: endpoint\ndata: /messages\n\n"
        asked.get()
        yield from spaces(b"data: ")

    routes = {"/": Response(events(), headers=EVENTS), "/messages": lambda request: asked.put(request) or ""}
    with Site(routes=routes) as site:
        return listed({"type": "sse", "url": site.url()})


@says("over 32 MB")
def an_mcp_reply_over_stdio():
    script = "import os\ninput()\nwhile True: os.write(1, b' ' * 2**20)"
    return listed({"command": sys.executable, "args": ["-S", "-c", script], "cwd": str(Path.cwd())})


def tools(count, numbers, description=""):
    about = {"inputSchema": {"type": "object"}, "description": description}
    return {"tools": [{"name": f"t{next(numbers)}"} | about for _ in range(count)]}


numbers = itertools.count()
trial("MCP tools", "over 2,000 tools", over_http(lambda: tools(2001, numbers)))
trial("endless pages of tools", "over 2,000", over_http(lambda: tools(500, numbers) | {"nextCursor": "more"}))
trial("an MCP tool's description", r"^\[2000\]$", over_http(lambda: tools(1, numbers, "x" * 2001)))
