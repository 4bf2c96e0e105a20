"""Turning a caller's arguments into a run: a recording if one fits, else new work."""

import keyword
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from deerflow_nb import events as ev
from deerflow_nb.config.models import resolve
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import ConfigError, UsageError
from deerflow_nb.method.attachments import as_they_are_now, gather
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.options import Budget, Options
from deerflow_nb.replay.matching import Request, find_code, find_recording
from deerflow_nb.replay.order import keep_order, turns_around
from deerflow_nb.run import Run
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store
from deerflow_nb.store.projects import fingerprint
from deerflow_nb.store.threads import new_id

if TYPE_CHECKING:
    from deerflow_nb.agent.context import RunContext
    from deerflow_nb.client import DeerFlowClient

MAX_PROMPT_CHARS = 1_000_000


@dataclass(kw_only=True)
class Question:
    """The keywords of `DeerFlowClient.run`."""

    prompt: str
    inputs: Mapping[str, Any] = field(default_factory=dict)
    outputs: Iterable[str] = ()
    files: Iterable[str | Path] = ()
    thread_id: str | None = None
    model: str | None = None
    plan: bool = False
    review: bool = False
    web: bool | None = None
    network: bool = False
    delegate: bool = True
    thinking: bool | None = None
    budget: str | Budget | None = None
    memory: bool = True  # recall from it, and add to it
    replay: bool = False
    fresh: bool = False  # no replay, and no page from the cache
    reuse_code: bool | str = False  # or the id of the recording whose code to run
    attended: bool = False  # the caller will answer questions, with `Run.respond`
    watch: Callable[[ev.Event], None] | None = None  # called on the run's own thread: keep it quick
    origin: str = ""  # the surface that asks, for the list of runs
    folder_files: bool = True  # attach the files that the prompt names by path. Off for other people's text
    cwd: Path | None = None  # where relative paths start; by default this process's folder
    within: "RunContext | None" = None  # the workflow whose node asks
    # For notebooks:
    namespace: Mapping[str, Any] | None = None  # its data is on offer without being named in `inputs`
    cell: str = ""  # asking again from the same cell replaces that turn
    cells: Sequence[str] = ()
    detached: bool = False  # the caller goes on, and may change the inputs meanwhile

    def options(self) -> Options:
        if not isinstance(self.prompt, str) or not self.prompt.strip():
            raise UsageError(
                "The question is empty. Write it as text, under the %%deerflow line in a notebook."
            )
        if len(self.prompt) > MAX_PROMPT_CHARS:
            raise UsageError("The question is over a million characters. Attach long text as a file.")
        if not isinstance(self.inputs, Mapping):
            raise UsageError('inputs must map names to values, as in inputs={"sales": frame}.')
        outputs = _several(self.outputs)
        for name in (*self.inputs, *outputs):
            if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
                raise UsageError(f"`{name}` cannot name a variable. Use letters, digits and _.")
        return Options(
            inputs=tuple(self.inputs),
            outputs=outputs,
            files=_several(self.files),
            cells=tuple(self.cells),
            model=self.model,
            plan=self.plan,
            review=self.review,
            web=self.web,
            network=self.network,
            delegate=self.delegate,
            thinking=self.thinking,
            memory=self.memory,
            fresh=self.fresh,
            budget=self.budget if isinstance(self.budget, Budget | None) else Budget.parse(str(self.budget)),
        )


def _several(items: Iterable[str | Path]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, [items] if isinstance(items, str | Path) else items)))


def ask(client: "DeerFlowClient", question: Question) -> Run:
    config, store = client.config, client.store
    request = _request(client, question, Secrets.of(config))
    start, inputs = request.start, request.inputs
    cell = question.cell or new_id()

    def take_turn(state: RunState, replayed: bool) -> Run:
        store.threads.ensure(start.thread, start.folder)
        store.threads.put_turn(start.thread, cell, state.id, start.prompt)
        keep_order(store, start.thread)
        run = Run(client, state, request.history, inputs, start.thread, cell, replayed)
        run._attachments = request.attachments
        return run

    if isinstance(question.reuse_code, str):
        code: RunState | None = store.logs.load(question.reuse_code)
    else:
        code = find_code(store, request) if question.reuse_code else None
    if question.reuse_code and not code:
        raise UsageError("There is no recorded code for this question yet. Run it once without --reuse-code.")
    recording, change = (
        find_recording(store, request, code.id if code else "")
        if question.replay and not question.fresh
        else (None, "")
    )
    if recording:
        _keep_copies(store, recording, request, config.settings.storage.inputs_mb * 1_000_000)
        run = take_turn(recording, replayed=True)
        run.unisolated |= config.settings.sandbox.backend == "unsafe-host"
        run._finish()
        return run

    # Replay is quick because it needs none of these.
    from deerflow_nb.agent.reuse import reuse_code
    from deerflow_nb.agent.runner import answer_question
    from deerflow_nb.door.launch import launch
    from deerflow_nb.method.rebuild import require_isolation
    from deerflow_nb.skills.finding import picked_skill

    config.require_approval()
    require_isolation(config.settings.sandbox, [*request.history, *filter(None, [code])])
    stale = f"Not replayed, because {change}." if change and not code else ""
    try:
        start = start if code else replace(start, model=resolve(config, question.model).name)
    except ConfigError as error:  # someone who only meant to replay needs to know why a model is wanted
        raise type(error)(f"{stale} {error}".strip()) from None
    team = client.team(config)
    if (skill := picked_skill(start.prompt)) and not code:
        team.skills.usable(skill, config.settings.media.kinds)
    if question.detached:
        inputs.detach()
    log = store.logs.create(new_id(), start, Secrets.of(config))
    log.watchers += filter(None, [question.watch])
    run = take_turn(log.state, replayed=False)
    run.remarks += [ev.Noted(text) for text in (stale, _renewed_files(request, change)) if text]
    launch(
        run,
        log,
        config,
        team,
        reuse_code(code) if code else answer_question,
        question.attended,
        within=question.within,
    )
    return run


def _renewed_files(request: Request, change: str) -> str:
    before = {name: file.digest for turn in request.history for name, file in turn.user_files.items()}
    names = [file.name for file in request.attachments if before.get(file.name, file.digest) != file.digest]
    if not names or change == f"the file {', '.join(names)} changed":
        return ""
    listed = ", ".join(names[:10]) + ", ..." * (len(names) > 10)
    return f"Changed since an earlier turn, and attached again: {listed}."


def _keep_copies(store: Store, recording: RunState, request: Request, cap: int) -> None:
    """A follow-up or a report will need the inputs as they are now, and a recording brings none along."""
    inputs = request.inputs
    reads = [
        read for read in recording.inputs.values() if not (read.from_tool or store.inputs.has(read.digest))
    ]
    names = [read.name for read in reads if inputs.size(read.name) <= cap]
    files = [file for file in request.attachments if not store.uploads.has(file.digest)]
    with suppress(OSError):
        for name in names:
            inputs.store(name)
        for file in files:
            if file.source.stat().st_size <= cap:
                store.uploads.copy_in(file.source, file.digest)
        if names or files:
            store.trim_copies(cap)


def whereabouts(client: "DeerFlowClient") -> dict[str, Any]:
    """The fields of `RunStarted` that say where a run belongs."""
    project, folder = client.project, str(client.folder)
    return {
        "folder": folder,
        "project": project.id,
        "scope": project.scope * (project.scope != folder),
        "instructions": project.instructions,
        "shelf": fingerprint(client.store.projects.documents(project.id)),
        "person": client.person,
    }


def _request(client: "DeerFlowClient", question: Question, secrets: Secrets) -> Request:
    store, options = client.store, question.options()
    thread_id = question.thread_id or client.new_thread_id()
    history = client.history(thread_id, question.cell)
    inputs = Inputs(question.inputs, question.namespace or {}, question.prompt, store.inputs)
    if question.namespace is None:  # no notebook holds the earlier inputs, so their stored copies stand in
        for read in (read for state in reversed(history) for read in state.inputs.values()):
            if read.name not in inputs.values:
                inputs.inherit(read)
    folder, named = (question.cwd or Path.cwd()).resolve(), question.prompt * question.folder_files
    attachments = gather([*options.files, *client.uploads(thread_id)], named, folder)
    earlier = as_they_are_now(history, folder, str(client.folder)) if question.folder_files else {}
    seen = {name: file.digest for state in history for name, file in state.user_files.items()}
    own = {file.name for file in attachments}
    attachments += [
        file for name, file in earlier.items() if file and name not in own and file.digest != seen[name]
    ]
    thread = store.threads.get(thread_id)
    start = ev.RunStarted(
        thread_id,
        secrets.hide(question.prompt),
        options,
        tuple(state.id for state in history),
        goal=thread.goal if thread else "",
        origin=question.origin,
        parent=question.within.state.id if question.within else "",
        **whereabouts(client),
    )
    _, turn, below = turns_around(store, thread_id, question.cell)
    previous, later = turn.run if turn else None, [other.run for other in below]
    return Request(start, history, inputs, attachments, previous, later, client.skill_catalogue, earlier)


def resume(
    client: "DeerFlowClient", run_id: str, namespace: Mapping[str, Any], budget: str | None, attended: bool
) -> Run:
    from deerflow_nb.agent.runner import answer_question
    from deerflow_nb.door.launch import launch

    config, store = client.config, client.store
    config.require_approval()
    team, log = client.team(config), store.logs.reopen(run_id, Secrets.of(config))
    state, start = log.state, log.state.start
    if start.person != client.person:  # it would go on with this client's tools and servers
        raise UsageError(f"Run {run_id} is someone else's, from a chat. They can ask again there.")
    if state.status == "completed" or not start.resumable:
        raise UsageError(f"Run {run_id} has nothing to resume. Run its cell again.")
    history = client.earlier_turns(start.history)
    given = {name: namespace[name] for name in start.options.inputs if name in namespace}
    inputs = Inputs(given, namespace, start.prompt, store.inputs)
    for read in state.inputs.values():  # it goes on with the data that it began with
        inputs.inherit(read)
        if read.name not in inputs.values or inputs.digest(read.name) != read.digest:
            raise UsageError(
                f"The run's copy of `{read.name}` is gone. Define it as it was, or run the cell again."
            )
    inputs.named = tuple(
        dict.fromkeys([*inputs.named, *(name for name, read in state.inputs.items() if read.profile)])
    )
    cell = next((turn.cell for turn in store.threads.turns(start.thread) if turn.run == run_id), "")
    run = Run(client, state, history, inputs, start.thread, cell)
    launch(
        run,
        log,
        config,
        team,
        answer_question,
        attended,
        ev.RunResumed(Budget.parse(budget) if budget else None),
    )
    return run
