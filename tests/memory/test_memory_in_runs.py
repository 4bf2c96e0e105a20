"""Memory as runs and notebooks meet it."""

import json
import zipfile

from support.kernel import Kernel
from support.scripted import Reply, everything, python
from support.waiting import until

from deerflow_nb import DeerFlowClient

PREFERENCE = "The user wants all amounts in Swiss francs."


def is_extraction(body):
    return '"exchanges"' in everything(body)


def respond(body):
    fact = {"content": PREFERENCE, "category": "preference", "confidence": 0.9, "scope": "user"}
    return Reply(json.dumps({"facts": [fact]})) if is_extraction(body) else "Noted."


def test_a_preference_outlives_its_killed_kernel_and_reaches_another_notebook(model, project):
    model.script(respond)
    first = Kernel(project, "one.ipynb")
    first.run("%%deerflow\nI want all amounts in Swiss francs, always.", "a")
    first.close()
    assert len(model.requests) == 1
    (elsewhere := project.parent / "elsewhere").mkdir()
    second = Kernel(elsewhere, "two.ipynb")
    try:
        cell = second.run("%%deerflow\nWhat does a coffee cost?", "a")
        assert PREFERENCE in everything(model.requests[-1]) and not is_extraction(model.requests[-1])
        assert "Recalled from memory (1)" in cell.html and "Keeping memory has used" in cell.text
        assert PREFERENCE in second.run("%deerflow memory").text
    finally:
        second.close()


def test_extraction_uses_its_role_and_sees_no_data_and_no_replay(client, model, configure, sales):
    configure(
        models=[{"name": "scripted"}, {"name": "cheap"}],
        roles={"memory": "cheap"},
        memory={"quiet_seconds": 0},
    )
    replies = iter([python("print(sales.tail())"), "Seen."])
    model.script(lambda body: respond(body) if is_extraction(body) else next(replies))
    client.run("I want amounts in Swiss francs. Show `sales`", {"sales": sales}, replay=True)
    until(lambda: client.get_memory()["facts"])
    assert model.requests[-1]["model"] == "cheap" and "1237.5" not in everything(model.requests[-1])
    assert client.run("I want amounts in Swiss francs. Show `sales`", {"sales": sales}, replay=True).replayed
    assert not list(client.memory.backlog.entries()) and len(model.requests) == 3


def test_recall_is_no_evidence_is_not_shared_and_is_really_forgotten(client, model, tmp_path):
    [fact] = client.create_memory_fact("The yearly target is 4,817 kumquats.", "preference")["facts"]
    model.script(lambda body: "{}" if is_extraction(body) else "It is 4,817.")
    run = client.run("What is the yearly target?")
    assert "kumquats" in everything(model.requests[0]) and [claim.supported for claim in run.claims] == [
        False
    ]
    assert b"kumquats" not in zipfile.ZipFile(client.export_recordings([run], "shared")).read(
        "recordings.json"
    )
    client.delete_memory_fact(fact["id"])
    assert not [
        path for path in (tmp_path / "home").rglob("*") if path.is_file() and b"kumquats" in path.read_bytes()
    ]
    client.run("And now?", thread_id=run.thread_id)
    assert "kumquats" not in everything(model.requests[-1])


def test_memory_is_kept_apart_by_project_and_can_be_switched_off(client, model, project, configure):
    client.create_memory_fact("Call this client Bluebird.", "preference", project_only=True)
    model.script(lambda body: "{}" if is_extraction(body) else "Fine.")
    (other := project.parent / "other").mkdir()

    def recalls(asker):
        return "Bluebird" in json.dumps(asker.run("Name the client").requests)

    assert recalls(client) and not recalls(DeerFlowClient(folder=other))
    configure(memory={"enabled": False})
    assert not recalls(client)


def test_switching_off_withdraws_a_threads_earlier_recalls(client, model):
    client.create_memory_fact("Call this client Bluebird.", "preference")
    model.script(lambda body: "{}" if is_extraction(body) else "Fine.")
    runs = []
    for on in (True, False, False, True):
        client.memory.switch(on)
        runs.append(client.run("Name the client", thread_id=runs[0].thread_id if runs else None))
    sent = [body["messages"] for body in model.requests if not is_extraction(body)]
    assert [json.dumps(messages).count("Bluebird") for messages in sent] == [1, 0, 0, 1]
    assert [body["messages"] for run in runs for body in run.requests] == sent
