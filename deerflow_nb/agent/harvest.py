"""Bringing a run's variables and deliverables out of the sandbox, into the store."""

import asyncio
import re
from contextlib import suppress
from pathlib import PurePosixPath

from deerflow_nb import events as ev
from deerflow_nb.agent.context import AgentContext, RunContext
from deerflow_nb.errors import SandboxError, TransferError
from deerflow_nb.method.inputs import mentioned
from deerflow_nb.method.names import analyse
from deerflow_nb.method.script import script_of

MAX_DELIVERABLES = 500
_NOT_RESULTS = ("function", "type", "class", "module", "method")


def backticked(answer: str) -> list[str]:
    return [name for name in dict.fromkeys(re.findall(r"`(\w+)`", answer)) if name.isidentifier()]


async def offered(agent: AgentContext, answer: str, wanted: tuple[str, ...] = ()) -> dict[str, str]:
    """The sandbox's variables that the answer names or the user wants, with a few words on each."""
    if not (names := [*wanted, *backticked(answer)]):
        return {}
    present = await (await agent.interpreter.sandbox()).variables()
    return {
        name: present[name]
        for name in names
        if name in present and (name in wanted or not present[name].startswith(_NOT_RESULTS))
    }


async def fetch(agent: AgentContext, name: str) -> tuple[str | None, str]:
    """The variable's blob, or None if it is an input and unchanged; and why it is only a pickle, if it is."""
    run, sandbox = agent.run, await agent.interpreter.sandbox()
    read = run.state.inputs.get(name)
    if read and not read.from_tool and (await sandbox.digests([name])).get(name) == read.digest:
        return None, ""
    with run.store.blobs.scratch() as scratch:
        fetched = await sandbox.fetch(name, scratch)
        blob = await asyncio.to_thread(run.store.blobs.adopt, scratch)
    return (None, "") if read and not read.from_tool and blob == read.digest else (blob, fetched.refusal)


def made_now(run: RunContext) -> set[str]:
    done = [analyse(cell.code) for cell in script_of([run.state]) if cell.kind == "python"]
    shared = {event.lead_name for event in run.state.events if isinstance(event, ev.VariableShared)}
    return shared.union(*(names.binds | names.changes for names in done))


def leftovers(run: RunContext) -> set[str]:
    """Wanted names whose value in the sandbox is an old one, which must not pass for this run's result."""
    failed = (step for step in run.state.steps.values() if step.agent == ev.LEAD and not step.succeeded)
    attempted = {name for step in failed for name in analyse(step.code).binds}
    returned = {name for state in run.history for name in state.variables} - run.state.inputs.keys()
    return set(run.options.outputs) & (attempted | returned) - made_now(run)


async def collect_variables(lead: AgentContext, answer: str, finished: bool = True) -> list[str]:
    """Returns those of the wanted variables that did not come back."""
    run, interpreter = lead.run, lead.interpreter
    old = leftovers(run) if finished else set(run.options.outputs) - made_now(run)
    wanted = tuple(name for name in run.options.outputs if name not in old)
    left_earlier = {name for state in run.history for name in state.fingerprints} - run.inputs.values.keys()
    if not (interpreter.used or wanted or left_earlier.intersection(backticked(answer))):
        return sorted(old)
    await interpreter.bring_in(name for name in wanted if name in run.inputs.named)
    found = {name: about for name, about in (await offered(lead, answer, wanted)).items() if name not in old}
    for name, about in list(found.items()):
        touched = any(name in cell.names.binds | cell.names.reads for cell in script_of([run.state]))
        shared = any(isinstance(e, ev.VariableShared) and e.lead_name == name for e in run.state.events)
        if name in run.inputs.values and name not in wanted and not (touched or shared):
            continue  # the notebook's own is newer than the sandbox's
        try:
            blob, refusal = await fetch(lead, name)
        except TransferError as error:
            run.warn(str(error))
            del found[name]
            continue
        if refusal and blob:
            why = f"`{name}` comes back as a file. {refusal.rstrip('.')}. Loading a pickle runs code from it."
            run.emit(ev.FileDelivered(f"{name}.pkl", blob, why))
        elif blob or name in wanted:
            run.emit(ev.VariableReturned(name, about, blob or ""))
    return [name for name in run.options.outputs if name not in found]


async def note_shapes(lead: AgentContext, answer: str) -> None:
    """An answer may rest on no more than the listed shape of a variable. That makes it an input too."""
    run = lead.run
    unread = [
        name for name in run.inputs.values if name not in run.state.inputs and not lead.interpreter.made(name)
    ]
    numbers = set() if run.state.steps else set(re.findall(r"\d+", answer.replace(",", "")))
    sized = [
        name
        for name in unread
        if numbers & set(re.findall(r"\d+", run.inputs.summary(name).replace(",", "")))
    ]
    for name in dict.fromkeys([*mentioned(answer, unread), *sized]):
        await run.read_input(name)


async def collect_files(lead: AgentContext) -> None:
    run, interpreter = lead.run, lead.interpreter
    if not any(step.end for step in run.state.steps.values() if step.call.name != "task") or not (
        interpreter.ready or interpreter.used
    ):
        return
    sandbox = await interpreter.sandbox()
    changed = [
        name
        for name, stamp in (await sandbox.deliverables()).items()
        if interpreter.files_before.get(name) != stamp
    ]
    if len(changed) > MAX_DELIVERABLES:
        run.emit(
            ev.Noted(
                f"outputs/ has {len(changed):,} new files; the first {MAX_DELIVERABLES} are kept.", "warning"
            )
        )
    for path in sorted(changed)[:MAX_DELIVERABLES]:
        name = PurePosixPath(path).as_posix().removeprefix("outputs/")
        with run.store.blobs.scratch() as scratch, suppress(SandboxError):
            await sandbox.copy_out(f"outputs/{name}", scratch)
            run.emit(ev.FileDelivered(name, await asyncio.to_thread(run.store.blobs.adopt, scratch)))


async def fingerprint(lead: AgentContext) -> None:
    run = lead.run
    if not lead.interpreter.used:
        return
    made = {
        name
        for cell in script_of([run.state])
        if not cell.bound
        for name in cell.names.binds | cell.names.changes
    }
    made |= {event.lead_name for event in run.state.events if isinstance(event, ev.VariableShared)}
    made -= run.state.inputs.keys()
    known = {name: item.blob for name, item in run.state.variables.items() if name in made and item.blob}
    digests = await (await lead.interpreter.sandbox()).digests(sorted(made - known.keys()))
    run.emit(ev.Fingerprinted(digests | known))
