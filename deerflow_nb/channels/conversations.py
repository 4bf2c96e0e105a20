"""The core that every platform shares: who is admitted, what a message means, and each person's limits."""

import asyncio
import json
import re
import time
from collections import defaultdict, deque
from contextlib import suppress
from weakref import WeakValueDictionary

from deerflow_nb.channels import replies
from deerflow_nb.channels.files import take_in
from deerflow_nb.channels.guests import Guest
from deerflow_nb.channels.outbox import Outbox
from deerflow_nb.channels.platform import MB, ChannelError, Message, Place, UnreachableError, log
from deerflow_nb.channels.turn import Turn
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.config.channels import ChannelsConfig
from deerflow_nb.config.secrets import Secrets
from deerflow_nb.errors import DeerFlowError, UsageError
from deerflow_nb.store.chats import Chats
from deerflow_nb.views.wording import counted

HELP = """Ask me a question, and attach any files that it needs. I reply with the answer, its figures and \
a notebook that runs the analysis again. Follow-ups build on what came before.

/plan QUESTION shows a plan to approve first
/status says what I am doing
/stop ends the run, and keeps what was done
/new starts a new conversation, without the earlier files
/help shows this

In a group, everyone can read my replies, so I leave out what I remember of you."""
INTERRUPTED = "I was shut down or restarted before I finished with your message. Please send it again."
UNEXPLAINED = "I could not do that. The bot's owner can see why in its log."
_COMMAND = re.compile(r"[/!](new|status|stop|help|start|plan|ask)(?:\s+(.*))?", re.IGNORECASE | re.DOTALL)


def _conversation(message: Message) -> str:
    """Two people in one chat thread have a conversation each."""
    return json.dumps([message.place.chat, message.place.thread, message.sender])


class Conversations:
    def __init__(self, owner: DeerFlowClient, outbox: Outbox, account: str) -> None:
        self._owner, self._outbox, self._name = owner, outbox, outbox.platform.name.lower()
        self._chats, self._hide = Chats(owner.store.database, account), Secrets.of(owner.config).hide
        self._arriving = asyncio.Lock()
        self._in_order: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._turns: dict[str, Turn] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._recent: defaultdict[str, deque[float]] = defaultdict(deque)
        self._flooding: set[str] = set()
        self._strangers: deque[str] = deque(maxlen=1000)

    async def receive(self, message: Message) -> None:
        async with self._arriving:
            # Read afresh, so that someone who is taken off the list is out at once.
            settings = await asyncio.to_thread(lambda: self._owner.config.settings.channels)
            if not ((channel := settings.enabled.get(self._name)) and channel.admits(message.sender)):
                if message.sender not in self._strangers:
                    self._strangers.append(message.sender)
                    where = f"channels.{self._name}.allowed_users"
                    log.warning(
                        "Ignored %r in chat %r: not in %s.", message.sender, message.place.chat, where
                    )
                return
            place = json.dumps(message.place)
            if await asyncio.to_thread(self._chats.is_new, message.id, self._person(message), place):
                self._tasks.add(task := asyncio.create_task(self._handle(message, settings)))
                task.add_done_callback(self._tasks.discard)

    async def close(self) -> None:
        for turn in (turns := list(self._turns.values())):
            turn.stop()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(turn.run.finished() for turn in turns if turn.run))

    async def own_up(self) -> None:
        """Tell people of the messages that were never finished with. Running them again could cost twice."""
        told: set[Place] = set()
        for message, stored, progress in await asyncio.to_thread(self._chats.pending):
            place = Place(*json.loads(stored))
            try:
                if (thread := place._replace(answering="")) not in told:
                    await self._outbox.say(place, INTERRUPTED)
                    told.add(thread)
                if progress:
                    await self._outbox.edit(place, progress, "Interrupted")
            except ChannelError as error:
                log.warning("Chat %r was not told of an interrupted run. %s", place.chat, error)
                if isinstance(error, UnreachableError):
                    return  # the next start tries again
            await asyncio.to_thread(self._chats.settle, message)

    def _person(self, message: Message) -> str:
        return f"{self._name}:{message.sender}"

    async def _handle(self, message: Message, settings: ChannelsConfig) -> None:
        try:
            said = await self._act(message, settings)
        except (UsageError, ChannelError) as error:
            log.info("%s: %s", self._person(message), said := self._hide(str(error)))
        except Exception as error:  # its words may name the owner's files and endpoints
            log.error("%s: %s", self._person(message), self._hide(repr(error)))
            said = UNEXPLAINED
        try:
            await self._outbox.say(message.place, said)
        except ChannelError as error:
            log.warning("%s got no reply. %s", self._person(message), error)
        with suppress(DeerFlowError):
            await asyncio.to_thread(self._chats.settle, message.id)

    async def _act(self, message: Message, settings: ChannelsConfig) -> str:
        """Returns what is left to say."""
        text = message.text.strip()
        match = _COMMAND.fullmatch(text)
        command, text = (match[1].lower(), match[2] or "") if match else ("", text)
        if command == "stop" and (turns := [turn for turn in self._meant(message) if not turn.stopped]):
            for turn in turns:
                turn.stop()
            return ""
        if (refusal := self._flood(message.sender, settings.messages_per_minute)) is not None:
            return refusal
        if command == "stop":
            return "Nothing of yours is running here."
        if command == "status":
            return await self._status(message, settings)
        if command in ("help", "start") or not (text or message.files or command == "new"):
            return f"{HELP} {self._outbox.platform.tip}"
        return await self._converse(message, settings, command, text)

    def _meant(self, message: Message) -> list[Turn]:
        """The sender's run in this conversation; failing that, any of theirs in this chat."""
        going = {key: turn for key, turn in self._turns.items() if not turn.is_replying}
        if turn := going.get(_conversation(message)):
            return [turn]
        here = (message.sender, message.place.chat)
        return [turn for turn in going.values() if (turn.message.sender, turn.message.place.chat) == here]

    def _flood(self, sender: str, most: int) -> str | None:
        """None for a message within the limit. A flood is refused once, and then in silence."""
        recent, now = self._recent[sender], time.monotonic()
        while recent and recent[0] < now - 60:
            recent.popleft()
        if len(recent) < most:
            recent.append(now)
            self._flooding.discard(sender)
            return None
        told = sender in self._flooding
        self._flooding.add(sender)
        return (
            "" if told else f"That is over {counted(most, 'message')} in a minute. Wait, and send it again."
        )

    async def _used(self, message: Message) -> int:
        return await asyncio.to_thread(self._chats.runs_since, self._person(message), time.time() - 3600)

    async def _status(self, message: Message, settings: ChannelsConfig) -> str:
        going = [replies.progress(turn.run) if turn.run else "Starting" for turn in self._meant(message)]
        thread = await asyncio.to_thread(self._chats.thread, _conversation(message))
        turns = await asyncio.to_thread(self._owner.store.threads.turns, thread)
        return (
            "\n\n".join(going or ["Nothing of yours is running here."])
            + f"\n\nThis conversation has {counted(len(turns), 'question')} and "
            f"{counted(len(self._owner.uploads(thread)), 'file')}. You have used {await self._used(message)} "
            f"of {settings.runs_per_hour} runs in the last hour, each with a budget of {settings.budget}."
        )

    async def _converse(self, message: Message, settings: ChannelsConfig, command: str, text: str) -> str:
        key, turn = _conversation(message), Turn(message, self._outbox, settings)
        try:
            # In order, so that a question finds the files that were sent just before it.
            async with self._in_order.setdefault(key, asyncio.Lock()):
                if (going := self._turns.get(key)) and (text or command == "new"):
                    if going.asked and command in ("", "ask"):
                        going.respond(text)
                        return "Send the files again with your next question." * bool(message.files)
                    if command == "new":
                        going.stop()
                    elif not (going.is_replying or going.stopped):
                        return "I am still on your last question. Send this again afterwards, or /stop me."
                    await going.over.wait()
                if command == "new":
                    await asyncio.to_thread(self._chats.start_over, key)
                    if not (text or message.files):
                        return "This is a new conversation."
                if text:
                    self._admit(key, turn, await self._used(message))
                guest = await asyncio.to_thread(Guest, self._owner, self._person(message))
                thread = await asyncio.to_thread(self._chats.thread, key)
                if message.files:
                    most = int(settings.max_file_mb * MB)
                    names = await take_in(self._outbox.platform, message.files, guest, thread, most)
                    if not text:
                        return f"I have {', '.join(names)}. What would you like to know?"
            if turn.stopped:
                return "Stopped before it began."
            await turn.take(guest, self._chats, thread, text, plan=command == "plan")
            return ""
        finally:
            if self._turns.get(key) is turn:
                turn.stop()  # no run goes on with nobody to hear from it
                del self._turns[key]
            turn.over.set()

    def _admit(self, key: str, turn: Turn, used: int) -> None:
        limits = turn.settings
        own = [other for other in self._turns.values() if other.message.sender == turn.message.sender]
        if len(own) >= limits.runs_at_once:
            raise UsageError(f"You have {counted(len(own), 'run')} going already. Ask again when one ends.")
        if used + sum(other.run is None for other in own) >= limits.runs_per_hour:
            raise UsageError(
                f"You have had {counted(limits.runs_per_hour, 'run')} in an hour. Ask again later."
            )
        self._turns[key] = turn
