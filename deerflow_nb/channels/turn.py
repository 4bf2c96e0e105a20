"""One question from a chat: its run, its progress message, what it asks back, and the reply."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from deerflow_nb import events as ev
from deerflow_nb.channels import replies
from deerflow_nb.channels.files import scratch
from deerflow_nb.channels.outbox import Outbox
from deerflow_nb.channels.platform import ChannelError, Message, log
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.channels import ChannelsConfig
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.run import Run
from deerflow_nb.store.chats import Chats

LOOK_SECONDS = 0.2
SLOWING = 1.35  # where edits are counted, this spreads twenty of them over half an hour
FAILED = "The run failed. The bot's owner can see why in its log."
YES = {"yes", "y", "ok", "okay", "approve", "go ahead", "是", "好", "同意"}
NO = {"no", "n", "reject", "cancel", "否", "不", "拒绝"}


@dataclass(eq=False)
class Turn:
    message: Message
    outbox: Outbox
    settings: ChannelsConfig
    run: Run | None = None
    asked: ev.Asked | None = None  # the question that the person has been shown
    stopped: bool = False
    over: asyncio.Event = field(default_factory=asyncio.Event)
    _progress: str = ""

    @property
    def is_replying(self) -> bool:
        return bool(self.run and self.run.state.end)

    def stop(self) -> None:
        self.stopped = True
        if self.run:
            self.run.stop(wait=False)

    def respond(self, text: str) -> None:
        assert self.run and self.asked
        asked, word = self.asked, text.lower().strip(" .!。！")
        reply: str | None = text
        if asked.kind == "question":
            reply = {str(number): choice for number, choice in enumerate(asked.choices, 1)}.get(word, text)
        elif word in YES | NO:
            reply = "" if word in YES else None
        elif asked.kind == "approval":
            raise UsageError("Please answer yes or no, or end the run with /stop.")
        self.asked = None
        self.run.respond(reply, asked.id)

    async def take(self, client: DeerFlowClient, chats: Chats, thread: str, prompt: str, plan: bool) -> None:
        place = self.message.place
        self._progress = await self.outbox.say(place, "Working")
        await asyncio.to_thread(chats.note, self.message.id, self._progress)
        try:
            run = await asyncio.to_thread(self._start, client, thread, prompt, plan)
        except Exception:
            await self._show("Not started")
            raise
        await asyncio.to_thread(chats.note, self.message.id, self._progress, run.id)
        finished = asyncio.ensure_future(run.finished())
        async with asyncio.TaskGroup() as group:
            group.create_task(self._keep_showing(run, finished))
            group.create_task(self._keep_asking(run, finished))
        await self._show(replies.progress(run))
        problems = await replies.send_run(self.outbox, place, run)
        problems += await replies.send_files(self.outbox, place, run.files)
        if run.status in ("completed", "limit"):
            problems += await self._send_notebook(client, run)
        elif run.status == "failed":
            log.error("Run %s failed. %s", run.id, run.error)
            problems.append(FAILED)
        await self.outbox.say(place, "\n".join(problems))

    def _start(self, client: DeerFlowClient, thread: str, prompt: str, plan: bool) -> Run:
        self.run = client.start(
            prompt,
            thread_id=thread,
            plan=plan,
            model=self.settings.model,
            budget=self.settings.budget,
            origin=self.outbox.platform.name.lower(),
            attended=True,
            folder_files=False,
            fresh=True,  # the page cache may hold what only the owner can fetch
            memory=self.message.place.private,  # what is recalled could be read out to a whole group
        )
        if self.stopped:
            self.stop()
        return self.run

    async def _show(self, text: str) -> None:
        try:
            await self.outbox.edit(self.message.place, self._progress, text)
        except ChannelError as error:  # someone may have deleted it, which must not cost the answer
            log.warning("Progress was not shown. %s", error)

    async def _keep_showing(self, run: Run, finished: "asyncio.Future[Run]") -> None:
        platform, shown, edits = self.outbox.platform, "Working", 0
        while not platform.max_edits or edits < platform.max_edits - 1:  # the last says how it ended
            pause = platform.edit_seconds * (SLOWING**edits if platform.max_edits else 1)
            await asyncio.wait([finished], timeout=pause)
            if finished.done():
                return
            if (text := replies.progress(run)) != shown and not run.done.done():
                await self._show(shown := text)
                edits += 1

    async def _keep_asking(self, run: Run, finished: "asyncio.Future[Run]") -> None:
        put: set[ev.Asked] = set()
        while not finished.done():
            if asked := next((item for item in run.questions if item not in put), None):
                put.add(asked)
                with suppress(ChannelError):
                    await self._ask(run, asked, finished)
                self.asked = None
                run.respond(None, asked.id)  # has no effect on one that was answered
            await asyncio.wait([finished], timeout=LOOK_SECONDS)

    async def _ask(self, run: Run, asked: ev.Asked, finished: "asyncio.Future[Run]") -> None:
        place, seconds = self.message.place, self.settings.answer_seconds
        tip = "" if place.private else " Mention me in your reply."
        await self.outbox.say(place, replies.question(asked, seconds, tip))
        self.asked, deadline = asked, time.monotonic() + seconds
        while self.asked and asked in run.questions and not finished.done():
            if time.monotonic() > deadline:
                self.asked = None
                outcome = "I am going on without one" if asked.kind == "question" else "I take that as a no"
                await self.outbox.say(place, f"No answer came in time, so {outcome}.")
            await asyncio.wait([finished], timeout=LOOK_SECONDS)

    async def _send_notebook(self, client: DeerFlowClient, run: Run) -> list[str]:
        async with scratch(client.store) as folder:
            try:
                report = await asyncio.to_thread(run.export, folder / "report.ipynb", data=False)
            except DeerFlowError as error:
                log.warning("Run %s has no notebook. %s", run.id, error)
                return ["The notebook could not be written. The bot's log says why."]
            problems = await replies.send_files(self.outbox, self.message.place, [report.path])
        unverified = ["The notebook is NOT verified: its code did not give the same results again."]
        return problems + unverified * (not report.verified)
