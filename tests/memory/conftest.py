"""A notebook's use of memory, with the scripted server as the extracting model."""

import json
import sys
import types
from pathlib import Path

import pytest
from langgraph.store.memory import InMemoryStore
from support.scripted import Reply, last

from deerflow_nb import background
from deerflow_nb.config.load import load_config
from deerflow_nb.config.memory import MemoryConfig
from deerflow_nb.config.models import resolve
from deerflow_nb.config.paths import data_home
from deerflow_nb.memory.keeper import Memory
from deerflow_nb.memory.methods import MemoryMethods
from deerflow_nb.memory.origin import Origin
from deerflow_nb.models.registry import open_model
from deerflow_nb.store.opening import store_for


async def ask(config, system, text):
    model = open_model(config, False)
    await model.connect(lambda *progress: None)
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    reply = await model.reply(model.header(system, []), messages, len(text) // 3, lambda text: None)
    return reply.text, reply.usage


class Notebook(MemoryMethods):
    def __init__(self, folder, person="", **settings):
        self.folder, self.person = Path(folder), person
        self.folder.mkdir(exist_ok=True)
        self.settings = MemoryConfig(**{"quiet_seconds": 0, "retry_seconds": 0} | settings)

    config = property(lambda self: load_config(self.folder))
    store = property(lambda self: store_for(self.folder))
    memory_project = property(lambda self: str(self.folder))
    memory = property(lambda self: Memory(self.store, self.settings, person=self.person))

    def say(self, prompt, answer="Noted.", thread="one"):
        origin = Origin.of(self.folder, resolve(self.config))
        self.memory.note(thread, str(self.folder), prompt, answer, origin)

    def start_draining(self):
        return background.submit(self.memory.drain_when_quiet(ask))

    def drain(self):
        self.start_draining().result()

    def catch_up(self, thread="two"):
        return background.wait_for(self.memory.catch_up(ask, thread))

    def recall(self, question="zzz"):
        return self.memory.recall(question, str(self.folder))

    @property
    def known(self):
        return sorted(fact["content"] for fact in self.get_memory()["facts"])

    @staticmethod
    def files_with(text):
        files = [path for path in data_home().rglob("*") if path.is_file()]
        return [path.name for path in files if text.encode() in path.read_bytes()]


class Extractor:
    """Unless told otherwise, keeps each prompt as a preference."""

    def __init__(self, server):
        self.server = server
        server.script(self.echo)

    def echo(self, body):
        return self.reply(*(exchange["user"] for exchange in json.loads(last(body))["exchanges"]))

    @staticmethod
    def reply(*facts, hold=None, **summaries):
        usual = {"category": "preference", "confidence": 0.9, "scope": "user"}
        listed = [usual | ({"content": fact} if isinstance(fact, str) else fact) for fact in facts]
        return Reply(json.dumps({"facts": listed, "summaries": summaries}), hold=hold)

    def finds(self, *facts, **more):
        self.server.script(self.reply(*facts, **more))

    @property
    def prompts(self):
        return [one["user"] for body in self.server.requests for one in json.loads(last(body))["exchanges"]]


@pytest.fixture
def extractor(model):
    return Extractor(model)


@pytest.fixture
def local(project):
    """Opens a notebook on the default store."""
    return lambda name=project.name, **settings: Notebook(project.parent / name, **settings)


@pytest.fixture(params=["sqlite", "another store"])
def notebook(request, local, monkeypatch):
    if request.param == "sqlite":
        return local
    monkeypatch.setitem(sys.modules, "their_store", types.SimpleNamespace(make=InMemoryStore))
    return lambda *name, **settings: local(*name, store="their_store:make", **settings)
