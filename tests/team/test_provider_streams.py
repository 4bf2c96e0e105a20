"""Streams and errors in the shapes that real providers send, which differ from OpenAI's."""

import json
from itertools import repeat

import pytest
from support.scripted import KEY, Error, Reply, call, last
from support.sites import Response, Site

from deerflow_nb.models import openai_compatible

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}


def chunk(delta, finish=None, **more):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]} | more


def streamed(parts):
    return Response(parts, headers={"Content-Type": "text/event-stream"})


def events(*chunks):
    return streamed("".join(f"data: {json.dumps(each)}\n\n" for each in chunks) + "data: [DONE]\n\n")


def ticking(arguments, **more):
    return {"tool_calls": [{"function": {"name": "tick", "arguments": arguments}} | more]}


DONE = events(chunk({"content": "Done."}, "stop"))


@pytest.fixture
def provider(model, configure):
    """Gives these responses in turn, and repeats the last."""
    with Site() as site:
        configure(models=[model.entry("scripted", base_url=site.url("/v1"))])

        def script(*responses):
            site.requests.clear()
            site.routes["/v1/chat/completions"] = list(responses)
            return site.requests

        yield script


def test_missing_and_null_fields_and_content_in_blocks(ask, provider):
    text = chunk({"content": "Done."})
    nulls = dict.fromkeys(("role", "content", "tool_calls", "refusal", "reasoning_content", "reasoning"))
    details = dict.fromkeys(("prompt_tokens_details", "completion_tokens_details", "total_tokens"))
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}]}
    verdict = {"choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}], "usage": None}
    for chunks in (
        [
            {"id": "", "choices": [], "prompt_filter_results": []},
            text,
            chunk({}, "stop", usage=USAGE),
            verdict,
        ],
        [chunk(nulls, usage=None), text, chunk(None, "stop"), {"choices": None, "usage": USAGE | details}],
        [chunk({"content": [thinking]}), text, chunk({"content": ""}, "stop", usage=USAGE)],
        [chunk({"content": [thinking, {"type": "text", "text": "Done."}]}, "stop"), {"usage": USAGE}],
    ):
        sent = provider(events(*chunks))
        run = ask()
        assert (run.answer, run.usage.total_tokens, len(sent)) == ("Done.", 110, 1)


def test_thinking_that_only_the_total_counts_is_output(ask, provider):
    provider(events(chunk({"content": "Done."}, "stop", usage=USAGE | {"total_tokens": 900})))
    assert ask().usage.output_tokens == 800


def test_a_reply_that_the_provider_gave_up_on_is_not_the_answer(ask, model):
    gemini = "function_call_filter: MALFORMED_FUNCTION_CALL"
    for reason in ("error", "abort", "insufficient_system_resource", gemini):
        model.script(Reply("Wrong half", finish=reason), "Right.")
        assert ask().answer == "Right."
    model.script(Reply("The first ha", finish="model_length"), "lf.")
    assert ask().answer == "The first half."
    model.script(Reply("Wrong half", finish="content_filter: RECITATION"))
    assert "content filter" in ask().error


def test_calls_with_no_index_or_id_stay_apart_and_pieces_that_repeat_the_name_do_not(ask, provider, tick):
    pieces = ['{"n": 1}', '{"n": 2}', '{"n"', ": 3}", ""]
    provider(events(*(chunk(ticking(piece, id="")) for piece in pieces), chunk({}, "stop")), DONE)
    assert ask().answer == "Done." and sorted(tick) == [1, 2, 3]


def test_errors_that_pass_are_tried_again(ask, provider):
    slip = {"message": "Failed to call a function", "code": "tool_use_failed", "failed_generation": "<x>"}
    at_once = {"message": "Retry", "code": 402, "metadata": {"limit_source": "openrouter_in_flight_budget"}}
    for fault in (Response({"error": slip}, 400), Response({"error": at_once}, 402)):
        provider(fault, DONE)
        assert ask().answer == "Done."


def test_errors_that_last_name_their_cause(ask, provider):
    relayed = {"message": "Provider returned error", "metadata": {"raw": "top_k is too high"}}
    no_tools = {"message": "No endpoints found that support tool use."}
    for fault, words in (
        (events(chunk({}, "error", error={"code": 402, "message": "Add more"})), "out of credit"),
        (Response({"error": relayed}, 400), "HTTP 400: top_k is too high."),
        (Response(json.dumps([{"error": {"message": "Bad value"}}]), 400), "HTTP 400: Bad value."),
        (Response({"error": {"message": "Bad " * 56 + KEY}}, 400), "Bad Bad."),
        (Response({"error": no_tools}, 404), "supports_tools: false"),
        (Response({"error": {"message": f"Flagged for {KEY[:12]}"}}, 403), "flagged prompt"),
    ):
        sent = provider(fault)
        error = ask().error
        assert words in error and KEY[:12] not in error and len(sent) == 1


def test_the_history_is_rewritten_for_mistral_once_it_objects(client, model, configure, tick):
    def mistral(body):
        roles = " ".join(message["role"] for message in body["messages"])
        if "tool user" in roles:
            return Error(400, "Unexpected role 'user' after role 'tool'")
        for made in (made for message in body["messages"] for made in message.get("tool_calls", ())):
            if not (made["id"].isalnum() and len(made["id"]) == 9):
                return Error(
                    400, f"Tool call id was {made['id']} but must be a-z, A-Z, 0-9, with a length of 9."
                )
        return "Fine."

    configure(limits={"turns": 1})
    model.script(lambda body: call("tick"))
    assert client.run("Go", thread_id="t").status == "limit"
    configure(limits={"turns": 5})
    model.script(mistral)
    assert client.run("And now?", thread_id="t").answer == "Fine."
    assert "And now?" in last(model.requests[-1]) and "tick 0" in str(model.requests[-1])


def test_an_endless_event_or_error_is_cut_off_and_a_long_stream_is_not(ask, provider, monkeypatch):
    monkeypatch.setattr(openai_compatible, "MAX_EVENT_BYTES", 300_000)
    for endless in (
        lambda request: streamed(repeat(b"x" * 10_000)),
        lambda request: streamed(repeat(b"data: x\n" * 1000)),
        lambda request: Response(repeat(b"x\n\n" * 3000), 500),
    ):
        provider(endless)
        assert "over 0.3 MB" in ask().error
    event = f"data: {json.dumps(chunk({'content': 'a'}, padding='x' * 10_000))}\r\n\r\n"
    provider(streamed(event * 100 + f"data: {json.dumps(chunk({}, 'stop'))}\r\n\r\n"))
    assert ask().answer == "a" * 100


def test_the_responses_api(ask, model, configure, tick):
    def reply(item, *deltas):
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        whole = {"id": "resp_1", "object": "response", "model": "m", "status": "completed", "usage": usage}
        place = {"output_index": 0, "item_id": item["id"], "content_index": 0}
        return events(
            {"type": "response.output_item.added", "output_index": 0, "item": item},
            *({"type": f"response.{kind}.delta", "delta": delta} | place for kind, delta in deltas),
            {"type": "response.completed", "response": whole | {"output": []}},
        )

    calling = {"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": "tick", "arguments": ""}
    saying = {"type": "message", "id": "msg_1", "role": "assistant", "content": []}
    replies = [reply(calling, ("function_call_arguments", "{}")), reply(saying, ("output_text", "Done."))]
    with Site(routes={"/v1/responses": replies}) as site:
        configure(models=[model.entry("scripted", base_url=site.url("/v1"), use_responses_api=True)])
        run = ask()
    assert (run.answer, len(tick), run.usage.total_tokens) == ("Done.", 1, 220), run.error
    made, result = json.loads(site.requests[1].body)["input"][-2:]
    assert (made["call_id"], result["call_id"], result["output"]) == ("call_1", "call_1", "tick 0")
