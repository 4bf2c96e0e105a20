"""A batch: a run for each row, each in a thread of its own, that can go on where it stopped."""

import asyncio
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import xxhash

from deerflow_nb import events as ev
from deerflow_nb.config.models import default_name
from deerflow_nb.door import upkeep
from deerflow_nb.door.asking import Question
from deerflow_nb.door.fleet import Fleet
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.method.attachments import gather
from deerflow_nb.method.inputs import Inputs
from deerflow_nb.run import Run
from deerflow_nb.store.batches import BatchRecord

if TYPE_CHECKING:
    from deerflow_nb.client import DeerFlowClient

Row = str | Mapping[str, Any]  # a prompt, or `prompt` with keywords of its own

MAX_ROWS = 100_000
_OF_ONE_RUN = ("thread_id", "cell", "attended")


class Batch:
    def __init__(
        self, client: "DeerFlowClient", rows: Iterable[Row], fleet: Fleet, options: Mapping[str, Any]
    ) -> None:
        if isinstance(rows, str | Mapping) or hasattr(rows, "columns") or options.keys() & _OF_ONE_RUN:
            raise UsageError("batch takes a list of prompts, and gives each a thread of its own.")
        if unknown := options.keys() - Question.__dataclass_fields__.keys():
            raise UsageError(f"batch has no option `{min(unknown)}`. See docs/evaluation.md.")
        self._client, self._fleet = client, fleet
        self._shared = {"memory": False, "origin": ev.BATCH} | dict(options)
        rows = islice(rows, MAX_ROWS + 1)  # a generator may have no end
        self.rows = [dict(row) if isinstance(row, Mapping) else {"prompt": row} for row in rows]
        if len(self.rows) > MAX_ROWS:
            raise UsageError(f"A batch has at most {MAX_ROWS:,} rows. Split it.")
        config = client.config
        config.require_approval()
        self._settings = _digest([default_name(config), config.settings.models, client.project])
        self._id = _digest([client.folder, client.person, [str(row.get("prompt")) for row in self.rows]])
        self._record = BatchRecord(client.store.database, self._id)
        self._earlier: dict[tuple[int, str], str] = {}
        self._digests: dict[int, str] = {}

    def __enter__(self) -> "Batch":
        if not (claim := self._client.store.claim(f"batch {self._id}")):
            raise UsageError(
                "This same batch is running, here or in another kernel. Wait for it, or stop it."
            )
        self._claim = claim
        return self

    def __exit__(self, kind: type | None, *details: object) -> None:
        try:
            if kind is None and not self._fleet.exhausted:
                self._record.end()
        finally:
            self._claim.release()

    def take_up(self, resume: bool | None) -> None:
        self._earlier = self._record.begin(resume)

    async def run(self, position: int) -> Run:
        """A mistake in one row is that row's failure."""
        beginning = asyncio.ensure_future(asyncio.to_thread(self._begin, position))
        try:
            run, paid_before = await asyncio.shield(beginning)
            await run.finished()
        except asyncio.CancelledError:
            run, _ = await beginning
            run.stop(wait=False)
            await run.finished()
            raise
        if not paid_before:
            self._fleet.spend(run.usage)
        self._fleet.failed += run.status != "completed"
        return run

    def _begin(self, position: int) -> tuple[Run, bool]:
        client, row = self._client, self.rows[position]
        try:
            given = self._keywords(row)
            request = self._request(Question(**given))
            earlier = self._earlier.get((position, request))
            status = earlier and client.store.logs.status(earlier)
            if earlier and status == "completed":
                return upkeep.stored(client, earlier, given["inputs"]), True
            if reason := self._fleet.exhausted:
                return upkeep.refused(client, row.get("prompt"), reason, "limit"), False
            if earlier and status in ("running", "stopped"):  # it keeps the steps that it had finished
                with suppress(UsageError):
                    return client.resume(earlier, namespace=given["inputs"]), False
            run = client.start(**given, detached=False)
            self._record.put(position, request, run.id)
            return run, False
        except DeerFlowError as error:
            return upkeep.refused(client, row.get("prompt"), str(error)), False
        except (TypeError, ValueError, AttributeError) as error:
            reason = f"This row could not begin ({error}). Check the types of its options."
            return upkeep.refused(client, row.get("prompt"), reason), False

    def _keywords(self, row: Mapping[str, Any]) -> dict[str, Any]:
        if wrong := row.keys() - (Question.__dataclass_fields__.keys() - set(_OF_ONE_RUN)):
            raise UsageError(f"A row of a batch has no option `{min(wrong, key=str)}`.")
        row = {name: value for name, value in row.items() if not _is_gap(value)}
        inputs: list[Any] = [
            {} if _is_gap(given.get("inputs")) else given["inputs"] for given in (self._shared, row)
        ]
        if not all(isinstance(given, Mapping) for given in inputs):
            raise UsageError('inputs must map names to values, as in inputs={"sales": frame}.')
        return {"prompt": "", **self._shared, **row, "inputs": {**inputs[0], **inputs[1]}}

    def _request(self, question: Question) -> str:
        """A finished row is kept only for the same question on the same data."""
        options = msgspec.structs.replace(question.options(), budget=None)
        files = gather(options.files, question.prompt, (question.cwd or Path.cwd()).resolve())
        inputs = Inputs(question.inputs, {}, "", self._client.store.inputs)
        for name, value in question.inputs.items():
            if id(value) not in self._digests:  # the rows keep it alive, so its id is its own
                self._digests[id(value)] = inputs.digest(name)
        values = [self._digests[id(value)] for value in question.inputs.values()]
        return _digest([self._settings, question.prompt, options, values, [file.digest for file in files]])


def _is_gap(value: object) -> bool:
    """As in rows that were made from a table with empty cells."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def _digest(parts: object) -> str:
    return xxhash.xxh3_128_hexdigest(repr(msgspec.to_builtins(parts, enc_hook=str)).encode(errors="replace"))
