"""A team's use of Postgres: machines, owners, settings, and moving in."""

import json
import shutil
import traceback
from urllib.parse import quote

import psycopg
import pytest
import yaml
from support.postgres import PASSWORD
from support.scripted import everything, python
from support.waiting import until

from deerflow_nb import DeerFlowClient
from deerflow_nb import events as ev
from deerflow_nb.config import trust
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import ConfigError, DeerFlowError, StoreError, UnapprovedError, UsageError
from deerflow_nb.memory.backlog import Entry
from deerflow_nb.memory.origin import Origin
from deerflow_nb.options import Options
from deerflow_nb.store.home import open_store
from deerflow_nb.store.postgres import schema_of

pytestmark = pytest.mark.postgres


def test_a_second_machine_lists_replays_and_recalls(
    postgres, configure, model, sales, project, tmp_path, monkeypatch
):
    configure(database=postgres, memory={"quiet_seconds": 1000})
    code = "top = sales.head(3)\nopen('outputs/n.txt', 'w').write('a\\0b')\nprint('\\0')"
    fact = {"content": "Prefers metric units.", "category": "preference", "confidence": 0.9, "scope": "user"}
    model.script(python(code), "See `top`.", json.dumps({"facts": [fact]}), "Noted.")
    prompt = "Head of sales. I always prefer metric units.\0"
    first = DeerFlowClient().run(prompt, {"sales": sales})
    assert not list((tmp_path / "home").rglob("*.sqlite")) and not list((tmp_path / "home").rglob("queue"))

    monkeypatch.setenv("DEERFLOW_HOME", str(tmp_path / "second"))
    shutil.rmtree(project / "deerflow_outputs")
    second = DeerFlowClient()
    assert [thread["thread_id"] for thread in second.list_threads()["thread_list"]] == [first.thread_id]
    replay = second.run(prompt, {"sales": sales}, replay=True)
    assert replay.replayed and replay.variables["top"].equals(sales.head(3))
    assert replay.files[0].read_bytes() == b"a\0b" and len(model.requests) == 2
    assert len(second.memory.backlog.entries()) == 1  # this machine extracts what the first one queued
    assert second.run("How tall is a tree?").answer == "Noted."
    assert "Prefers metric units." in everything(model.requests[-1])
    second.clear_memory()
    assert not second.store.database.execute("SELECT 1 FROM events WHERE body LIKE '%Prefers metric%'")


def test_folders_are_claimed_only_on_their_own_machine(machine):
    one, other = machine(), machine()
    held = one.claim_folder(one.thread_folder("t"))
    assert (
        held and other.claim_folder(other.thread_folder("t")) and not one.claim_folder(one.thread_folder("t"))
    )


def test_owners_are_kept_apart_whatever_their_names(machine):
    owners = [
        "ann",
        "Ann",
        'ann"; DROP SCHEMA deerflow_ann CASCADE; --',
        "a" * 80,
        "a" * 81,
        schema_of("Ann"),
    ]
    stores, claims = [machine(owner=owner) for owner in owners], []
    for number, store in enumerate(stores):
        store.projects.join(str(number), "p")
        claims.append(store.claim("run"))
    digest = stores[0].blobs.put(b"private")
    assert [store.projects.members("p") for store in stores] == [[str(n)] for n in range(len(owners))]
    assert all(claims) and not any(store.blobs.has(digest) for store in stores[1:])


def test_an_admin_binds_a_schema_to_a_role(server, machine):
    for name in ("cy", "di"):
        server.add_role(name)
        server.admin(f"CREATE SCHEMA deerflow_{name} AUTHORIZATION {name}")
    machine(url=server.url("cy"), owner="cy").projects.join("a", "p")
    with pytest.raises(StoreError, match="belongs to another role"):
        machine(url=server.url("di"), owner="cy")
    with pytest.raises(StoreError, match=r"permission denied.*Ask its admin"):
        machine(url=server.url("di"), owner="someone")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        server.admin("SELECT * FROM deerflow_cy.members", role="di")


def test_a_damaged_file_is_not_handed_out(machine):
    one = machine()
    digest = one.blobs.put(b"whole")
    one.database.execute("UPDATE stored_chunks SET content = ?", (b"broken",))
    with pytest.raises(StoreError, match="damaged"):
        machine().blobs.read(digest)
    assert machine().blobs.read(one.blobs.put(b"whole")) == b"whole"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://team:hunter@{place}",
        "postgresql://team:hunter@hunter@{place}",
        "postgresql://team:hunter/hunter@{place}",
        "postgresql://team:hunter%zz@{place}",
        "postgresql://team@{place}?password=hunter",
        "postgresql://team@{place}?password=hunter&nonsense=1",
        "postgresql://team:hunter/postgres",
        "mysql://team:hunter@{place}",
        "host=127.0.0.1 password=hunter",
    ],
)
def test_a_password_is_never_shown(server, project, url):
    (project / "deerflow.yaml").write_text(
        yaml.safe_dump({"database": {"url": url.format(place=f"127.0.0.1:{server.port}/postgres")}})
    )
    client = DeerFlowClient()
    shown = [repr(client.config), repr(client.config.settings)]
    for _ in ("unapproved", "approved"):
        with pytest.raises(DeerFlowError) as raised:
            client.list_threads()
        shown += traceback.format_exception(raised.value)
        if request := client.config.unapproved:
            trust.decide(request, trust.APPROVED)
    assert not isinstance(raised.value, UnapprovedError) and "hunter" not in "".join(shown)


def test_a_password_in_the_url_works_and_stays_out_of_logs(postgres, configure, command):
    configure(database={"url": postgres["url"].replace("@", f":{quote(PASSWORD, safe='')}@"), "owner": "eve"})
    client = DeerFlowClient()
    client.store.logs.create("r", ev.RunStarted("t", f"Use {PASSWORD}", Options()), Secrets.of(client.config))
    assert "s3cr" not in command("database") + client.store.logs.load("r").start.prompt


def test_a_folders_database_waits_for_approval(server, postgres, project, tmp_path, monkeypatch):
    monkeypatch.delenv("DEERFLOW_CONFIG")
    client = DeerFlowClient()
    assert not client.store.shared
    (project / "deerflow.yaml").write_text(yaml.safe_dump({"database": postgres}))
    for use in (
        client.list_threads,
        lambda: client.create_memory_fact("x"),
        lambda: client.run("Hi", replay=True),
    ):
        with pytest.raises(UnapprovedError, match=f"127.0.0.1:{server.port}"):
            use()
    assert not server.admin(f"SELECT 1 FROM pg_namespace WHERE nspname = '{schema_of(postgres['owner'])}'")
    trust.decide(request := client.config.unapproved, trust.APPROVED)
    assert client.store.shared
    trust.decide(request, trust.IGNORED)
    until(lambda: not client.store.shared)


@pytest.mark.parametrize("settings_", [{"url": "$NOT_SET"}, {"owner": "ann"}, {"url": ""}])
def test_half_a_setting_never_falls_back_to_sqlite(configure, tmp_path, settings_):
    configure(database=settings_)
    with pytest.raises(ConfigError, match=r"database\.url"):
        DeerFlowClient().list_threads()
    assert not (tmp_path / "home/deerflow.sqlite").exists()


def test_copying_can_be_repeated_and_undoes_nothing(postgres, configure, model, sales, command, tmp_path):
    configure()
    client, ann = DeerFlowClient(), DeerFlowClient(person="ann")
    model.script(python("top = sales.head(3)"), "See `top`.", "Again.")
    run = client.run("Head", {"sales": sales}, thread_id="old")
    client.create_memory_fact("Likes tea.")
    ann.create_memory_fact("Likes rain.")
    client.memory.backlog.add(Entry("old", "p", Origin("", "", ""), None, "Said", "Heard"))
    for name in ("edited", "deleted", "both"):
        client.store.projects.join(name, "p")
    with pytest.raises(UsageError, match="no Postgres"):
        command("database", "copy")

    configure(database=postgres)
    assert "Copied 1 thread, 1 run, 2 stored files and 2 facts" in command("database", "copy")
    assert "Copied 0 threads, 0 runs, 0 stored files and 0 facts" in command("database", "copy")
    assert client.store.shared and client.store.logs.load(run.id).events == run.state.events
    assert client.run("Head", {"sales": sales}, replay=True).variables["top"].equals(sales.head(3))
    assert [[fact["content"] for fact in one.get_memory()["facts"]] for one in (client, ann)] == [
        ["Likes tea."],
        ["Likes rain."],
    ]
    assert len(client.memory.backlog.entries()) == 1 and not client.memory.is_on()

    client.clear_memory()
    client.store.projects.leave("deleted")
    client.store.projects.join("both", "in postgres")
    old = open_store(tmp_path / "home")
    for name in ("edited", "both", "new"):
        old.projects.join(name, "in sqlite")
    old.database.execute("UPDATE turns SET position = 5")
    assert "left as in Postgres: 1 row" in command("database", "copy")
    assert dict(client.store.database.execute("SELECT * FROM members")) == {
        "edited": "in sqlite",
        "both": "in postgres",
        "new": "in sqlite",
    }
    assert not client.get_memory()["facts"] and not client.memory.backlog.entries()
    assert [turn.position for turn in client.store.threads.turns("old")] == [5]
