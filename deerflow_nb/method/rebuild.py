"""Bringing a sandbox to the state that a thread's earlier turns left, by running their code again."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.errors import SandboxError, TransferError, UsageError
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.method.script import Cell, script_of, usual_imports
from deerflow_nb.method.workspace import Workspace
from deerflow_nb.sandbox.protocol import is_container
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store
from deerflow_nb.store.threads import SHARED_THREAD

# A pickled function brings copies of the globals that it uses; here it gets the live ones back.
_UNPICKLE = """
with open({path!r}, "rb") as _file:
    {name} = _moved = __import__("pickle").load(_file)
__import__("os").remove({path!r})
if isinstance(_moved, __import__("types").FunctionType) and _moved.__module__ == "__main__":
    {name} = _moved.__class__(_moved.__code__, globals(), None, _moved.__defaults__, _moved.__closure__)
    {name}.__kwdefaults__ = _moved.__kwdefaults__
del _file, _moved
"""


def require_isolation(config: SandboxConfig, states: Iterable[RunState]) -> None:
    if config.backend == "unsafe-host" and any(state.start.thread == SHARED_THREAD for state in states):
        raise UsageError(
            "This would run code from a shared recording, and `backend: unsafe-host` does not isolate it. "
            "Choose another backend, or run the replayed cells with --fresh."
        )


async def attach(workspace: Workspace, states: Sequence[RunState], store: Store) -> list[str]:
    """Returns the names of the files whose stored copy is gone."""
    sandbox, missing = await workspace.sandbox(), []
    for name, file in {name: file for state in states for name, file in state.attachments.items()}.items():
        if workspace.attached.get(name) == file.digest:
            continue
        if store.uploads.has(file.digest):
            await sandbox.attach(store.uploads.path(file.digest), name)
            workspace.attached[name] = file.digest
        else:
            missing.append(name)
    return missing


async def run_again(workspace: Workspace, cells: Sequence[Cell], inputs: Inputs, store: Store) -> None:
    sandbox, run = await workspace.sandbox(), None
    require_isolation(workspace.spec.config, [cell.run for cell in cells])
    for line in usual_imports(cells):
        await sandbox.python(line)
    for cell in cells:
        if not sandbox.alive:
            return
        if cell.run is not run:
            await attach(workspace, [run := cell.run], store)
        workspace.defined |= cell.names.binds
        if cell.bound:
            name = cell.bound.name
            workspace.inputs.add(name)
            path = await asyncio.to_thread(inputs.find, name, cell.bound.digest)
            if path is None and name in inputs.values:  # any difference shows in the fingerprints
                path = await asyncio.to_thread(inputs.store, name)
            await (sandbox.bind(name, path) if path else sandbox.unbind([name]))
        else:
            await (sandbox.bash(cell.code) if cell.kind == "bash" else sandbox.python(cell.whole_code))


async def catch_up(
    workspace: Workspace, history: Sequence[RunState], inputs: Inputs, store: Store, network: bool
) -> list[str]:
    """Returns the names of the variables that came out differently."""
    turns = [state for state in history if state.steps]
    wanted = tuple(state.id for state in turns)
    workspace.warm()
    if workspace.turns:  # a turn without steps may have looked into the sandbox, but left it as it was
        idle = {state.id for state in history if not state.steps}
        workspace.turns = tuple(turn for turn in workspace.turns if turn not in idle)
    if workspace.turns is None or workspace.turns != wanted[: len(workspace.turns)]:
        await workspace.close()
    workspace.warm()
    if not workspace.turns and workspace.spec.network != (network and not turns):
        # Old code never runs again with the network: it may have posted, or be someone else's.
        await workspace.detach(network and not turns).close()
    sandbox = await workspace.sandbox()
    done = len(workspace.turns or ())
    if not done and not any(state.start.options.network for state in turns):  # downloads cannot be remade
        await sandbox.clear_files()
    if not done:
        workspace.forget_attachments()
    # The model hears of a difference with a step's result, so it stays news until a turn takes a step.
    differing = workspace.differing[1] if workspace.differing[0] == workspace.turns else []
    if missing := turns[done:]:
        await _switch_network(workspace, False, script_of(history), store)
        workspace.turns = None
        await run_again(workspace, script_of(turns)[len(script_of(turns[:done])) :], inputs, store)
        recorded = _last_fingerprints(missing)
        found = await (await workspace.sandbox()).digests(recorded)
        changed = [name for name, digest in recorded.items() if found.get(name) != digest]
        differing = list(dict.fromkeys([*differing, *changed]))
    await _switch_network(workspace, network, script_of(history), store)
    workspace.turns, workspace.differing = wanted, (wanted, differing)
    return differing


async def replace_lost(
    workspace: Workspace,
    earlier: Sequence[Cell],
    own: Sequence[Cell],
    inputs: Inputs,
    store: Store,
    from_nothing: bool,
) -> None:
    """Remake a lost container's variables in mid-run. Other agents use the files, so those stay as they are.

    `from_nothing` says that these cells made all of the files, and so should find none at first.
    """
    network = workspace.spec.network
    await workspace.detach(network and not (earlier or own)).close()
    sandbox = await workspace.sandbox()
    workspace.turns = None
    assert is_container(sandbox)
    async with sandbox.rehearsal():
        if from_nothing:
            await sandbox.clear_files()
        await run_again(workspace, earlier, inputs, store)
        await sandbox.unbind(workspace.inputs)
        await run_again(workspace, own, inputs, store)
    await _switch_network(workspace, network, [*earlier, *own], store, inputs_too=True)


def _last_fingerprints(states: Sequence[RunState]) -> dict[str, str]:
    recorded: dict[str, str] = {}
    for state in states:
        touched = {name for cell in script_of([state]) for name in cell.names.binds | cell.names.changes}
        recorded = {
            name: digest for name, digest in recorded.items() if name not in touched
        } | state.fingerprints
    return recorded


async def _switch_network(
    workspace: Workspace, network: bool, cells: Sequence[Cell], store: Store, inputs_too: bool = False
) -> None:
    """A sandbox's reach is fixed when it starts, so the variables move to a new one."""
    if workspace.spec.network == network:
        return
    source, inputs, defined = await workspace.sandbox(), workspace.inputs, workspace.defined
    old = workspace.detach(network)
    try:
        target = await workspace.sandbox()
        workspace.turns, workspace.inputs, workspace.defined = None, inputs, defined
        imports = {line for cell in cells for line in cell.names.imports.values()}
        for line in [*usual_imports(cells), *sorted(imports)]:
            await target.python(line)
        for name in (await source.variables()).keys() - (set() if inputs_too else inputs):
            with store.blobs.scratch() as scratch, suppress(TransferError, SandboxError):
                fetched = await source.fetch(name, scratch)
                if not fetched.refusal:
                    await target.bind(name, scratch)
                    continue
                # Only the new sandbox unpickles it.
                moved = f"workspace/.moved-{name}"
                await target.write_file(moved, scratch.read_bytes())
                await target.python(_UNPICKLE.format(name=name, path=moved))
    finally:
        await old.close()
