"""Providers that fail, or that have ways of their own."""

import json
import socket
import ssl
import subprocess
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest
from support.scripted import KEY, Error, Reply, ScriptedModel, call, everything, last, tasks
from team.faulty import FAULTS, tally

SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}


def raw(name, arguments, **more):
    return {"id": "call_0", "type": "function", "function": {"name": name, "arguments": arguments}} | more


def replies_in(body):
    return [message for message in body["messages"] if message["role"] == "assistant"]


def test_seeded_runs_survive_three_faults_in_ten(client, model, configure):
    configure(models=[model.entry("scripted", stream_chunk_timeout=1)])
    endings, served, errors = tally(client, model, range(8))
    assert (endings, errors) == ({"completed": 8}, []) and served.keys() >= FAULTS.keys()


def test_a_failed_request_is_sent_again_and_leaves_no_trace_in_the_answer(ask, model, configure, tick):
    configure(models=[model.entry("scripted", stream_chunk_timeout=0.5)])
    half = {"text": "Wrong half", "calls": [("tick", {})]}
    broken = [Reply(**half, ending=ending) for ending in ("cut", "unfinished", "stall", "idle")]
    for fault in (Error(500), Error(529), Error(408), Error(429), Reply(""), Reply(" \n"), *broken):
        model.script(fault, "Right.")
        run = ask()
        assert (run.answer, tick, list(run.trace["status"])) == ("Right.", [], ["failed", "completed"])
        assert model.requests[-1] == model.requests[-2]


def test_retry_after_is_obeyed_unless_it_is_too_long(ask, model):
    model.script(
        Error(429, headers={"retry-after": "0.4"}), "Done.", Error(429, headers={"retry-after": "9000"})
    )
    assert ask().answer == "Done." and model.arrivals[1] >= model.arrivals[0] + 0.39
    assert "HTTP 429" in ask().error and len(model.requests) == 3


def test_a_lasting_fault_ends_with_its_cause_and_fix(ask, model):
    for fault, words, attempts in (
        (Error(503, "Overloaded"), "HTTP 503: Overloaded. Try again later", 8),
        (Error(429, "You are out", code="insufficient_quota"), "out of credit", 1),
        (Error(404), "does not know the model `scripted`", 1),
        (Error(401, f"Bad key {KEY}"), "did not accept the API key", 1),
        (Error(400, "Input is too long"), "too long for `scripted`", 8),
        (Reply(""), "was empty", 4),
        (Reply("", finish="length", extra={"reasoning_content": "Hm"}), "used up max_tokens", 4),
        (Reply("Well", finish="content_filter"), "content filter", 1),
    ):
        model.requests.clear()
        model.script(lambda body, fault=fault: fault)
        run = ask()
        assert (run.status, len(model.requests)) == ("failed", attempts) and words in run.error


def test_a_model_that_keeps_giving_nothing_is_prompted(ask, model):
    model.script(lambda body: "Here." if "reply was empty" in last(body) else "")
    assert ask().answer == "Here."


def test_a_long_reply_times_out_on_silence_and_not_on_length(ask, model, configure):
    configure(models=[model.entry("scripted", stream_chunk_timeout=1)])
    model.script(Reply("word " * 75, drip=0.02))
    assert ask().answer == ("word " * 75).strip()


def test_a_reply_cut_by_length_is_continued_a_bounded_number_of_times(ask, model):
    model.script(Reply("The first ha", finish="length"), "lf and the second.")
    assert ask().answer == "The first half and the second."
    model.script(lambda body: Reply("on ", finish="length"))
    run = ask()
    assert run.status == "limit" and run.answer.startswith("on on on ") and "Undone" in run.answer


@pytest.mark.filterwarnings("ignore:Pydantic serializer")  # the SDK's, on arguments that are not text
def test_odd_tool_calls_are_mended_or_returned_as_errors(client, ask, model, tick):
    for made, finish, words in (
        (raw("", '{"todos": []}'), None, "Noted."),
        (raw(None, '{"what": 1}'), None, "no tool name"),
        (raw("tick", "{'n': 1"), None, "not a JSON object"),
        (raw("tick", "[1]"), None, "not a JSON object"),
        (raw("tick", '{"n": '), "length", "smaller pieces"),
        (raw("tick", json.dumps('{"n": 2}')), None, "tick 2"),
        (raw("functions.tick", {"n": 3}, id=None), None, "tick 3"),
        (raw("do it!", "{}"), None, "There is no tool `do_it_`"),
    ):
        model.script(Reply(calls=[made], finish=finish), "Done.")
        assert ask().answer == "Done." and words in last(model.requests[-1])
    same = [raw("tick", '{"n": 4}'), raw("tick", '{"n": 5}')]
    model.script(Reply(calls=same), Reply(calls=same[:1]), "Done.")
    assert ask().answer == "Done." and sorted(tick) == [2, 3, 4, 4, 5]


def test_history_stays_well_formed_after_unanswered_calls_and_warnings(client, model, configure, tick):
    configure(limits={"turns": 2})
    model.script(call("tick"), Reply(calls=[("tick", {}), *tasks("Part").calls, ("tick", {"n": 1})]), "Fine.")
    assert client.run("Go", thread_id="t").status == "limit"
    assert client.run("And now?", thread_id="t").answer == "Fine."
    seen = everything(model.requests[-1])
    assert "already made this call" in seen and seen.count("stopped before it finished") == 1


def test_reasoning_and_signatures_go_back_only_to_the_model_that_sent_them(client, model, configure, tick):
    configure(models=[model.entry("scripted"), model.entry("other")])
    fields = {
        "reasoning_content": "Let me see.",
        "reasoning_details": [{"type": "reasoning.encrypted", "data": "eA"}],
    }
    model.script(Reply(calls=[raw("tick", "{}", extra_content=SIGNATURE)], extra=fields), *["Done."] * 3)
    for name in ("scripted", "other", "scripted"):
        assert client.run("Go", thread_id="t", model=name).answer == "Done."
    own, foreign, again = (replies_in(body)[0] for body in model.requests[1:])
    assert (
        own == again and own.items() >= fields.items() and own["tool_calls"][0]["extra_content"] == SIGNATURE
    )
    assert (
        set(foreign) == {"role", "content", "tool_calls"} and "extra_content" not in foreign["tool_calls"][0]
    )


def test_an_endpoint_that_demands_those_fields_of_another_models_calls_gets_stand_ins(
    ask, model, configure, tick
):
    def picky(body):
        [earlier] = replies_in(body)
        if not earlier.get("reasoning_content"):
            return Error(
                400, "thinking is enabled but reasoning_content is missing in assistant tool call message"
            )
        if "extra_content" not in earlier["tool_calls"][0]:
            return Error(400, "Function call is missing a thought_signature in functionCall parts.")
        return "Done."

    configure(models=[model.entry("scripted", fallbacks=["picky"]), model.entry("picky")])
    model.script(
        Reply(calls=[("tick", {})], extra={"reasoning_content": "Private."}), Error(404), *[picky] * 3
    )
    assert ask().answer == "Done." and "Private." not in str(model.requests[2:])


def test_a_refused_field_is_dropped_by_every_agent_that_meets_the_refusal(ask, model, tick):
    both = threading.Barrier(2)

    def respond(body):
        if any("reasoning_content" in reply for reply in replies_in(body)):
            both.wait(60)
            return Error(400, "property 'reasoning_content' is unsupported")
        if replies_in(body):
            return "Done."
        return (
            tasks("A", "B")
            if "Go" in last(body)
            else Reply(calls=[("tick", {})], extra={"reasoning_content": "x"})
        )

    model.script(respond)
    assert [agent.result for agent in ask().state.subagents] == ["Done.", "Done."]
    assert str(model.requests).count("reasoning_content") == 2


@pytest.fixture
def secure(tmp_path, configure, monkeypatch):
    """A model behind TLS, with a certificate from a private authority."""
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1"
    for command in (
        f"{new} -keyout ca.key -out ca.pem -subj /CN=authority -addext keyUsage=keyCertSign",
        f"{new} -keyout own.key -out own.pem -subj /CN=model -CA ca.pem -CAkey ca.key "
        "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "own.pem", tmp_path / "own.key")
    server = ScriptedModel(tls=context)
    server.script(lambda body: "Secure.")
    configure(models=[server.entry("scripted")])
    yield server
    server.close()


def test_ssl_cert_file_is_honoured_even_when_set_after_a_failure(ask, secure, tmp_path, monkeypatch):
    assert "Set SSL_CERT_FILE" in ask().error
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    assert "SSL_CERT_FILE" in ask().error
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert ask().answer == "Secure."


def test_proxy_variables_are_honoured(ask, secure, tmp_path, monkeypatch):
    tunnels = []

    def pump(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    class Tunnel(StreamRequestHandler):
        def handle(self):
            tunnels.append(self.rfile.readline().decode().split()[:2])
            while self.rfile.readline().strip():
                pass
            with socket.create_connection(secure.server_address) as upstream:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                threading.Thread(target=pump, args=(self.connection, upstream), daemon=True).start()
                pump(upstream, self.connection)

    proxy = ThreadingTCPServer(("127.0.0.1", 0), Tunnel)
    proxy.daemon_threads = True
    threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert ask().answer == "Secure." and tunnels == []
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.server_address[1]}")
    assert ask().answer == "Secure." and tunnels == [["CONNECT", f"127.0.0.1:{secure.server_port}"]]
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    assert ask().answer == "Secure." and len(tunnels) == 1
    proxy.shutdown()
    proxy.server_close()


@pytest.mark.parametrize("raw_response", [False, True])
def test_extra_headers_query_and_body_reach_the_endpoint(ask, model, configure, raw_response):
    extras = {"extra_headers": {"X-Team": "sales"}, "extra_query": {"api-version": "7"}}
    entry = model.entry(
        "scripted", model_kwargs=extras, extra_body={"top_k": 3}, include_response_headers=raw_response
    )
    configure(models=[entry])
    model.script("Done.")
    assert ask().answer == "Done."
    (path, headers), [body] = model.latest, model.requests
    assert (path, headers["X-Team"], body["top_k"]) == ("/v1/chat/completions?api-version=7", "sales", 3)
    assert headers["content-type"] == "application/json" and not body.keys() & {*extras, "extra_body"}
