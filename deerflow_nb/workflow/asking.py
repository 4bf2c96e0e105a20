"""A node's question to a model, through the same path as an agent's."""

import json
import re
from typing import Any

import pydantic

from deerflow_nb import events as ev
from deerflow_nb.agent.calling import next_reply
from deerflow_nb.agent.context import AgentContext, prompt
from deerflow_nb.agent.partial import answer_of
from deerflow_nb.config.models import resolve
from deerflow_nb.errors import ModelError, UsageError
from deerflow_nb.workflow import hints
from deerflow_nb.workflow.attempts import Attempt

CORRECTIONS, CONTINUATIONS = 2, 8
MAX_PROMPT_CHARS = 4_000_000
SYSTEM = "Do what is asked, and reply with the result alone."
IN_JSON = "Reply with JSON alone, that fits this JSON Schema:\n{schema}"
MISFIT = "That does not fit the schema: {problems}\nReply again, with the corrected JSON alone."


class Question:
    """Made on the node's thread, since reading a schema can be slow."""

    def __init__(self, text: str, schema: Any, system: str | None, model: str | None) -> None:
        if not isinstance(text, str) or not text.strip() or len(text) > MAX_PROMPT_CHARS:
            raise UsageError(
                f"The prompt must be text, not empty and at most {MAX_PROMPT_CHARS:,} characters."
            )
        self._text, self._system, self._model, self._schema = text, system or SYSTEM, model, schema
        if isinstance(schema, dict):
            raise UsageError("`schema` takes a type, such as list[str], a dataclass or a pydantic model.")
        if schema is not None:
            try:
                self._reader: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(schema)
                self._system += "\n\n" + IN_JSON.format(schema=json.dumps(self._reader.json_schema()))
            except pydantic.PydanticUserError as error:
                raise UsageError(f"`schema` cannot be used: {error.message.splitlines()[0]}") from None

    async def ask(self, attempt: Attempt) -> Any:
        run = attempt.run
        name = resolve(run.config, self._model or attempt.node.options.model or run.state.start.model).name
        models = await run.models_for(ev.LEAD, name)
        own_id = f"call-{len(run.state.agents)}"
        run.emit(ev.AgentQueued("call", attempt.node.name, under=attempt.id, agent=own_id))
        agent = AgentContext(run, own_id, models, self._system, run.lead.interpreter, compacts=False)
        if attempt.memory:
            agent.tell(attempt.memory, ev.MEMORY)
        agent.tell(self._text, "prompt")
        while True:
            text = await _whole_reply(agent)
            if self._schema is None:
                return text
            try:
                return self._parsed(text)
            except pydantic.ValidationError as error:
                problems = "; ".join(
                    f"{'.'.join(map(str, item['loc'])) or 'reply'}: {item['msg']}"
                    for item in error.errors()[:5]
                )
            if agent.state.times_told("schema") >= CORRECTIONS:
                raise ModelError(
                    f"`{name}` gave no valid {hints.named(self._schema)} in {CORRECTIONS + 1} tries "
                    f"({problems}). Simplify the schema, or use another model."
                )
            agent.tell(MISFIT.format(problems=problems), "schema")

    def _parsed(self, text: str) -> Any:
        """Models put JSON in a fence or after a sentence, and leave the quotes off a lone word."""
        fenced = re.findall(r"```\w*\s*(.*?)```", text, re.DOTALL)[-1:]
        opening = re.search(r"[\[{]", text)
        inner = [text[opening.start() : max(map(text.rfind, "]}")) + 1]] if opening else []
        errors = []
        for candidate in (text, *fenced, *inner, *[json.dumps(text)] * (not opening and not fenced)):
            try:
                return self._reader.validate_json(candidate)
            except pydantic.ValidationError as error:
                errors.append(error)
        raise min(errors, key=lambda error: error.errors()[0]["type"] == "json_invalid")


async def _whole_reply(agent: AgentContext) -> str:
    for _ in range(CONTINUATIONS):
        reply = await next_reply(agent)
        if not reply.cut:
            if text := reply.text.strip() if reply.calls else answer_of(agent.state):
                return text
            raise ModelError(f"`{reply.model}` replied with no text. Try again, or give the node `retries`.")
        agent.tell(prompt("cut"), "cut")
    raise ModelError("The reply kept reaching the model's length limit. Raise its max_tokens.")
