"""Seeded noise for the parsers that are our own: a result or a clear error, and nothing else. FUZZ=100 runs longer."""

import asyncio
import json
import os
import random
import zipfile
from contextlib import suppress

import pytest
from deerflow_nb.magics.cell import PARSER
from support.scripted import python

from deerflow_nb import DeerFlowError
from deerflow_nb import events as ev
from deerflow_nb.agent.forms import form_in
from deerflow_nb.citations.checking import check_answer
from deerflow_nb.cli.parsing import Parser, split
from deerflow_nb.cli.verbs import VERBS
from deerflow_nb.options import Budget, Options
from deerflow_nb.replay.sharing import runs_in
from deerflow_nb.run import Run
from deerflow_nb.sandbox import frames
from deerflow_nb.sandbox.channel import Channel
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store
from deerflow_nb.views import saved, text

TIMES = int(os.environ.get("FUZZ", 1))
pytestmark = pytest.mark.timeout(240 * TIMES)
SIGNS = [
    *" \t\n\"'`\\,.-+=%$[](){}<>*_#|:/@!~^&;\0“”，．１２万é\u202e\ud83d",
    "--",
    "```",
    "1e999",
    "9" * 400,
]
ODD_VALUES = [None, "", "x", "../x", -1, 0, 1e308, 2**63, True, [], {}, ["x"], {"x": 1}, "f" * 32, "lead"]


def noise(rng, words, most=12):
    return "".join(
        rng.choice(rng.choice([words, words, SIGNS])) + rng.choice(["", " "])
        for _ in range(rng.randrange(most))
    )


def damaged(rng, value):
    """With one part, at any depth, replaced, dropped or doubled."""
    if not isinstance(value, dict | list) or not value or rng.random() < 0.04:
        return rng.choice(ODD_VALUES)
    value, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (chance := rng.random()) < 0.08:
        del value[key]
    elif chance < 0.16 and isinstance(value, list):
        value.insert(rng.randrange(len(value)), value[key])
    else:
        value[key] = damaged(rng, value[key])
    return value


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("add In euros, it's the clients' rule", ["add", "In", "euros,", "it's", "the", "clients'", "rule"]),
        ("-i a, b, c -f 'x y' --file=\"C:\\a b\"  # why", ["-i", "a,b,c", "-f", "x y", "--file=C:\\a b"]),
        ("""-f 'it'"'"'s "q"' \'\'""", ["-f", 'it\'s "q"', ""]),
    ],
)
def test_options_as_people_type_them(line, words):
    assert split(line) == words


def test_options(capsys):
    rng, parsers, read = random.Random(1), [PARSER], 0
    for name, verb in VERBS.items():
        verb.arguments(parser := Parser(name))
        parsers.append(parser)
    for _ in range(3000 * TIMES):
        parser = rng.choice(parsers)
        with suppress(DeerFlowError):
            read += bool(
                parser.read(split(noise(rng, [*parser._option_string_actions, "a,b", "5", "list"], 5)))
            )
        with suppress(DeerFlowError):
            budget = Budget.parse(noise(rng, ["5", "0.5", "usd", "k", "tokens", "min", "+"], 5))
            assert 0 < (budget.usd or budget.tokens or budget.seconds) < float("inf")
    assert read > 300


def test_numbers_and_citations():
    rng, source = random.Random(2), {"https://a.example/p": "Sales rose 12.5% to 1,250 units in 2024."}
    state = RunState.fold("r", [ev.RunStarted("t", "How many?", Options())])
    words = [
        "12.5%",
        "1,250",
        "-3",
        "2024-01-31",
        "4 million",
        "Sales",
        "](https://a.example/p",
        '"rose 12.5% to"',
    ]
    words += [
        '[it](https://a.example/p "Sales rose 12.5% to")',
        "https://b.example",
        "[1]",
        "Format:",
        "#n[x]",
    ]
    kinds = set()
    for _ in range(1500 * TIMES):
        answer = noise(rng, words, 25).encode(errors="replace").decode()  # as the log has it
        for claim in check_answer(answer, state, [], source):
            assert answer[claim.start : claim.start + len(claim.text)] == claim.text
            kinds.add((claim.kind, claim.supported))
        form_in(answer)
    assert len(kinds) == 4


class Worker:
    def __init__(self, says):
        self.stream, self.says = asyncio.StreamReader(), says
        self.read = self.stream.readexactly

    def write(self, data):
        if self.says is not None:
            self.stream.feed_data(self.says)
            self.kill()

    def kill(self):
        self.says = None
        self.stream.feed_eof()

    async def wait(self):
        return None


def test_sandbox_frames():
    rng = random.Random(3)
    said = [
        {"kind": "text", "stream": "stdout", "text": "hi"},
        {"kind": "display", "data": {"text/plain": "x", "image/png": "AAAA"}, "digest": "d"},
        {"kind": "reply", "value": [1], "failure": None},
    ]

    async def succeeds():
        messages = [damaged(rng, message) if rng.random() < 0.3 else message for message in said]
        stream = bytearray(b"".join(map(frames.pack, messages)))
        for _ in range(rng.choice([0, 0, 1, 5])):
            stream[rng.randrange(len(stream))] = rng.randrange(256)
        channel = Channel(Worker(bytes(stream)))
        exchange = await asyncio.wait_for(channel.request({"do": "python"}, 600), 60)
        await channel.close()
        return exchange.failure is None

    async def many():
        return {await succeeds() for _ in range(1000 * TIMES)}

    assert asyncio.run(many()) == {True, False}


def test_recordings(client, model, sales, tmp_path):
    model.script(
        python("top = sales.tail(2); display(top); open('outputs/a.txt', 'w').write('a')"),
        "See `top`: 1237.5.",
    )
    run = client.run("Top of `sales`", {"sales": sales})
    with zipfile.ZipFile(client.export_recordings([run], "whole")) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    rng, store, opened = random.Random(4), Store(tmp_path / "colleague"), 0
    for number in range(300 * TIMES):
        logs = json.loads(members["recordings.json"].replace(run.id.encode(), b"r%d" % number))
        with zipfile.ZipFile(path := tmp_path / f"{number}.deerflow", "w") as archive:
            for name, content in (members | {"recordings.json": json.dumps(damaged(rng, logs))}).items():
                archive.writestr(name, content)
        with suppress(DeerFlowError):
            for run_id in runs_in(store, path):
                shown = Run(client, store.logs.load(run_id), [], run._inputs, "", replayed=True)
                shown.done.set_result(None)
                opened += bool(saved.outputs(shown) and text.summary(shown))
        path.unlink()
    assert 10 < opened < 290 * TIMES
