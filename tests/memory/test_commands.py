import json
import re
from types import SimpleNamespace

import pytest

from deerflow_nb.cli.memory import memory, memory_arguments
from deerflow_nb.cli.parsing import Parser, split
from deerflow_nb.errors import UsageError

FIRST_LAYOUT = {
    "version": "1.0",
    "user": {"workContext": {"summary": "An actuary.", "updatedAt": "2025-01-02T03:04:05Z"}},
    "history": {"recentMonths": {"summary": "Priced annuities.", "updatedAt": ""}},
    "facts": [
        {
            "id": "fact_0a1b2c3d",
            "content": "喜欢简洁的回答",
            "category": "knowledge",
            "confidence": 0.8,
            "createdAt": "2025-01-02T03:04:05Z",
            "source": "thread-1",
        }
    ],
}


@pytest.fixture
def command(notebook, capsys):
    def run(line):
        memory_arguments(parser := Parser("memory"))
        memory(SimpleNamespace(client=notebook()), parser.read(split(line)))
        return capsys.readouterr().out

    return run


def test_add_edit_list_and_forget(command, notebook):
    fact = re.search(r"fact_\w+", command('add --expires 2990-01-31 "I work in Tromsø"'))[0]
    command("add --project The client is Zebra")
    assert "Tromsø (until 2990-01-31)" in command("") and "Tromsø" not in command("list clients")
    assert "Tromsø" in notebook("other").recall("unrelated").text
    command(f'edit {fact} "I work in Bergen" --category identity')
    assert not notebook().files_with("Tromsø")
    command("forget --all --project")
    assert notebook().known == ["I work in Bergen"]
    assert "off" in command("off") and not notebook().recall().text
    assert "is on" in command("on") and notebook().recall().text
    command(f"forget {fact}")
    assert "No facts" in command("list")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("add", "needs some text"),
        ("add " + "x" * 2001, "at most 2,000"),
        ("add x --expires 01/02/2030", "YYYY-MM-DD"),
        ("add x --expires 2001-01-01", "in the past"),
        ("edit fact_1 x", "no fact"),
        ("forget", "Say what"),
        ("import nothing.json", "no file"),
        ("export .", "Cannot write"),
        ("remember", "invalid choice"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_explained(command, line, message):
    with pytest.raises(UsageError, match=message):
        command(line)


def test_export_and_import_round_trip(command, notebook, project):
    book = notebook()
    assert book.import_memory(FIRST_LAYOUT)["facts"] == [FIRST_LAYOUT["facts"][0] | {"category": "other"}]
    command("add --project --expires 2990-01-01 The client is Zebra")
    before = book.export_memory()
    command("export saved.json")
    assert (project / "saved.json").stat().st_mode & 0o077 == 0
    assert book.clear_memory()["facts"] == []
    assert "2 new facts" in command("import saved.json") and "0 new facts" in command("import saved.json")
    assert book.export_memory() | {"revision": 0} == before | {"revision": 0}
    assert before["user"]["workContext"] == FIRST_LAYOUT["user"]["workContext"]


def test_the_second_layout_imports(notebook, tmp_path):
    user = tmp_path / "deer-flow/users/default"
    for agent, text in (("__default__", "Likes tea.\r\n\r\nNot coffee."), ("lawyer", "The case is Zebra.")):
        (folder := user / "agents" / agent / "facts/ab").mkdir(parents=True)
        front = (
            "category: preference\nconfidence: 0.9\ncreatedAt: 2025-01-02T03:04:05Z\nsource: {threadId: t1}"
        )
        (folder / "fact_1.md").write_text(f"\ufeff---\n{front}\n---\n\n# A title\n\n{text}\n")
    (user / "memory.json").write_text(json.dumps({"version": "2.0", "user": FIRST_LAYOUT["user"]}))
    data = notebook().import_memory(tmp_path / "deer-flow")
    assert [(fact["source"], fact["createdAt"]) for fact in data["facts"]] == [
        ("t1", "2025-01-02T03:04:05Z")
    ] * 2
    assert notebook("other").known == ["Likes tea. Not coffee."]
    assert "actuary" in notebook("other").recall().text
    (user.parent / "second").mkdir()
    with pytest.raises(UsageError, match="2 users"):
        notebook().import_memory(tmp_path / "deer-flow")


@pytest.mark.parametrize(
    "data",
    [
        [],
        {},
        {"version": "3.0", "facts": []},
        {"facts": [{"content": "ok"}, {"content": "x", "confidence": 80}]},
    ],
)
def test_a_bad_import_changes_nothing(local, data):
    with pytest.raises(UsageError):
        local().import_memory(data)
    assert not local().known


def test_the_client_methods(notebook):
    book = notebook()
    [fact] = book.create_memory_fact("Likes tea", "preference", 0.6)["facts"]
    [changed] = book.update_memory_fact(fact["id"], confidence=0)["facts"]
    assert (changed["id"], changed["content"], changed["confidence"]) == (fact["id"], "Likes tea", 0)
    assert book.get_memory_status()["config"]["enabled"]
    assert book.delete_memory_fact(fact["id"])["facts"] == []
    with pytest.raises(UsageError, match="string"):
        book.create_memory_fact(None)


def test_one_scope_s_expiry_never_shortens_another_s(command, notebook):
    def expiries(name="project"):
        book = notebook(name)
        return sorted((f.content, bool(f.expires)) for f in book.memory.view(book.memory_project).facts)

    command("add Tea")
    assert "Already known" in command("add --project --expires 2990-01-01 Tea")
    command("add --project Milk")
    command("add --expires 2990-01-01 Milk")
    assert expiries("other") == [("Milk", True), ("Tea", False)]
    assert expiries() == [("Milk", False), ("Milk", True), ("Tea", False)]


def test_hand_added_facts_are_bounded_by_tokens_alone_and_overflow_is_said(command, notebook):
    for count in range(1, 40):
        said = command(f"add Rule number {count} {'is long ' * 15}")
        if len(notebook().recall().facts) < count:
            break
        assert "no longer" not in said
    assert count > 12 and "no longer all fit in a prompt: at least 1 " in said
