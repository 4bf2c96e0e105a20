"""The one way in, for programs and for every surface."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from deerflow_nb import background
from deerflow_nb.config.load import Config, load_config
from deerflow_nb.config.settings import SubagentConfig
from deerflow_nb.door import asking, scheduled, upkeep
from deerflow_nb.door.browsing import BrowsingMethods
from deerflow_nb.door.deerflow_api import DeerFlowMethods
from deerflow_nb.door.projects import ProjectMethods
from deerflow_nb.door.scheduling import ScheduleMethods
from deerflow_nb.errors import UsageError
from deerflow_nb.mcp.methods import McpMethods
from deerflow_nb.memory.methods import MemoryMethods
from deerflow_nb.replay.matching import as_seen_from
from deerflow_nb.replay.order import turns_around
from deerflow_nb.run import Run
from deerflow_nb.skills.methods import SkillMethods
from deerflow_nb.state import RunState
from deerflow_nb.store.home import Store
from deerflow_nb.store.opening import store_for
from deerflow_nb.store.threads import new_id

if TYPE_CHECKING:
    from deerflow_nb.agent.team import Team
    from deerflow_nb.report.destination import Destination
    from deerflow_nb.report.model import Export

F = TypeVar("F", bound=Callable[..., Any])


class DeerFlowClient(
    DeerFlowMethods, SkillMethods, MemoryMethods, McpMethods, ProjectMethods, BrowsingMethods, ScheduleMethods
):
    """Settings are read afresh for each run. `asking.Question` lists the keywords that runs take."""

    _warm_thread: str | None = None

    def __init__(
        self,
        config_path: str | Path | None = None,
        *,
        folder: str | Path | None = None,
        notebook: str | Path | None = None,
        project: str | None = None,
        person: str = "",  # gives someone else, such as a member of a chat, a memory of their own
        tools: Iterable[Callable[..., Any]] = (),
        subagents: Iterable[Mapping[str, Any]] = (),
        model_name: str | None = None,
        thinking_enabled: bool | None = None,
        subagent_enabled: bool = True,
        plan_mode: bool = False,  # DeerFlow's switch for the to-do list, which is always on offer here
    ) -> None:
        self.folder = Path(folder or Path.cwd()).resolve()
        self.notebook = Path(notebook).resolve() if notebook else None
        self._project, self.person = project, person
        self._config_path = Path(config_path).expanduser().resolve() if config_path else None
        self._defaults = {"model": model_name, "thinking": thinking_enabled, "delegate": subagent_enabled}
        self._tools: dict[str, Callable[..., Any]] = {}
        self._subagents: dict[str, tuple[SubagentConfig, Any]] = {}

        for function in tools:
            self.add_tool(function)
        for subagent in subagents:
            self.add_subagent(subagent)

    @property
    def config(self) -> Config:
        return load_config(self.folder, self._config_path)

    @property
    def store(self) -> Store:
        return store_for(self.folder, self._config_path)

    @property
    def memory_project(self) -> str:
        return self.project.scope

    def start(self, prompt: str, inputs: Mapping[str, Any] | None = None, **options: Any) -> Run:
        """Begin a run and return at once. A mistake in the request raises; a failure later stays in the Run."""
        options = (
            self._defaults
            | {"detached": True}
            | {key: value for key, value in options.items() if value is not None}
        )
        return scheduled.ask(
            self, asking.Question(prompt=prompt, inputs={} if inputs is None else inputs, **options)
        )

    async def arun(
        self,
        prompt: str,
        inputs: Mapping[str, Any] | None = None,
        outputs: Iterable[str] = (),
        files: Iterable[str | Path] = (),
        thread_id: str | None = None,
        **options: Any,
    ) -> Run:
        options |= {"outputs": outputs, "files": files, "thread_id": thread_id, "detached": False}
        starting = asyncio.ensure_future(asyncio.to_thread(self.start, prompt, inputs, **options))
        try:
            return await (await asyncio.shield(starting)).finished()
        except asyncio.CancelledError:
            starting.add_done_callback(
                lambda task: None if task.exception() else task.result().stop(wait=False)
            )
            raise

    def run(
        self,
        prompt: str,
        inputs: Mapping[str, Any] | None = None,
        outputs: Iterable[str] = (),
        files: Iterable[str | Path] = (),
        thread_id: str | None = None,
        **options: Any,
    ) -> Run:
        return background.wait_for(self.arun(prompt, inputs, outputs, files, thread_id, **options))

    def batch(
        self,
        prompts: Iterable[str | Mapping[str, Any]],
        *,
        resume: bool | None = None,
        total_budget: str | None = None,
        concurrency: int | None = None,
        progress: bool | None = None,
        **options: Any,
    ) -> list[Run]:
        """One Run for each prompt, in order. A failure stays in its Run. A batch that was cut short goes on."""
        from deerflow_nb.door.batches import Batch
        from deerflow_nb.door.fleet import Fleet

        fleet = Fleet(self.config.settings, total_budget, concurrency)
        with Batch(self, prompts, fleet, options) as batch:
            batch.take_up(False if scheduled.terms() else resume)  # a schedule gets no old results
            return fleet.run(len(batch.rows), batch.run, progress)

    def resume(
        self,
        run_id: str | None = None,
        *,
        budget: str | None = None,
        namespace: Mapping[str, Any] | None = None,
        attended: bool = False,
    ) -> Run:
        """Go on with a run that was killed, stopped or limited: by default the latest in this folder."""
        if scheduled.terms():
            raise UsageError("A scheduled run resumes nothing. Take this out of the notebook.")
        logs = self.store.logs
        own = (run for run in logs.unfinished(str(self.folder)) if logs.load(run).start.person == self.person)
        if not (run_id := run_id or next(own, None)):
            raise UsageError("There is no unfinished run in this folder to resume.")
        return asking.resume(self, run_id, namespace or {}, budget, attended)

    def add_tool(self, function: F) -> F:
        """Offer a Python function to the agents. Its signature and docstring describe it. Works as a decorator."""
        from deerflow_nb.agent.tools.functions import function_tool

        self._tools[function_tool(function).name] = function
        return function

    def add_subagent(self, spec: Mapping[str, Any] | None = None, /, **fields: Any) -> None:
        """Give `name` and `description`, with `system_prompt`, `tools` and `model`, or a compiled `graph`."""
        fields = {**(spec or {}), **fields}
        name, graph = fields.pop("name", None), fields.pop("graph", None)
        if not name:
            raise UsageError("A sub-agent needs a `name`.")
        if fields.get("tools") is not None:
            fields["tools"] = [
                self.add_tool(item).__name__ if callable(item) else item for item in fields["tools"]
            ]
        try:
            self._subagents[name] = msgspec.convert(fields, SubagentConfig), graph
        except msgspec.ValidationError as error:
            raise UsageError(f"Sub-agent `{name}`: {error}. See docs/sub-agents.md.") from None

    def team(self, config: Config) -> "Team":
        from deerflow_nb.agent.team import Member, assemble

        members = {name: Member(*given) for name, given in self._subagents.items()}
        return assemble(config, self._tools, members, self.skill_catalogue())

    def _forget_in_logs(self, texts: Sequence[str] | None) -> None:
        self.store.logs.forget(texts, self.person)

    def prepare(self, thread_id: str | None = None, wait: bool = False) -> None:
        """Load the agent and start a sandbox in the background, so that the next run begins at once."""
        self._warm_thread = None if thread_id else self._warm_thread or new_id()
        warming = background.submit(upkeep.warm(self, thread_id or self._warm_thread or ""))
        if wait:
            warming.result()

    def new_thread_id(self) -> str:
        return vars(self).pop("_warm_thread", None) or new_id()

    def history(self, thread_id: str, before_cell: str = "") -> list[RunState]:
        """The thread's turns that a cell builds on. One that is still going, or got nowhere, is not among them."""
        turns, _, _ = turns_around(self.store, thread_id, before_cell)
        states = self.earlier_turns([turn.run for turn in turns])
        return [state for state in states if state.end and (state.status == "completed" or state.steps)]

    def earlier_turns(self, run_ids: Sequence[str], scope: str = "") -> list[RunState]:
        scope = scope or self.memory_project
        return [as_seen_from(scope, self.person, state) for state in self.store.logs.earlier(run_ids)]

    def thread(self, thread_id: str, namespace: Mapping[str, Any] | None = None) -> list[Run]:
        """A stored thread's turns, as Runs."""
        return upkeep.runs_of(self, thread_id, namespace or {})

    def compact(self, thread_id: str) -> tuple[int, int]:
        """Shorten a thread's conversation now. Returns its size in tokens, before and after."""
        return background.wait_for(upkeep.compact(self, thread_id))

    def export(
        self,
        runs: Sequence[Run],
        path: str | Path,
        *,
        data: bool = True,
        overwrite: bool = False,
        cell: str = "",
    ) -> "Export":
        """One report for these turns of a thread. `cell` is the one that exports, if it is not their own."""
        from deerflow_nb.report import exporting

        if not runs:
            raise UsageError("There is no run to export. Ask a question first.")
        last = runs[-1]
        destination = self.check_export(Path(path), last.state.start.prompt, cell or last.cell, overwrite)
        return background.wait_for(exporting.export(upkeep.material(self, runs), destination, data))

    def check_export(self, path: Path, prompt: str, cell: str, overwrite: bool) -> "Destination":
        """Raises if this cell may not write a report there."""
        from deerflow_nb.report.exporting import check_format

        check_format(path)
        return upkeep.destination(self, prompt, cell, path, overwrite)

    def export_recordings(self, runs: Sequence[Run], path: str | Path, *, overwrite: bool = False) -> Path:
        """The file that lets these turns replay for someone else, when it lies beside their notebook."""
        return upkeep.export_recordings(self, runs, Path(path), overwrite)

    def clean_code(self, run: Run) -> str:
        from deerflow_nb.report import exporting

        return background.wait_for(exporting.clean_code(upkeep.material(self, [run])))

    def uploads(self, thread_id: str) -> list[str]:
        shelf = self._shelf(thread_id)
        return [str(path) for path in sorted(shelf.glob("*"))]
