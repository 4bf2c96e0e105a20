from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from local_model.support import COUNT, ENDLESS, answers, ask, eventually, start, workers

from deerflow_nb.models.local import process


@pytest.fixture(scope="module", autouse=True)
def end_the_model():
    yield
    process.shutdown()


@pytest.fixture
def endpoint(tiny):
    return start(tiny)


def cpu_seconds(worker):
    return sum(worker.cpu_times()[:2])


def test_a_stream_ends_with_the_reason_and_the_usage(endpoint):
    *texts, last = ask(endpoint, COUNT, stream=True, temperature=0, max_completion_tokens=7)
    assert len(texts) > 1
    assert "".join(chunk.choices[0].delta.content for chunk in texts) == "1, 2, 3"
    assert last.choices[0].finish_reason == "length"
    assert last.usage.completion_tokens == 7
    assert last.usage.total_tokens == last.usage.prompt_tokens + 7 > 20


def test_a_stop_sequence_ends_the_reply_and_is_left_out(endpoint):
    choice = ask(endpoint, COUNT, stop=", 3, 4").choices[0]
    assert (choice.message.content, choice.finish_reason) == ("1, 2", "stop")


def test_the_model_sees_the_whole_conversation(endpoint):
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "My name is Zorblat."}]},
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": "What is my name?"},
    ]
    assert "Zorblat" in ask(endpoint, messages, max_tokens=16).choices[0].message.content


def test_a_wrong_token_is_refused(endpoint):
    with pytest.raises(openai.AuthenticationError):
        ask(endpoint, COUNT, api_key="wrong")


@pytest.mark.parametrize("words", [8180, 20000], ids=["only with the template", "by far"])
def test_a_prompt_over_the_context_is_refused(endpoint, words):
    with pytest.raises(openai.BadRequestError) as refusal:
        ask(endpoint, " red" * words, stream=True)
    assert refusal.value.code == "context_length_exceeded"
    assert answers(endpoint)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"tools": [{"type": "function"}]}, "tool calling"), ({"max_tokens": 0}, "max_tokens")],
)
def test_a_request_it_cannot_honour_says_why(endpoint, options, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        ask(endpoint, COUNT, **options)


def test_requests_at_the_same_time_get_their_own_replies(endpoint):
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda limit: ask(endpoint, COUNT, max_tokens=limit), [1, 4, 7])
    assert [reply.choices[0].message.content for reply in replies] == ["1", "1, 2", "1, 2, 3"]


def test_hanging_up_stops_the_reply_and_keeps_the_prompt_cached(endpoint):
    """Work is compared in CPU seconds, which other load on the machine hardly changes."""
    (worker,) = workers(endpoint)
    prompt = "The sales table has a row for each order. " * 30 + ENDLESS
    before = cpu_seconds(worker)
    with ask(endpoint, prompt, stream=True, max_tokens=7000) as stream:
        next(stream)
    first = cpu_seconds(worker)
    assert ask(endpoint, prompt + ", 12", max_tokens=1).usage.completion_tokens == 1
    assert cpu_seconds(worker) - first < (first - before) / 2


def test_hanging_up_on_a_long_prompt_stops_the_reading(endpoint):
    (worker,) = workers(endpoint)
    with pytest.raises(openai.APITimeoutError):
        ask(endpoint, " red" * 8000, timeout=0.5)
    assert eventually(lambda: worker not in workers(endpoint))
    assert answers(endpoint)
