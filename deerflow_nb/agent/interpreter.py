"""One agent's Python session: its sandbox, with the caller's variables brought in as the code needs them."""

import asyncio
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec

from deerflow_nb import events as ev
from deerflow_nb.method import rebuild
from deerflow_nb.method.names import USUAL_IMPORTS, analyse
from deerflow_nb.method.script import script_of
from deerflow_nb.method.workspace import Workspace
from deerflow_nb.sandbox.protocol import Execution, Sandbox, is_container

if TYPE_CHECKING:
    from deerflow_nb.agent.context import RunContext


class Interpreter:
    def __init__(self, run: "RunContext", workspace: Workspace, agent: str) -> None:
        self._run, self._agent = run, agent
        self.workspace = workspace
        self.news: list[str] = []  # for the model, with its next result
        self.files_before: dict[str, str] = {}
        self._settled: set[str] = set()  # names that have their value for this run
        self._functions: dict[str, set[str]] = {}
        self._preparing: asyncio.Task[None] | None = None
        self._current: Sandbox | None = None
        self._prepared: Sandbox | None = None  # the one that holds the earlier turns' variables
        self._replacing = asyncio.Lock()
        self._files_seen: list[str] | None = None
        self._attaching = asyncio.Lock()
        self._earlier = script_of([run.state], agent) if run.state.resumed else []

    @property
    def used(self) -> bool:
        """Whether this run has had the session do anything, before or after it was resumed."""
        return self._current is not None or bool(self._earlier)

    @property
    def ready(self) -> bool:
        task = self._preparing
        return bool(task and task.done() and not task.cancelled() and not task.exception())

    def prepare(self) -> "asyncio.Task[None]":
        """Begin to get ready, while the model is thinking."""
        if self._preparing is None:
            self._preparing = asyncio.create_task(self._prepare())
            self._preparing.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._preparing

    async def abandon(self) -> None:
        if self._preparing and self._preparing.cancel():
            await asyncio.wait([self._preparing])

    async def _prepare(self) -> None:
        run, workspace = self._run, self.workspace
        copies = asyncio.gather(*map(run.stored_input, run.inputs.named), return_exceptions=True)
        if self._agent == ev.LEAD:
            differing = await rebuild.catch_up(
                workspace, run.history, run.inputs, run.store, run.options.network
            )
            if differing := [name for name in differing if name not in run.inputs.values]:
                self._warn(
                    f"The sandbox was rebuilt by running the earlier cells' code again, and "
                    f"{', '.join(f'`{name}`' for name in differing)} came out differently "
                    "(unseeded randomness, the clock or the network)."
                )
            for cell in script_of(run.history):
                self._functions |= cell.names.functions
            sandbox = self._prepared = await workspace.sandbox()
            if workspace.inputs:
                await sandbox.unbind(workspace.inputs)
            self.files_before = await sandbox.deliverables()
            run.emit(ev.SandboxReady(sandbox.isolation))
        else:
            await asyncio.shield(run.lead.interpreter.prepare())  # it may clear and remake the shared files
        if self._earlier:
            self._mark_used()
            await rebuild.run_again(workspace, self._earlier, run.inputs, run.store)
            self._settled = {name for cell in self._earlier for name in cell.names.binds}
        await copies

    def _warn(self, text: str) -> None:
        self.news.append(text)
        self._run.emit(ev.Noted(text, "warning"))

    def _mark_used(self) -> None:
        turns = self.workspace.turns
        if turns is not None and self._run.state.id not in turns:
            self.workspace.turns = (*turns, self._run.state.id)

    async def sandbox(self) -> Sandbox:
        await asyncio.shield(self.prepare())
        await self._replace_if_lost()
        if self._current is None or not self._current.alive:
            lost, self._current = self._current, await self.workspace.sandbox()
            if lost:
                self._settled.clear()
                self.workspace.turns = None  # so the next turn rebuilds what this one can do without
            self._mark_used()
            self._files_seen = None
        await self._attach()
        return self._current

    async def _replace_if_lost(self) -> None:
        """A container can end through no fault of the code, so its variables are made again."""
        run, workspace, leads = self._run, self.workspace, self._agent == ev.LEAD
        async with self._replacing:
            lost = self._current or self._prepared
            if lost is None or lost.alive or not is_container(lost):
                return
            states = [*run.history, run.state] if leads else [run.state]
            earlier = script_of(states[:-1])
            cells = script_of(states, self._agent)[len(earlier) :]
            alone = leads and all(agent.ended for agent in run.state.subagents)
            from_nothing = alone and not any(state.start.options.network for state in states)
            await rebuild.replace_lost(workspace, earlier, cells, run.inputs, run.store, from_nothing)
            self._prepared = await workspace.sandbox()
            self._current, self._files_seen = self._current and self._prepared, None
            self._settled &= (await self._prepared.variables()).keys()
            if earlier or cells:
                self._warn(
                    "The sandbox was lost and has been replaced. Its variables were rebuilt by running the code "
                    "again, so any from unseeded randomness, the clock or the network may differ or be missing."
                )

    async def _attach(self) -> None:
        """Pages and skills add files while the run goes on."""
        run = self._run
        async with self._attaching:
            if self._files_seen != (files := [file.digest for file in run.state.attachments.values()]):
                gone = await rebuild.attach(self.workspace, [*run.history, run.state], run.store)
                if gone and self._files_seen is None:
                    self._warn(f"No longer stored, so attach again with -f if needed: {', '.join(gone[:10])}")
                self._files_seen = files

    async def call(self, function: str, **arguments: Any) -> Any:
        """One of the product's own parsers. It leaves no trace in the session, so it does not count as use."""
        await asyncio.shield(self.prepare())
        await self._replace_if_lost()
        sandbox = await (self.sandbox() if self.used else self.workspace.sandbox())
        await self._attach()
        try:
            return await sandbox.call(function, **arguments)
        finally:
            if not sandbox.alive and not self.used:  # the file was too much for it: get ready again
                self._preparing, self._files_seen = None, None
                await asyncio.shield(self.prepare())

    async def bring_in(self, names: Iterable[str], again: bool = False) -> None:
        sandbox = await self.sandbox()
        for name in names:
            if name in self._run.inputs.values and (again or name not in self._settled):
                path = await self._run.stored_input(name)
                await sandbox.bind(name, path)
                self._run.emit(ev.InputBound(name, path.name, agent=self._agent))
                self._settled.add(name)
                self.workspace.inputs.add(name)

    def settle(self, name: str) -> None:
        self._settled.add(name)
        self.workspace.defined.add(name)

    def made(self, name: str) -> bool:
        """Whether this run's code bound the name itself, without ever reading the caller's value."""
        return name in self._settled and name not in self._run.state.inputs

    async def python(self, code: str, on_text: Callable[[str], None]) -> Execution:
        sandbox, names = await self.sandbox(), analyse(code)
        self._functions |= names.functions
        reads = set(names.reads)
        while (
            used := {name for called in reads for name in self._functions.get(called, ())}
            - reads
            - names.binds
        ):
            reads |= used
        await self.bring_in([*self._run.inputs.named, *sorted(reads)])
        for name in reads & USUAL_IMPORTS.keys() - self.workspace.defined - self._settled:
            await sandbox.python(USUAL_IMPORTS[name])
            self.workspace.defined.add(name)
        done = await sandbox.python(code, on_text)
        ran = "\n".join(code.split("\n")[: max(0, done.failure.line - 1)]) if done.failure else code
        bound = analyse(ran).binds
        self._settled |= bound
        self.workspace.defined |= bound
        return await self._explained(done, sandbox)

    async def bash(self, command: str, on_text: Callable[[str], None]) -> Execution:
        sandbox = await self.sandbox()
        return await self._explained(await sandbox.bash(command, on_text), sandbox)

    async def _explained(self, done: Execution, sandbox: Sandbox) -> Execution:
        for port, url in (await sandbox.new_apps() if is_container(sandbox) else {}).items():
            self._run.emit(ev.Noted(f"The sandbox serves port {port} at {url} while it runs."))
            self.news.append(f"The user has been given a link to the server on port {port}.")
        if not (failure := done.failure):
            return done
        advice = ""
        if not sandbox.alive:
            self._run.emit(ev.SandboxLost(agent=self._agent))
            advice = "The session restarted. The user's variables and the files are there; yours are gone."
            if is_container(sandbox):
                self._run.emit(ev.Noted(failure.message.partition(" The sandbox has ended")[0], "warning"))
                advice = "Go on: a new one gets the files and variables of all the steps before this one."
        elif undefined := re.search(r"'(\w+)' is not defined", failure.message):
            # Code can reach a name in ways that reading it does not show, such as eval.
            if undefined[1] in self._run.inputs.values:
                await self.bring_in([undefined[1]], again=True)
                advice = f"`{undefined[1]}` is loaded now. Run the code again."
            elif self._run.inputs.named:
                advice = f"The user's data is in: {', '.join(self._run.inputs.named[:10])}"
        elif failure.name == "ModuleNotFoundError":
            advice = "Use an installed package, or ask for this one with bash: pip install NAME"
        message = f"{failure.message}\n{advice}".strip()
        return replace(done, failure=msgspec.structs.replace(failure, message=message))
