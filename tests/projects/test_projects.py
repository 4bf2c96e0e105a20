import subprocess
import sys
import zipfile

import pytest
from support.kernel import Kernel
from support.scripted import KEY, call, everything, last
from support.waiting import until

from deerflow_nb import DeerFlowClient, DeerFlowError
from deerflow_nb.door import control

CITED = '[Refunds take 14 days](<shelf/refund policy.md> "refunded within 14 days").'


@pytest.fixture
def shelf(client, project):
    (project / "refund policy.md").write_text("# Policy\n\nOrders are refunded within 14 days of return.")
    (project / "pay.txt").write_text("The director earns a secret amount.")
    client.add_documents(["refund policy.md", "pay.txt"])


def test_a_shelf_is_searched_and_cited_and_only_what_was_read_is_shared(client, model, shelf):
    model.script(call("search_sources", query="refunded orders"), CITED)
    run = client.run("How long do refunds take?")
    assert "shelf/pay.txt" in everything(model.requests[0]) and "within 14 days" in last(model.requests[1])
    assert [claim.supported for claim in run.claims if claim.kind == "citation"] == [True]
    assert [source.url for source in run.sources] == ["shelf/refund policy.md"]
    with zipfile.ZipFile(client.export_recordings([run], "shared")) as archive:
        assert not any(b"secret amount" in archive.read(name) for name in archive.namelist())


def test_a_change_to_the_project_stales_only_the_recordings_that_it_could_alter(client, model, shelf):
    model.script(call("search_sources", query="refunded"), CITED, "Hello.", "Unknown.", "Bonjour.")
    client.run("Refunds?"), client.run("Greet me.")
    assert client.run("Refunds?", replay=True).replayed
    client.remove_document("refund policy.md")
    assert client.run("Greet me.", replay=True).replayed
    assert "shelf changed" in client.run("Refunds?", replay=True).remarks[0].text
    client.update_project(instructions="Answer in {French}.")
    assert client.run("Greet me.", replay=True).answer == "Bonjour."
    assert "Answer in {French}." in everything(model.requests[-1])


def test_nothing_lingers_of_a_replaced_or_removed_document_or_a_deleted_project(client, project):
    def stored(word):
        return any(word in path.read_bytes() for path in client.store.home.rglob("*") if path.is_file())

    inside = DeerFlowClient(project=client.create_project(f"Pricing {KEY}")["id"])
    inside.create_memory_fact("Sells quokkas", project_only=True)
    for name, text in {"a.md": f"# {KEY}\n\nnumbat", "b.md": "wombat", "c.md": "okapi"}.items():
        (project / name).write_text(text)
    inside.add_documents(["a.md", "b.md", "c.md"])
    assert not stored(KEY.encode())
    (project / "c.md").write_text("tapir")
    inside.add_documents(["c.md"])
    inside.remove_document("b.md")
    assert [stored(word) for word in (b"numbat", b"wombat", b"okapi", b"tapir")] == [True, False, False, True]
    client.delete_project(inside.project.id)
    assert not any(map(stored, (b"numbat", b"tapir", b"quokkas")))


def test_a_bad_document_adds_nothing(client, project):
    (project / "good.txt").write_text("Fine."), (project / "bad.pdf").write_bytes(b"not a PDF")
    with pytest.raises(DeerFlowError, match=r"bad\.pdf.*Nothing was added"):
        client.add_documents(["good.txt", "bad.pdf"])
    assert client.get_project()["documents"] == []


def test_notebooks_of_two_folders_share_a_project_and_its_memory(client, project, tmp_path):
    client.create_project("Pricing", "Use euros.")
    client.join_project("Pricing", "a.ipynb"), client.join_project("Pricing", tmp_path / "other")
    inside, elsewhere = DeerFlowClient(notebook="a.ipynb"), DeerFlowClient(folder=tmp_path / "other")
    inside.create_memory_fact("Prices exclude VAT", project_only=True)
    assert [len(each.get_memory()["facts"]) for each in (inside, elsewhere, client)] == [1, 1, 0]
    assert [each.project.instructions for each in (elsewhere, client)] == ["Use euros.", ""]
    with pytest.raises(DeerFlowError, match="already a project"):
        client.create_project(" Pricing ")
    client.delete_project("Pricing")
    assert inside.project == client.project


def test_the_verb_and_tab_in_a_real_kernel(model, project):
    kernel = Kernel(project, "n.ipynb")

    def offered(code):
        reply = kernel.client.complete(code, reply=True, timeout=60)["content"]
        return [
            code[: reply["cursor_start"]].split("\n")[-1].split(" ")[-1] + match for match in reply["matches"]
        ]

    try:
        for _ in range(2):  # as in a Run All
            assert "Project Q3 review" in kernel.run("%deerflow projects new Q3 review").text
        assert "Use euros." in kernel.run("%deerflow projects instruct Use euros.").text
        assert "Q3 review *" in kernel.run("%deerflow projects").text
        kernel.run("import pandas as pd; sales = pd.DataFrame(); salt = 'a password'")
        assert offered("%%deerflow --pl") == ["--plan"]
        assert offered("%%deerflow -i x,sal") == ["x,sales", "x,salt"]
        assert offered("%%deerflow --plan\nWhat's in `sal") == ["`sales"]
        assert offered("%%deerflow\n/sli") == ["/slides"]
        assert offered("%%deerflow -m scr") == ["scripted"]
        assert offered("%deerflow proj") == ["projects"] and offered("%deerflow projects ins") == ["instruct"]
        assert {"sales", "salt"} <= set(offered("x = sal"))
    finally:
        kernel.close()


def test_another_process_answers_and_stops_a_run(client, model):
    model.script("1. Look", call("ask_clarification", question="Which year?"))
    code = (
        "from deerflow_nb import DeerFlowClient as C; print(C().run('Go', plan=True, attended=True).status)"
    )
    store = client.store
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) as child:
        until(lambda: store.threads.recent(1))
        [turn] = store.threads.turns(store.threads.recent(1)[0].id)
        until(lambda: store.logs.load(turn.run).questions)
        control.respond(store, turn.run, "1. Look twice")
        until(lambda: [q for q in store.logs.load(turn.run).questions.values() if q.kind == "question"])
        control.stop(store, turn.run)
        assert child.communicate()[0] == "stopped\n"
    assert "Look twice" in last(model.requests[1]) and not control.is_live(store, turn.run)
    with pytest.raises(DeerFlowError, match="not waiting"):
        control.respond(store, turn.run, "")


def test_a_renamed_notebook_stays_in_its_project_and_so_replays(model, project):
    model.script("In euros.")
    kernel = Kernel(project, "n.ipynb")
    try:
        kernel.run("%deerflow projects new Review\n%deerflow projects instruct Use euros.")
        kernel.run("%%deerflow\nWhich currency?", "ask")
        kernel.path = kernel.path.rename(project / "renamed.ipynb")
        kernel.restart()
        assert "In euros." in kernel.run("%%deerflow -r run\nWhich currency?", "ask").text
        assert kernel.value("run.replayed") and "Review *" in kernel.run("%deerflow projects").text
    finally:
        kernel.close()
