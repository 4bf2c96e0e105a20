"""A DeerFlow config.yaml, and the methods of DeerFlow's client."""

import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from matplotlib.image import imsave
from support.scripted import KEY, Error, by_question, call, last, tasks

from deerflow_nb import DeerFlowClient
from deerflow_nb.errors import RunFailedError, UsageError


@pytest.fixture
def client(model, monkeypatch):
    monkeypatch.delenv("DEERFLOW_MODEL")
    monkeypatch.setenv("GATEWAY_URL", model.url)
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    return DeerFlowClient(Path(__file__).with_name("deerflow_config.yaml"))


def test_models_and_their_thinking_and_vision_switches_work(ask, model, project):
    imsave(project / "dot.png", [[0, 1]])
    model.script(lambda body: "Fine.")
    runs = [
        ask(model=name, thinking=on, files=["dot.png"]) for name in (None, "seer") for on in (True, False)
    ]
    on, off, seer_on, seer_off = model.requests
    assert (on["model"], on["max_tokens"], "reasoning_effort" in on) == ("thinker-v4", 8192, False)
    assert (on["thinking"], off["thinking"]) == ({"type": "enabled"}, {"type": "disabled"})
    assert [body["chat_template_kwargs"]["enable_thinking"] for body in (seer_on, seer_off)] == [True, False]
    assert (seer_on["temperature"], seer_on["reasoning_effort"]) == (0.7, "low")
    assert ["data:image/png" in str(body) for body in model.requests] == [False, False, True, True]
    assert runs[0].usage.cost == pytest.approx((runs[0].usage.input_tokens + 4 * 20) / 1e6)
    assert "pip install langchain-elsewhere" in ask(model="elsewhere").error


def test_the_rest_is_translated_or_listed_as_unused(client):
    config = client.config
    settings, team = config.settings, client.team(config)
    assert (settings.roles, settings.sandbox.timeout_seconds) == ({"summary": "seer"}, 120)
    assert (settings.subagents.timeout_seconds, team.members["general-purpose"].config.max_turns) == (900, 40)
    assert set(team.tools_of(team.members["analyst"])) == {"python", "bash", "read_file"}
    assert not {"python", "bash", "write_file"} & set(team.tools_of(team.members["reader"]))
    assert {
        *(
            "models.codex (needs DeerFlow's own class)",
            "models.seer.pricing (not in USD)",
            "tools",
            "log_level",
        ),
        *("sandbox.use", "subagents.agents.bash", "subagents.max_total_per_run", "summarization.trigger"),
        *("subagents.custom_agents.analyst.skills", "subagents.custom_agents.analyst.tools.github_search"),
    } <= set(config.unused)


def test_the_responses_api_gets_its_reasoning_back(ask, monkeypatch, tick):
    thought = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"}
    made = {
        "type": "function_call",
        "id": "fc_1",
        "call_id": "call_1",
        "name": "tick",
        "arguments": '{"n":7}',
    }
    text = {"type": "output_text", "text": "Done.", "annotations": []}
    said = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]}
    bodies = []

    def events(items):
        whole = {"id": "resp_1", "object": "response", "model": "gpt-5", "created_at": 1, "output": []}
        yield "created", {"response": whole | {"status": "in_progress"}}
        for index, item in enumerate(items):
            where = {"output_index": index, "item_id": item["id"]}
            empty = {"function_call": {"arguments": ""}, "message": {"content": []}}.get(item["type"], {})
            yield "output_item.added", where | {"item": item | empty}
            if item is made:
                yield "function_call_arguments.delta", where | {"delta": made["arguments"]}
            if item is said:
                yield "output_text.delta", where | {"delta": "Done.", "content_index": 0}
            yield "output_item.done", where | {"item": item}
        usage = {"input_tokens": 900, "output_tokens": 9, "total_tokens": 909}
        yield "completed", {"response": whole | {"status": "completed", "output": items, "usage": usage}}

    class Responses(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for kind, data in events([thought, made] if len(bodies) == 1 else [said]):
                self.wfile.write(f"data: {json.dumps({'type': f'response.{kind}'} | data)}\n\n".encode())

    server = HTTPServer(("127.0.0.1", 0), Responses)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    monkeypatch.setenv("RESPONSES_URL", f"http://127.0.0.1:{server.server_port}/v1")
    run = ask(model="responder")
    server.shutdown()
    server.server_close()
    assert (run.error, run.answer, tick, run.usage.input_tokens) == ("", "Done.", [7], 1800)
    sent = bodies[1]["input"][2:]
    assert [item["type"] for item in sent] == ["reasoning", "function_call", "function_call_output"]
    assert sent[0]["encrypted_content"] == "c2VhbGVk" and sent[1]["call_id"] == sent[2]["call_id"]


def test_list_models_has_deerflows_shape_and_no_key(client):
    listed = client.list_models()
    assert [entry["name"] for entry in listed["models"]] == ["thinker", "seer", "responder", "elsewhere"]
    assert listed["token_usage"] == {"enabled": True} and KEY not in str(listed)
    assert client.get_model("thinker") == {
        **{
            "name": "thinker",
            "model": "thinker-v4",
            "display_name": "Thinker (Thinking)",
            "description": None,
        },
        **{"supports_thinking": True, "supports_reasoning_effort": False, "supports_vision": False},
    }


def test_chat_gives_text_and_sees_uploaded_files(client, model, tmp_path):
    for folder in ("a", "b"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "note.txt").write_text(f"from {folder}")
    with pytest.raises(FileNotFoundError) as missing:
        client.upload_files("t", [tmp_path / "a/note.txt", "absent.txt"])
    assert isinstance(missing.value, UsageError) and client.list_uploads("t")["count"] == 0
    result = client.upload_files("t", [tmp_path / "a/note.txt", str(tmp_path / "b/note.txt")])
    first, second = result["files"]
    assert result["success"] and set(first) == {"filename", "size", "path", "virtual_path", "artifact_url"}
    assert (second["filename"], second["original_filename"], second["size"]) == ("note_1.txt", "note.txt", 6)
    model.script(call("read_file", path=second["virtual_path"]), last, Error(404))
    overrides = {"model_name": "seer", "subagent_enabled": False, "plan_mode": True, "recursion_limit": 5}
    assert client.chat("Read it", thread_id="t", **overrides) == "from b"
    assert model.requests[0]["model"] == "Qwen/Qwen3-32B" and "'task'" not in str(model.requests[0]["tools"])
    with pytest.raises(RunFailedError, match="does not know the model"):
        client.chat("Again", thread_id="t")
    assert [thread["thread_id"] for thread in client.list_threads()["thread_list"]] == ["t"]


def texts(events):
    joined = defaultdict(str)
    for event in events:
        if event.type == "messages-tuple" and event.data["type"] == "ai":
            joined[event.data["id"]] += event.data["content"]
    return list(joined.values())


def test_stream_yields_deerflows_events(client, model):
    lead = [tasks("Good", "Bad"), "All in order now."]
    model.script(by_question({"Go": lead, "Good": ["Did it."], "Bad": [Error(400)]}))
    events = list(client.stream("Go", thread_id="t"))
    assert texts(events)[-1] == "All in order now."
    [calls] = [event.data["tool_calls"] for event in events if "tool_calls" in event.data]
    good, bad = (made["id"] for made in calls)
    assert calls[0] == {"name": "task", "args": {"prompt": "Good", "subagent_type": "coder"}, "id": good}
    custom = defaultdict(list)
    for data in (event.data for event in events if event.type == "custom"):
        custom[data["task_id"]].append(data)
    assert [data["type"] for data in custom[good]] == ["task_started", "task_running", "task_completed"]
    assert (custom[good][0]["model_name"], custom[good][2]["result"]) == ("thinker", "Did it.")
    assert custom[bad][-1]["type"] == "task_failed"
    answers = {e.data["tool_call_id"]: e.data["content"] for e in events if e.data.get("type") == "tool"}
    assert answers[good] == "Did it."
    values, end = events[-2:]
    assert [message["type"] for message in values.data["messages"]] == ["human", "ai", "tool", "tool", "ai"]
    assert (values.type, values.data["title"], end.type, end.data["usage"]["output_tokens"]) == (
        "values",
        "Go",
        "end",
        60,
    )

    model.script(tasks("Never started"))
    events = list(client.stream("Go", budget="1400tokens", thread_id="t"))
    assert "Undone" in texts(events)[-1] and "task_cancelled" in [event.data.get("type") for event in events]
