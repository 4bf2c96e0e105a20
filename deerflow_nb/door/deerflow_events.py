"""A run's events, in the shapes that DeerFlow's `stream` yields."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from deerflow_nb import events as ev
from deerflow_nb.run import Run

Json = dict[str, Any]


@dataclass(frozen=True)
class StreamEvent:
    type: str
    data: Json


def token_counts(usage: ev.Usage) -> Json:
    return {key: getattr(usage, key) for key in ("input_tokens", "output_tokens", "total_tokens")}


class Translator:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._messages: list[Json] = []
        self._streamed = False
        self._number = 0  # a failed attempt uses one up, so that its text is never joined to the next
        for state in (*run.history, run.state):
            self._messages.append({"type": "human", "id": f"{state.id}-0", "content": state.start.prompt})
            if state is not run.state:
                self._messages.append({"type": "ai", "id": f"{state.id}-answer", "content": state.answer})

    def values(self, artifacts: list[str]) -> StreamEvent:
        title = " ".join(self._messages[0]["content"].split())[:60]
        return StreamEvent(
            "values", {"title": title, "messages": list(self._messages), "artifacts": artifacts}
        )

    def translate(self, event: ev.Event) -> Iterator[StreamEvent]:
        if event.agent != ev.LEAD:
            yield from (StreamEvent("custom", data) for data in self._of_subagent(event))
            return
        message: Json = {"type": "ai", "id": f"{self._run.id}-{self._number + 1}"}
        if isinstance(event, ev.Streamed) and not event.step:
            self._streamed = True
            yield StreamEvent("messages-tuple", message | {"content": event.text})
        elif isinstance(event, ev.Replied):
            calls = [{"name": call.name, "args": call.arguments, "id": call.id} for call in event.calls]
            rest = {
                "content": "" if self._streamed else event.text,
                "usage_metadata": token_counts(event.usage),
            }
            yield StreamEvent("messages-tuple", message | rest)
            if calls:
                yield StreamEvent("messages-tuple", message | {"content": "", "tool_calls": calls})
            self._messages.append(
                message | {"content": event.text} | ({"tool_calls": calls} if calls else {})
            )
        elif isinstance(event, ev.StepFinished):
            name = self._run.state.steps[event.call].call.name
            message |= {"type": "tool", "name": name, "tool_call_id": event.call, "content": event.result}
            self._messages.append(message)
            yield StreamEvent("messages-tuple", message)
            yield self.values([])
        if isinstance(event, ev.Replied | ev.RequestFailed | ev.StepFinished):
            self._number, self._streamed = self._number + 1, False

    def ending(self) -> Iterator[StreamEvent]:
        state = self._run.state
        for agent in state.subagents:
            if not agent.ended:
                yield StreamEvent(
                    "custom", {"type": "task_cancelled", "task_id": agent.call, "error": self._run.error}
                )
        # A partial answer, or one joined from several replies, is no message so far.
        answer, last = state.answer or self._run.error, self._messages[-1]
        if last["type"] != "ai" or last["content"].strip() != answer:
            self._messages.append({"type": "ai", "id": f"{state.id}-answer", "content": answer})
            yield StreamEvent("messages-tuple", self._messages[-1])

    def _of_subagent(self, event: ev.Event) -> Iterator[Json]:
        agent = self._run.state.agents[event.agent]
        task = {"task_id": agent.call}
        if not agent.call:
            return
        if isinstance(event, ev.AgentStarted):
            yield {"type": "task_started", "description": agent.label, "model_name": event.model} | task
        elif isinstance(event, ev.Replied):
            count = 1 + sum(isinstance(m, ev.Replied) and m.at < event.at for m in list(agent.messages))
            progress = {"message_index": count, "total_messages": count, "usage": token_counts(event.usage)}
            yield {"type": "task_running", "message": {"type": "ai", "content": event.text}} | progress | task
        elif isinstance(event, ev.AgentFinished) and event.status == "completed":
            yield {
                "type": "task_completed",
                "result": event.result,
                "usage": token_counts(agent.usage),
            } | task
        elif isinstance(event, ev.AgentFinished):
            yield {
                "type": "task_timed_out" if event.timed_out else "task_failed",
                "error": event.result,
            } | task
