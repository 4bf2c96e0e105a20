"""Budgets and default limits, over the lead and all its sub-agents together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from deerflow_nb import events as ev
from deerflow_nb.agent.context import AgentContext, RunContext, RunEnded, prompt
from deerflow_nb.errors import UsageError
from deerflow_nb.models.protocol import ChatModel
from deerflow_nb.options import Budget

SMALL_REQUEST = 2000  # tokens
WARN_AT = 0.8


def require_price(model: ChatModel, budget: Budget | None) -> None:
    if budget and budget.usd and model.cost(ev.Usage(1, 1)) is None:
        raise UsageError(
            f"The price of `{model.name}` is unknown, so a budget in dollars cannot be kept. "
            "Give the model `pricing` in deerflow.yaml, or budget in tokens: --budget 50000tokens"
        )


async def require_prices(lead: AgentContext) -> None:
    """Of every model that the run may come to use, so that it is refused before anything is spent."""
    run, models = lead.run, list(lead.models)
    if not (run.options.budget and run.options.budget.usd):
        return
    own = {name: member.config.model for name, member in run.team.members.items() if member.config.model}
    for role, name in (run.settings.roles | own).items():
        models += await run.models_for(role, name) if role != ev.LEAD else ()
    for model in models:
        require_price(model, run.options.budget)


@asynccontextmanager
async def admitted(agent: AgentContext, model: ChatModel, tokens: int) -> AsyncIterator[None]:
    """Lets a request of this size go only if it fits beside those already made and in flight."""
    run = agent.run
    if run.state.end:  # compacting by hand is no part of the run that it is logged in
        yield
        return
    check_turns(agent.state.turns, agent.max_turns)
    async with _reserved(run, model, ev.Usage(tokens, cost=_input_cost(agent, model, tokens))):
        yield


@asynccontextmanager
async def _reserved(run: RunContext, model: ChatModel, request: ev.Usage) -> AsyncIterator[None]:
    """In this run, and in the workflow that it is a part of."""
    require_price(model, run.options.budget)
    await make_room(run, request)
    run.reserved += request
    run.in_flight += 1
    try:
        async with _reserved(run.within, model, request) if run.within else nullcontext():
            yield
    finally:
        run.reserved += ev.Usage(-request.input_tokens, cost=-(request.cost or 0))
        run.in_flight -= 1


def check_turns(turns: int, most: int | None) -> None:
    if most and turns >= most:
        raise RunEnded("limit", f"It reached its limit of {most} model turns.")


async def make_room(run: RunContext, request: ev.Usage) -> None:
    async with run.deciding:
        while not run.spent and (limit := _passed(run, request)):
            name, is_budget = limit
            question = f"This run has reached {name}. Go on for as much again?"
            if not is_budget and (run.may_go_on or await run.approved(question)):
                run.emit(ev.LimitsRaised())
            else:
                fix = "with a larger --budget" if is_budget else "it, or raise `limits` in deerflow.yaml"
                run.spent = RunEnded("limit", f"Stopped at {name}. To go further, `resume` {fix}.")
        run.may_go_on = False
        if run.spent:
            raise RunEnded(run.spent.status, str(run.spent))


def warn_when_near(agent: AgentContext) -> None:
    """Give the model the chance to end with an answer of its own."""
    state, budget = agent.run.state, agent.run.options.budget
    if not budget or not agent.state.last_reply or wrapping_up(agent):
        return
    soon = state.usage + agent.state.last_reply.usage  # the next request is at least as large as the last
    elapsed = state.events[-1].at - (state.resumed or state.start.at)
    used = ((soon.cost or 0, budget.usd), (soon.total_tokens, budget.tokens), (elapsed, budget.seconds))
    if any(limit and amount >= WARN_AT * limit for amount, limit in used):
        agent.tell(prompt("wrap_up"), "budget")


def wrapping_up(agent: AgentContext) -> bool:
    return bool(agent.state.times_told("budget", agent.run.state.resumed))


def lift_warning(agent: AgentContext) -> None:
    """An agent that was told to wrap up before the run was resumed would otherwise still do so."""
    if agent.state.times_told("budget") and not agent.state.times_told("go on", agent.run.state.resumed):
        agent.tell(prompt("go_on"), "go on")


def _input_cost(agent: AgentContext, model: ChatModel, tokens: int) -> float:
    run, last = agent.run, agent.state.last_reply
    if not (run.state.turns or run.options.budget or run.within or tokens > SMALL_REQUEST):
        return 0.0  # no need to keep the first request waiting for the price library
    cached = min(tokens, last.usage.cached_tokens) if last else 0
    return model.cost(ev.Usage(tokens, cached_tokens=cached)) or 0.0


def _passed(run: RunContext, request: ev.Usage) -> tuple[str, bool] | None:
    """The limit that the request would pass, and whether it is the user's own budget."""
    state, limits, budget = run.state, run.settings.limits, run.options.budget or Budget()
    tokens = state.usage.total_tokens + run.reserved.total_tokens + request.total_tokens
    cost = state.known_cost + (run.reserved.cost or 0) + (request.cost or 0)
    if budget.usd and cost > budget.usd:
        return f"the budget of {budget.usd:g} USD", True
    if budget.tokens and tokens > budget.tokens:
        return f"the budget of {budget.tokens:,} tokens", True
    times = state.allowances
    if state.turns + run.in_flight >= limits.turns * times:
        return f"{limits.turns * times:,} model turns", False
    if budget.usd or budget.tokens:
        return None
    if cost > limits.usd * times:
        return f"{limits.usd * times:g} USD", False
    if state.usage.cost is None and tokens > limits.unpriced_tokens * times:
        return f"{limits.unpriced_tokens * times:,} tokens", False
    return None
