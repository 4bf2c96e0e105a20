"""Carrying out the tool calls of one reply. Whatever goes wrong in a call is that call's result."""

import asyncio
import re
import zlib
from contextlib import suppress
from itertools import groupby, islice

from deerflow_nb import events as ev
from deerflow_nb.agent import figures
from deerflow_nb.agent.context import AgentContext, RunEnded, prompt
from deerflow_nb.agent.preloading import with_table_loaded
from deerflow_nb.agent.sizes import clip
from deerflow_nb.agent.sources import citing_rules
from deerflow_nb.agent.tools.base import Job, Outcome, Refused
from deerflow_nb.agent.tools.skills import require_allowed, with_our_paths
from deerflow_nb.errors import DeerFlowError, SandboxError
from deerflow_nb.outputs import Failure, Printed
from deerflow_nb.sandbox.frames import MAX_TEXT_CHARACTERS

MAX_RESULT_BYTES = 12_000
_ONLY_NAN = re.compile(r"[^\d\n]{0,80}\bnan\b[^\d\n]{0,10}")
_NEAR_MISS = re.compile(r"KeyError: ('.+')\nDid you mean ('.+?')")
_BRING_SOURCES = ("web_fetch", "search_sources", "read_file", "task")
_PAGED = ("read_file", "web_fetch", "search_sources", "skill")  # they size their own results
REPEAT_WINDOW, REPEATS_TO_WARN, REPEATS_TO_STOP = 40, 2, 5


def pending_calls(agent: AgentContext) -> list[ev.ToolCall]:
    reply, steps = agent.state.last_reply, agent.run.state.steps
    return [call for call in reply.calls if not (call.id in steps and steps[call.id].end)] if reply else []


async def act(agent: AgentContext) -> None:
    def concurrent(call: ev.ToolCall) -> bool:
        return call.name in agent.tools and agent.tools[call.name].concurrent

    for together, calls in groupby(pending_calls(agent), concurrent):
        if together:
            for result in await asyncio.gather(
                *(step(agent, call) for call in calls), return_exceptions=True
            ):
                if isinstance(result, BaseException):
                    raise result
        else:
            for call in calls:
                await step(agent, call)


async def step(agent: AgentContext, call: ev.ToolCall) -> None:
    run = agent.run
    call = with_table_loaded(run, agent.id, with_our_paths(run, call))
    run.emit(ev.StepStarted(call, agent=agent.id))
    try:
        outcome = await _outcome(Job(agent, call))
    except asyncio.CancelledError:
        if call.name in ("python", "bash"):  # other calls stay open, for `resume` to take up
            printed = run.state.steps[call.id].live_text
            stopped = Failure("Stopped", "Stopped before it finished.")
            outputs = (Printed("stdout", printed),) if printed else ()
            run.emit(
                ev.StepFinished(
                    call.id, f"{printed}\n{stopped.message}".lstrip(), outputs, stopped, agent=agent.id
                )
            )
        raise
    text = await _shortened(agent, call, outcome)
    repeats = _repeats(agent, call, text) if agent.models else 0
    news, agent.interpreter.news = agent.interpreter.news, []
    news += citing_rules(agent) if call.name in _BRING_SOURCES else []
    text = "\n\n".join(
        [*news, text, *_advice(agent, outcome), *[prompt("repeating")] * (repeats >= REPEATS_TO_WARN)]
    )
    run.emit(
        ev.StepFinished(
            call.id, text, tuple(outcome.outputs), outcome.failure, outcome.ran_code, agent=agent.id
        )
    )
    if repeats >= REPEATS_TO_STOP:
        raise RunEnded("limit", f"Stopped because the same step gave the same result {repeats} times.")


def _advice(agent: AgentContext, outcome: Outcome) -> list[str]:
    if not (outcome.ran_code and agent.models):
        return []
    if _ONLY_NAN.fullmatch(outcome.text):
        return [prompt("not_a_number")]
    if not outcome.failure or agent.models[0].dialect.native_tools:
        return []
    # After an error, a small model makes up an answer, or sends the same code again.
    near = _NEAR_MISS.search(outcome.failure.message)
    return [prompt("fix_it", how=f"Write {near[2]} in place of {near[1]}" if near else "Avoid that error")]


async def _outcome(job: Job) -> Outcome:
    agent, call = job.agent, job.call
    try:
        if call.fault:
            raise Refused(call.fault)
        if call.name not in agent.tools:
            names = ", ".join(name for name, tool in agent.tools.items() if tool.advertised)
            raise Refused(f"There is no tool `{call.name}`. The tools are: {names}.")
        planning = agent.run.options.plan and not agent.run.lead.state.times_told("plan approved")
        if planning and agent.models and call.name != "ask_clarification":
            raise Refused(prompt("plan"))
        if call.name not in ("find_tools", "use_tool"):  # which checks the tool that it is given
            require_allowed(agent, call.name)
        if figures.FOLDER in agent.run.state.steps[call.id].code:
            await figures.attach(agent.run)
        return await agent.tools[call.name](job)
    except RunEnded:
        raise
    except Exception as error:
        if (
            isinstance(error, SandboxError)
            and not agent.interpreter.workspace.running
            and not agent.interpreter.used
        ):
            raise  # there is no sandbox to be had, which no other call will change
        name = type(error).__name__
        message = str(error) if isinstance(error, DeerFlowError) else f"{name}: {error}"
        return Outcome(message, failure=Failure(name, message))


async def _shortened(agent: AgentContext, call: ev.ToolCall, outcome: Outcome) -> str:
    text, encoded = outcome.text, outcome.text.encode(errors="replace")
    room = min([MAX_RESULT_BYTES, *(model.context_window // 2 for model in agent.models)])
    if len(encoded) <= room or call.name in _PAGED:
        return text
    # Named by content, so that a repeated result still looks the same.
    path, note = f"workspace/results/{zlib.crc32(encoded):08x}.txt", ""
    with suppress(SandboxError):
        await (await agent.interpreter.sandbox()).write_file(path, encoded)
        note = f"; all of it is in {path}"
        if sum(len(item.text) for item in outcome.outputs if isinstance(item, Printed)) > MAX_TEXT_CHARACTERS:
            note = (
                f". Only the first and last {MAX_TEXT_CHARACTERS // 2:,} characters printed were kept, in {path}. "
                "To keep more, have the code write a file"
            )
    return clip(text, room if call.name == "task" else room // 3, note)


def _repeats(agent: AgentContext, call: ev.ToolCall, result: str) -> int:
    """In how many recent replies this call gave this result, with nothing new in between."""
    steps, count = agent.run.state.steps, 1
    recent: list[list[ev.StepFinished]] = [[]]  # by reply, latest first
    for message in islice(reversed(agent.state.messages), REPEAT_WINDOW):
        if isinstance(message, ev.Replied):
            recent.append([])
        elif isinstance(message, ev.StepFinished) and message.at > agent.run.state.resumed:
            recent[-1].append(message)

    def signature(made: ev.ToolCall, text: str) -> tuple[object, ...]:
        arguments = {key: value for key, value in made.arguments.items() if key != "description"}
        return made.name, arguments, text.removesuffix(prompt("repeating")).rstrip()

    this = signature(call, result)
    replies = [[signature(steps[end.call].call, end.result) for end in ends] for ends in recent]
    for index, made in enumerate(replies):
        count += bool(index) and this in made  # like calls in one reply are a fan-out, not a loop
        older = [other for reply in replies[index + 1 :] for other in reply]
        if any(other != this and other not in older for other in made):
            break
    return count
