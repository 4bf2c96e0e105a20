"""Getting one reply for an agent, through retries, compaction and fallback models."""

import asyncio
import random
import zlib
from dataclasses import replace as with_fields

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.agent.context import AgentContext, examples, prompt
from deerflow_nb.agent.forms import form_in
from deerflow_nb.agent.limits import admitted
from deerflow_nb.agent.sizes import BYTES_PER_TOKEN, tokens_of
from deerflow_nb.conversation import conversation
from deerflow_nb.models.assembly import new_call_id
from deerflow_nb.models.protocol import ChatModel, Fault, Header
from deerflow_nb.models.wire import chat_messages

ATTEMPTS = 8
FEW_ATTEMPTS = 3  # when there is a fallback, or the endpoint has never answered
EMPTY_REPLIES = 4  # each is billed
FIRST_WAIT, LONGEST_WAIT = 0.25, 30.0
LONGEST_NAMED_WAIT = 300.0
COMPACT_AT = 0.75  # of the context; the rest is room for the reply


async def next_reply(agent: AgentContext) -> ev.Replied:
    while True:
        try:
            return await _with_retries(agent, agent.models[0])
        except Fault as fault:
            if len(agent.models) == 1:
                raise
            agent.models = agent.models[1:]
            agent.run.emit(ev.Noted(f"{fault} Going on with `{agent.models[0].name}`.", "warning"))


async def consult(
    agent: AgentContext, role: str, instructions: str, text: str, shown: tuple[str, ...] = ()
) -> str:
    """One question to the role's model, outside the agent's conversation but in the log and the budget."""
    run = agent.run
    # Named after the question, so that a resumed run finds the reply that it has already paid for.
    asked = f"{agent.id} {len(agent.state.messages)} {text}".encode(errors="replace")
    helper_id = f"{role}-{zlib.crc32(asked):08x}"
    if (known := run.state.agents.get(helper_id)) and known.last_reply:
        return known.last_reply.text
    models = await run.models_for(role)
    helper = with_fields(
        agent,
        id=helper_id,
        models=models,
        instructions=instructions,
        tools={},
        compacts=False,
        examples=shown,
    )
    if not known:
        run.emit(ev.AgentQueued(role, role, under=agent.id, agent=helper_id))
    if not helper.state.messages:
        helper.tell(text, "prompt")
    return (await next_reply(helper)).text


def header_for(agent: AgentContext, model: ChatModel) -> Header:
    system, shown = agent.instructions, agent.examples
    if agent.tools and not model.dialect.native_tools:
        # Small models copy the example's names, so its table is a real one.
        named = (name for state in (*agent.run.history, agent.run.state) for name in state.inputs)
        fenced = prompt("fenced", table=(table := next(named, "df")))
        if agent.id == ev.LEAD and form_in(agent.run.state.start.prompt):  # or it fills the form with a guess
            shown = examples("fenced_examples", table=table)
        system = fenced if agent.id == ev.LEAD else f"{system}\n\n{fenced}"
    header = model.header(system, [tool.schema for tool in agent.tools.values() if tool.advertised])
    return replace(header, examples=shown) if shown else header


async def _with_retries(agent: AgentContext, model: ChatModel) -> ev.Replied:
    from deerflow_nb.agent.compaction import compact

    run, empty = agent.run, 0
    for attempt in range(1, ATTEMPTS + 1):
        try:
            return await _request(agent, model)
        except Fault as fault:
            run.emit(ev.RequestFailed(str(fault), fault.usage, agent=agent.id))
            impatient = len(agent.models) > 1 or (fault.unreachable and not run.state.turns)
            empty += fault.remedy == "nudge"
            hopeless = (
                fault.remedy == "none" or (fault.wait or 0) > LONGEST_NAMED_WAIT or empty >= EMPTY_REPLIES
            )
            if hopeless or attempt >= (FEW_ATTEMPTS if impatient else ATTEMPTS):
                raise
            if fault.remedy == "compact":
                if not agent.compacts:
                    raise
                await compact(agent, overflowed=True)
                continue
            if (
                fault.remedy == "nudge" and empty == 2
            ):  # at temperature 0 the same request gets the same reply
                agent.tell(prompt("empty"), "empty")
            backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** (attempt - 1)) * random.uniform(0.5, 1)
            run.emit(ev.Progressed(f"Retrying `{model.name}` (attempt {attempt + 1})"))
            await asyncio.sleep(backoff if fault.wait is None else fault.wait)
            run.emit(ev.Progressed(""))
    raise AssertionError("the last attempt returns or raises")


async def _request(agent: AgentContext, model: ChatModel) -> ev.Replied:
    from deerflow_nb.agent.compaction import compact

    run = agent.run
    await model.connect(lambda label, fraction: run.emit(ev.Progressed(label, fraction)))
    if run.state.progress:
        run.emit(ev.Progressed(""))
    header, entries = header_for(agent, model), conversation(run.state, run.history, agent.id)
    tokens = tokens_of(header, entries)
    if (
        agent.compacts
        and len(entries) > 1
        and tokens > COMPACT_AT * model.context_window
        and await compact(agent)
    ):
        entries = conversation(run.state, run.history, agent.id)
        tokens = tokens_of(header, entries)
    messages = chat_messages(header, entries, run.store.blobs.read)
    async with admitted(agent, model, tokens):
        run.emit(ev.Requested(model.name, run.store.blobs.put(ev.encode(header)), agent=agent.id))
        try:
            reply = await model.reply(
                header, messages, tokens, lambda text: run.emit(ev.Streamed(text, agent=agent.id))
            )
        except asyncio.CancelledError:  # providers bill for it all the same
            usage = ev.Usage(tokens, len(draft := agent.state.draft) // BYTES_PER_TOKEN, estimated=True)
            run.emit(ev.RequestFailed("Stopped.", replace(usage, cost=model.cost(usage)), agent=agent.id))
            run.emit(ev.Streamed(draft, agent=agent.id))  # for the partial answer
            raise
        calls = []
        for call in reply.calls:  # some models number their calls from 0 in every reply
            calls.append(replace(call, id=new_call_id()) if call.id in run.call_ids else call)
            run.call_ids.add(calls[-1].id)
        run.emit(replace(reply, calls=tuple(calls), agent=agent.id))
    assert agent.state.last_reply
    return agent.state.last_reply
