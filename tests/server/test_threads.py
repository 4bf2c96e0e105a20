"""Finding, keeping and deleting threads."""

import threading

import pytest
from support.scripted import Reply, last, python
from support.waiting import until

from deerflow_nb.cli.main import main
from deerflow_nb.errors import NotFoundError
from deerflow_nb.store.threads import new_id


def stored(client, *questions, notebook=""):
    client.store.threads.ensure(thread := new_id(), str(client.folder), notebook)
    for number, question in enumerate(questions):
        client.store.threads.put_turn(thread, str(number), new_id(), question)
    return thread


def test_search_pages_and_filters(api, client, folder):
    first = stored(client, "Umsatz in der STRAßE", "Und 100% von Ärzten?")
    second = stored(client, "snake_case and C:\\data", notebook=str(folder / "a.ipynb"))
    third = stored(client, "snakeXcase 100 times")

    def found(**query):
        page = api("GET", "threads", params={"project": client.project.id} | query)
        return [thread["id"] for thread in page["threads"]] + ["more"] * page["more"]

    assert (found(limit=2), found(limit=2, offset=2)) == ([third, second, "more"], [first])
    assert found(query="ärzten strasse") == found(query="100%") == [first]
    assert found(query="snake_case") == found(query=":\\d") == [second]
    assert found(query="' OR 1=1 --") == found(query="umsatz snake") == []
    api("PATCH", f"threads/{first}", json={"title": " Quarterly\nÜbersicht "})
    assert found(query="übersicht") == found(query="umsatz") == [first]
    api("PATCH", f"threads/{first}", 400, json={"title": " "})
    api("PATCH", f"threads/{third}", json={"archived": True})
    assert (found(), found(archived=True)) == ([second, first], [third])
    api("PATCH", f"threads/{third}", json={"archived": False})
    client.join_project(other := client.create_project(folder.name)["id"], "a.ipynb")
    assert (found(), found(project=other)) == ([third, first], [second])
    assert api("GET", f"threads/{second}")["notebook"] == f"{folder.name}/a.ipynb"


def test_an_untitled_thread_is_listed_by_its_uploads_until_its_first_question(api, client, folder):
    def titles():
        return {
            t["id"]: t["title"]
            for t in api("GET", "threads", params={"project": client.project.id})["threads"]
        }

    untitled, named = (api("POST", "threads", json=given)["id"] for given in ({}, {"title": "Mine"}))
    assert titles() == {named: "Mine"}
    for thread in (untitled, named):
        api("POST", f"threads/{thread}/uploads", params={"filename": "sales.csv"}, content=b"a\n1\n")
    assert titles() == {untitled: "sales.csv", named: "Mine"}
    for thread in (untitled, named):
        for question in ("Total?", "By region?"):
            client.store.threads.put_turn(thread, question, new_id(), question)
    assert titles() == {untitled: "Total?", named: "Mine"}


def traces(client, text):
    return [p.name for p in client.store.home.rglob("*") if p.is_file() and text.encode() in p.read_bytes()]


def test_deleting_removes_all_but_what_another_thread_uses_while_a_kernel_holds_the_folder(
    api, client, model, folder
):
    word, shared = new_id(), new_id()
    (folder / "a.csv").write_text(f"name\n{word}\n")
    writes = f"open('outputs/own.txt', 'w').write('{word}'); open('outputs/both.txt', 'w').write('{shared}')"
    model.script(python(writes), "Done.", python(writes.partition("; ")[2]), "Done.")
    doomed, kept = client.run(f"About {word}", files=[folder / "a.csv"]), client.run("Other")
    client.upload_files(doomed.thread_id, [folder / "a.csv"])
    assert client.store.claim_folder(client.store.thread_folder(doomed.thread_id)) is None and traces(
        client, word
    )
    api("DELETE", f"threads/{doomed.thread_id}")
    assert traces(client, word) == []
    api("GET", f"runs/{doomed.id}", 404)
    assert client.get_artifact(kept.thread_id, "outputs/both.txt") == (shared.encode(), "text/plain")
    # The notebook's next cell starts afresh, with the same file attached again.
    model.script(python("print(open('uploads/a.csv').read())"), last)
    assert word in client.run("Again", files=[folder / "a.csv"], thread_id=doomed.thread_id).answer


def test_a_recording_stays_until_the_last_thread_that_uses_it_goes(api, client, model):
    model.script("One.", "Two.")
    first = client.run(question := new_id())
    again = client.run(question, replay=True, cell="c")
    later = client.run("And then?", thread_id=again.thread_id)
    client.store.threads.drop_turns(again.thread_id, ["c"])
    api("DELETE", f"threads/{first.thread_id}")
    assert again.id == first.id and client.thread(later.thread_id)[0].history[0].answer == "One."
    api("DELETE", f"threads/{later.thread_id}")
    api("GET", f"runs/{first.id}", 404)


def test_a_running_thread_is_deleted_only_by_stopping_it(api, client, model):
    model.script(Reply("Slow", hold=(hold := threading.Event())))
    run = client.start("Go")
    until(lambda: model.requests)
    assert "still going" in api("DELETE", f"threads/{run.thread_id}", 400)["message"]
    api("DELETE", f"threads/{run.thread_id}", params={"stop": True})
    hold.set()
    assert run.wait().status == "stopped"
    api("GET", f"threads/{run.thread_id}", 404)


def test_the_verb(client, capsys, monkeypatch):
    def say(*words):
        monkeypatch.setattr("sys.argv", ["deerflow-nb", "threads", *words])
        main()
        return "".join(capsys.readouterr())

    thread = stored(client, word := new_id())
    assert "Renamed to: New name" in say("rename", thread, "New", "name") and "New name" in say(
        "search", word
    )
    assert "Archived" in say("archive", thread) and thread not in say() and thread in say("--archived")
    assert "Restored" in say("restore", thread) and thread in say()
    assert "no thread `typo`" in say("delete", thread, "typo") and "threads delete THREAD" in say("delete")
    assert "Deleted" in say("delete", thread)
    with pytest.raises(NotFoundError):
        client.get_thread(thread)
