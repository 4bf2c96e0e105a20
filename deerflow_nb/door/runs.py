"""The client's methods for the runs of any process, by id."""

import copy
import itertools
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

import msgspec

from deerflow_nb import background
from deerflow_nb.door import control, summaries, upkeep
from deerflow_nb.door.base import ClientPart, check_page
from deerflow_nb.door.deerflow_api import artifacts
from deerflow_nb.door.shapes import (
    Report,
    RunCode,
    RunDetail,
    RunEvent,
    RunEvents,
    RunList,
    RunStatus,
    RunSummary,
)
from deerflow_nb.errors import NotFoundError, UsageError
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.run import Run
from deerflow_nb.store import following

if TYPE_CHECKING:
    from deerflow_nb.report.exporting import Material

EVENTS_AT_ONCE = 500


class RunMethods(ClientPart):
    _origin = ""

    def start_run(
        self,
        prompt: str,
        thread_id: str | None = None,
        *,
        files: Sequence[str | Path] = (),
        model: str | None = None,
        plan: bool = False,
        web: bool | None = None,
        network: bool = False,
        budget: str | None = None,
        memory: bool = True,
        attended: bool = False,
    ) -> RunSummary:
        """Begin a run and return at once. With `attended` or `plan`, it waits for answers to its questions."""
        if thread_id:
            self._client.get_thread(thread_id)
        run = self._client.start(
            prompt,
            thread_id=thread_id,
            files=files,
            model=model,
            plan=plan,
            web=web,
            network=network,
            budget=budget,
            memory=memory,
            attended=attended or plan,
            origin=self._origin,
            cwd=self.folder,
            folder_files=False,  # a path in the text could be any file's
        )
        store = self.store
        return summaries.current(store, following.row_of(store.database, run.id), False)

    def list_runs(self, thread_id: str | None = None, limit: int = 30, offset: int = 0) -> RunList:
        """Those of every kernel and process: the live ones, then the others, each with the latest first."""
        check_page(limit, offset)
        store = self.store
        rows = following.latest(store.database, thread_id, offset + limit + 1)
        open_rows = following.unfinished(store.database, thread_id)
        live = {row.id: row for row in open_rows if not summaries.is_killed(store, row)}
        rows = [*live.values(), *(row for row in rows if row.id not in live)]
        runs = []
        for row in rows[offset : offset + limit]:
            with suppress(NotFoundError):  # deleted meanwhile
                killed = row.id not in live and summaries.is_killed(store, row)
                runs.append(summaries.current(store, row, killed))
        if thread_id is None:
            summaries.keep_folding(store, set(live))
        return {"runs": runs, "more": len(rows) > offset + limit}

    def get_run(self, run_id: str) -> RunDetail:
        from deerflow_nb.markup.bundles import output_html
        from deerflow_nb.markup.prose import prose_html

        store = self.store
        row = following.row_of(store.database, run_id)
        killed, state = summaries.is_killed(store, row), summaries.state_of(store, row)
        files = {name: following.Delivered(run_id, file.blob) for name, file in state.files.items()}
        cites = state.end and any(claim.kind == "citation" for claim in state.end.claims)
        history = store.logs.earlier(state.start.history) if cites else []
        return {
            **summaries.summary(state, row, killed),
            "prompt": state.start.prompt,
            "answer": state.answer,
            "answer_html": prose_html(state.answer, state.end.claims) if state.end else "",
            "outputs_html": [output_html(output) for _, output in state.shown],
            "notes": summaries.notes(state),
            "timeline": summaries.timeline(state, killed or bool(state.end)),
            "files": artifacts(store, files),
            "sources": summaries.sources(state, history),
        }

    def get_run_events(self, run_id: str, after: int = -1) -> RunEvents:
        """The next events of its log, which are numbered from 0. Ask again until `ended` is set."""
        if not -1 <= after < 2**31 - 1:
            raise UsageError("`after` is the id of an event, or -1 for all of them.")
        store = self.store
        row = following.row_of(store.database, run_id)
        end = min(row.events, after + 1 + EVENTS_AT_ONCE)
        found = following.events(store.database, run_id, after + 1, end) if end > after + 1 else []
        events = [
            RunEvent(
                id=number, type=type(event).__name__, data=msgspec.json.decode(msgspec.json.encode(event))
            )
            for number, event in enumerate(found, after + 1)
        ]
        status = "killed" if summaries.is_killed(store, row) else cast(RunStatus, row.status)
        return {"events": events, "ended": status if status != "running" and end == row.events else None}

    def stop_run(self, run_id: str) -> None:
        """It ends within a moment, and keeps what was done."""
        following.row_of(self.store.database, run_id)
        control.stop(self.store, run_id)

    def respond_to_run(self, run_id: str, reply: str | None, question_id: str | None = None) -> None:
        """Text answers the question or edits the plan, "" approves, and None refuses."""
        following.row_of(self.store.database, run_id)
        control.respond(self.store, run_id, reply, question_id)

    def get_run_code(self, run_id: str) -> RunCode:
        """Its code without the dead ends, checked in a clean sandbox, as cells for the user's notebook."""
        run = self._stored_run(run_id)
        return {"cells": background.wait_for(_cells(upkeep.material(run._client, [run])))}

    def export_run(
        self,
        run_id: str,
        path: str | None = None,
        *,
        format: Literal["ipynb", "html", "md"] = "ipynb",
        data: bool = True,
        overwrite: bool = False,
    ) -> Report:
        """Write its report. Without `path`, it gets a free name in this `format`, in the run's folder."""
        run = self._stored_run(run_id)
        target = self._path_in(path) if path else self._free_name(run, format)
        self._path_in(target.with_name(f"{target.stem}_data"))
        written = run.export(target, data=data, overwrite=overwrite)
        return {
            "path": str(written.path),
            "verified": written.verified,
            "differences": written.differences,
        }

    def _free_name(self, run: Run, suffix: str) -> Path:
        try:
            folder = self._path_in(run.folder)
        except UsageError:  # where this client may not write
            folder = self.folder
        stem = "-".join(re.findall(r"[^\W_]+", run.state.start.prompt.lower()[:500])[:5])[:40] or "run"
        names = (folder / f"{stem}-report{f'-{n}' * (n > 1)}.{suffix}" for n in itertools.count(1))
        return next(name for name in names if not name.exists() and not name.is_symlink())

    def _stored_run(self, run_id: str) -> Run:
        """With a client in the run's own folder, whose settings say how its code is isolated."""
        client = copy.copy(self._client)
        row = following.row_of(client.store.database, run_id)
        state = summaries.state_of(client.store, row)
        if not state.end:
            raise UsageError(f"Run {run_id} has not ended. Wait for it, or resume it if it was killed.")
        if state.start.folder and Path(state.start.folder).is_dir():
            client.folder = Path(state.start.folder)
        history = client.earlier_turns(state.start.history)
        run = Run(
            client, state, history, Inputs({}, {}, "", client.store.inputs), state.start.thread, row.cell
        )
        run.done.set_result(None)
        return run


async def _cells(material: "Material") -> list[str]:
    from deerflow_nb.report import exporting

    async with exporting.checked(material, "data") as (program, _):
        rest = exporting.in_one_cell(program)
    # The one-cell form is cut after each step, so that the two cannot differ.
    cells = []
    for cell, source in program.lines:
        before, found, after = rest.partition(source.strip()) if source.strip() else ("", "", "")
        if found and not cell.bound and cell.kind != "bash" and after[:2] in ("", "\n\n"):
            cells.append((before + found).strip())
            rest = after
    cells += [rest.strip()] * bool(rest.strip())
    if cells and not program.base:
        cells[0] = (
            f"# This code expects attached files in uploads/, and folders outputs/ and workspace/.\n{cells[0]}"
        )
    return cells
