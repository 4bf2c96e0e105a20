"""Prices, budgets, default limits, fallbacks and rate limits."""

import asyncio
import itertools
import threading

import pytest
from support.scripted import Error, Reply, by_question, call, everything, last, tasks
from support.waiting import until

from deerflow_nb import events as ev
from deerflow_nb.config.settings import LimitsConfig
from deerflow_nb.models import pacing

PRICE = {"input": 2, "output": 10, "cached_input": 0.5}
CACHED = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 800}}


def endless(body):
    """The lead delegates, and nobody ever finishes."""
    if len(body["messages"]) == 2 and "Go" in last(body):
        todos = [{"content": "Plan", "status": "completed"}, {"content": "Write up"}]
        return Reply(calls=[("write_todos", {"todos": todos}), *tasks("East", "West", "North").calls])
    return call("tick", n=len(body["messages"]))


def test_cost_comes_from_settings_or_the_price_library_or_is_unknown(ask, model, configure):
    configure(models=[model.entry("scripted"), model.entry("own", pricing=PRICE), model.entry("gpt-4o-mini")])
    model.script(lambda body: Reply("Hi", usage=CACHED))
    assert ask(model="own").usage == ev.Usage(
        1000, 100, 800, pytest.approx((200 * 2 + 800 * 0.5 + 100 * 10) / 1e6)
    )
    assert ask(model="gpt-4o-mini").usage.cost == pytest.approx((200 * 0.15 + 800 * 0.075 + 100 * 0.6) / 1e6)
    assert ask().usage == ev.Usage(1000, 100, 800, None)


def test_a_money_budget_is_refused_if_any_model_has_no_price(ask, model, configure):
    priced, other = model.entry("scripted", pricing=PRICE), model.entry("other")
    for settings in (
        {"models": [model.entry("scripted")]},
        {"models": [priced | {"fallbacks": ["other"]}, other]},
        {"models": [priced, other], "roles": {"summary": "other"}},
        {"models": [priced, other], "subagents": {"agents": {"coder": {"model": "other"}}}},
    ):
        configure(**settings)
        run = ask(budget="1usd")
        assert run.status == "failed" and "is unknown" in run.error and model.requests == []


def test_a_budget_covers_the_whole_tree_and_ends_in_a_partial_answer(ask, model, configure, tick):
    configure(models=[model.entry("scripted", pricing=PRICE)])
    model.script(endless)
    by_tokens, by_money, by_time = (ask(budget=budget) for budget in ("12000tokens", "0.03usd", "1s"))
    assert 10000 < by_tokens.usage.total_tokens <= 12000 + 60 and 0.025 < by_money.usage.cost <= 0.03 + 6e-4
    for run in (by_tokens, by_money):
        done, undone = run.answer.split("**Undone**")
        assert "- Plan" in done and all(item in undone for item in ("Write up", "East", "West", "North"))
    for run in (by_tokens, by_money, by_time, ask(budget="10tokens")):
        assert run.status == "limit" and "budget" in run.error and "Undone" in run.answer


def test_near_the_budget_the_model_wraps_up_and_resume_lets_it_go_on(client, ask, model, tick):
    def respond(body):
        if "more budget" in last(body):
            return "All of it."
        return "Half is undone." if "nearly spent" in last(body) else call("tick", n=len(body["messages"]))

    model.script(respond)
    run = ask(budget="8000tokens")
    assert (run.status, run.answer) == ("limit", "Half is undone.")
    run = client.resume(budget="50000tokens").wait()
    assert (run.status, run.answer) == ("completed", "All of it.")


def test_default_limits_stop_to_ask(client, ask, model, configure, tick):
    assert (LimitsConfig().turns, LimitsConfig().usd, LimitsConfig().unpriced_tokens) == (500, 5, 5_000_000)
    configure(limits={"turns": 6})
    model.script(endless)
    run = client.start("Go", attended=True, thread_id="t", cell="only")
    for turns, reply in ((6, ""), (12, None)):
        until(lambda turns=turns: any(f" {turns} model turns" in asked.text for asked in run.questions))
        assert len(run.questions) == 1
        run.respond(reply)
    assert (run.wait().status, len(model.requests)) == ("limit", 12) and "West" in run.answer
    assert (client.resume().wait().status, len(model.requests)) == ("limit", 18)

    huge = {"prompt_tokens": 1_000_000, "completion_tokens": 0}
    model.script(lambda body: Reply(calls=[("tick", {"n": len(body["messages"])})], usage=huge))
    configure(models=[model.entry("scripted"), model.entry("priced", pricing=PRICE)])
    for name, words, turns in (("scripted", "5,000,000 tokens", 5), ("priced", "5 USD", 3)):
        run = ask(model=name)
        assert (
            (run.status, run.state.turns) == ("limit", turns)
            and words in run.error
            and "Undone" in run.answer
        )


def test_a_fallback_takes_over_and_sees_the_work_so_far(ask, model, configure, tick):
    configure(models=[model.entry("scripted", fallbacks=["spare"]), model.entry("spare")])
    model.script(call("tick"), *[Error(503)] * 3, call("tick", n=1), "Done.")
    run = ask()
    assert run.answer == "Done." and "Going on with `spare`" in run.state.notes[0].text
    assert [body["model"] for body in model.requests] == ["scripted"] * 4 + ["spare"] * 2
    assert "tick 0" in everything(model.requests[-1])


@pytest.mark.parametrize("limit", [{"requests_per_minute": 3}, {"tokens_per_minute": 250_000}])
def test_a_rate_limit_holds_across_runs_and_their_subagents(client, model, configure, monkeypatch, limit):
    monkeypatch.setattr(pacing, "WINDOW_SECONDS", 3600)
    configure(models=[model.entry("scripted", **limit)], subagents={"width": 1})
    usage = {"prompt_tokens": 1000, "completion_tokens": 99_000}
    model.script(
        lambda body: (
            Reply(calls=tasks("Part", "Part").calls, usage=usage)
            if "Go" in last(body)
            else Reply("Ok", usage=usage)
        )
    )
    runs = []

    def count(kind):
        return sum(isinstance(event, kind) for run in runs for event in list(run.state.events))

    for wanted in (4, 5):
        runs.append(client.start("Go", thread_id="t"))
        until(lambda wanted=wanted: count(ev.Requested) >= wanted)
    model.closing.wait(0.2)  # a request that was let through would arrive now
    for run in runs:
        run.stop()
    assert [run.wait(60).status for run in runs] == ["stopped"] * 2 and len(model.requests) == 3


def test_requests_go_on_as_the_window_moves():
    async def admissions():
        pace, times = pacing.Pace(2, 100, window=0.05), []
        for tokens in (10, 10, 10, 500, 10):  # one larger than the whole limit must not wait for ever
            async with pace.turn(tokens) as ticket:
                times.append(ticket.at)
        return times

    times = asyncio.run(admissions())
    assert times[2] >= times[0] + 0.05 and all(b >= a + 0.05 for a, b in itertools.pairwise(times[2:]))


def test_the_width_backs_off_on_429(client, model):
    everyone, seats, refused = threading.Barrier(8), threading.Semaphore(2), []

    def part(body):
        if len(model.requests) <= 9:
            everyone.wait(60)
        if not seats.acquire(blocking=False):
            refused.append(body)
            return Error(429, "Too many at once")
        model.closing.wait(0.05)
        seats.release()
        return "Ok"

    model.script(by_question({"Go": [tasks(*["Part"] * 24), "Done."], "Part": [part]}))
    run = client.run("Go")
    assert [agent.status for agent in run.state.subagents] == ["completed"] * 24
    assert 0 < len(refused) < 36  # with no backing off, most sub-agents use up their eight attempts
