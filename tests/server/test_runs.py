"""Runs that live in another process, as a notebook's do."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

from support.scripted import KEY, Reply, by_question, call, tasks
from support.server import frames
from support.waiting import until

from deerflow_nb import Workflow, call_agent, call_model, node
from deerflow_nb import events as ev
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.options import Options
from deerflow_nb.store import following
from deerflow_nb.store.threads import new_id

HOSTILE = (
    "<img src=x onerror=alert(1)><script>alert(2)</script> [a](javascript:alert(3)) ![](http://127.0.0.1/x)"
)


def begun(client):
    """A log that the test itself writes."""
    log = client.store.logs.create(new_id(), ev.RunStarted(new_id(), "Go", Options()), Secrets())
    return log, client.store.claim(f"run {log.state.id}")


def test_a_plan_is_approved_and_lanes_are_followed_from_the_list(server, api, client, model):
    hold = threading.Event()
    model.script(
        by_question(
            {
                "Go": ["1. Split"],
                "1. Split": [tasks("Part one"), "Done."],
                "Part one": [Reply("Fine.", hold=hold)],
            }
        )
    )
    run = client.start("Go", plan=True, attended=True, origin="test")
    with server.api.stream("GET", "runs/stream") as response:
        states = (data["runs"][0] for _, _, data in frames(response))
        waiting = next(state for state in states if state["status"] == "waiting")
        assert (waiting["id"], waiting["origin"], waiting["questions"][0]["text"]) == (
            run.id,
            "test",
            "1. Split",
        )
        api("POST", f"runs/{run.id}/respond", json={"reply": ""})
        working = next(s for s in states if [lane["status"] for lane in s["lanes"]] == ["running"])
        assert [todo["content"] for todo in working["todos"]] == ["Split"] and working["usage"][
            "input_tokens"
        ]
        api("POST", f"runs/{run.id}/respond", 400, json={"reply": ""})
        api("POST", f"runs/{run.id}/stop")
        ended = next(state for state in states if state["ended"])
    hold.set()
    assert ended["status"] == ended["lanes"][0]["status"] == run.wait().status == "stopped"


def test_fifty_streams_lose_no_event_though_each_reconnects(server, client):
    log, claim = begun(client)
    connected, total = threading.Barrier(51), 700

    def follow(number):
        got = []
        while not got or got[-1][1] != "end":
            resume = {"Last-Event-ID": str(got[-1][0])} if got else {}
            with server.api.stream("GET", f"runs/{log.state.id}/stream", headers=resume) as response:
                if not got:
                    connected.wait(60)
                for frame in frames(response):
                    got.append(frame)
                    if frame[0] == number * 13:
                        break
        return got

    with ThreadPoolExecutor(50) as pool:
        streams = [pool.submit(follow, number) for number in range(50)]
        connected.wait(60)
        for number in range(total):
            log.emit(ev.Noted(f"{number}\n\nevent: end\ndata: {{}}\n\n\u2028"))
        log.emit(ev.RunFinished("completed"))
        claim.release()
    for stream in streams:
        *events, end = stream.result()
        assert [number for number, _, _ in events] == list(range(total + 2))
        assert [data["text"] for _, _, data in events[1:-1]] == [note.text for note in log.state.notes]
        assert end == (None, "end", {"status": "completed"})


def test_a_run_whose_process_is_killed_says_so_and_its_stream_ends(server, api, folder):
    script = """
from deerflow_nb import DeerFlowClient, events as ev, options
from deerflow_nb.config.secrets import Secrets
store = DeerFlowClient().store
log = store.logs.create("doomed", ev.RunStarted("t", "Go", options.Options(), at=1), Secrets())
claim = store.claim("run doomed")
log.emit(ev.Asked("q", "question", "Which?", at=2))
print(flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, cwd=folder) as kernel:
        kernel.stdout.readline()
        first = api("GET", "runs", params={"limit": 1})["runs"][0]
        assert (first["id"], first["status"]) == ("doomed", "waiting")  # the oldest, but live
        with server.api.stream("GET", "runs/doomed/stream") as response:
            assert ": alive" in response.iter_lines()
        with server.api.stream("GET", "runs/doomed/stream") as response:
            kernel.kill()
            assert list(frames(response))[-1] == (None, "end", {"status": "killed"})
    [run] = api("GET", "threads/t/runs")["runs"]
    assert (run["status"], run["questions"]) == ("killed", [])


def test_a_workflow_is_one_run_with_a_lane_for_each_node(api, client, model):
    @node
    def ask():
        return {"answer": call_agent("Inner question").answer}

    model.script("Done.")
    Workflow([ask], client=client).run()
    [listed] = [run for run in api("GET", "runs")["runs"] if run["folder"] == client.folder.name]
    assert [(lane["label"], lane["status"]) for lane in listed["lanes"]] == [("ask", "completed")]
    assert api("GET", f"runs/{listed['id']}")["status"] == "completed"
    assert api("GET", "threads", params={"query": "Inner question"})["threads"] == []
    [(inner, _)] = client.store.logs.starts("Inner question")
    api("DELETE", f"threads/{listed['thread_id']}")
    api("GET", f"runs/{inner}", 404)


def test_each_lane_of_a_workflow_has_the_tokens_of_its_own_calls(api, client, model):
    @node
    def plan():
        return {"parts": [call_model("Plan"), "other"]}

    @node(over="parts")
    def work(part):
        return {"done": call_model(part) + call_agent(part).answer}

    @node
    def count(done):
        return {"total": len(done)}

    model.script(lambda body: Reply("Done.", usage={"prompt_tokens": 100, "completion_tokens": 7}))
    run = api("GET", f"runs/{Workflow([plan, work, count], client=client).run().run.id}")
    spent = [(item["usage"]["input_tokens"], item["usage"]["output_tokens"]) for item in (*run["lanes"], run)]
    assert spent == [(100, 7), (400, 28), (0, 0), (500, 35)]


def test_polling_reads_only_new_events(client, monkeypatch):
    log, claim = begun(client)
    for _ in range(200):
        log.emit(ev.Noted("Note"))
    client.list_runs()
    decoded, decode = [], ev.decode
    log.emit(ev.TodosChanged((ev.Todo("Sum"),)))
    monkeypatch.setattr(following.ev, "decode", lambda body: decoded.append(body) or decode(body))
    assert client.list_runs()["runs"][0]["todos"] == [{"content": "Sum", "status": "pending"}]
    assert len(decoded) < 5
    log.emit(ev.RunFinished("stopped"))
    claim.release()


def test_hostile_text_stays_text(api, client, model):
    model.script(call("write_todos", todos=[{"content": HOSTILE}]), f"**Bold** {HOSTILE} {KEY}")
    run = client.run(HOSTILE)
    detail, tags = api("GET", f"runs/{run.id}"), []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(detail["answer_html"])
    assert "strong" in dict(tags) and not {"img", "script"} & {tag for tag, _ in tags}
    assert not [value for _, given in tags for value in given.values() if "javascript:" in value]
    assert detail["title"] == detail["todos"][0]["content"] == HOSTILE and KEY not in str(detail)
    assert api("PATCH", f"threads/{run.thread_id}", json={"title": HOSTILE})["title"] == HOSTILE


def test_slow_requests_hold_up_neither_jupyter_nor_the_lists(server, api, client, model):
    hold = threading.Event()
    model.script(lambda body: Reply("ready", hold=hold))
    thread = api("POST", "threads")["id"]
    with ThreadPoolExecutor(7) as pool:
        trial = {"model": "scripted", "base_url": model.url}
        slow = [pool.submit(api, "POST", "models/test", json=trial) for _ in range(6)]
        until(lambda: len(model.requests) == 6)
        assert api("GET", "threads")
        with client.store.database.transaction():
            slow.append(pool.submit(api, "PATCH", f"threads/{thread}", json={"title": "Waits for the lock"}))
            assert all(server.api.get(f"{server.url}api/status").is_success for _ in range(20))
            assert not any(request.done() for request in slow)
        hold.set()
    assert all(request.result() for request in slow)
