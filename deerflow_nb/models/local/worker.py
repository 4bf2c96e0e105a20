"""The process that holds the weights, and generates one reply at a time with mistralrs."""

from collections.abc import Iterator
from typing import cast

import mistralrs

from deerflow_nb.models.local import weights
from deerflow_nb.models.local.messages import Failed, Finished, Generate, Load, Ready, Text
from deerflow_nb.models.local.parent import Parent

# Each entry in the prefix cache is a full copy, so a few seconds of reading is not worth one.
_CHARACTERS_WORTH_CACHING = 800


class Worker:
    def __init__(self, load: Load, parent: Parent) -> None:
        self._parent = parent
        self._runner = weights.load(load)
        self._context = min(load.context_window, self._runner.max_sequence_length() or load.context_window)
        self._cached_prompts: list[str] = []
        # The first prompt makes the engine repack its weights, which must not be mistaken for growth.
        self._read([{"role": "user", "content": "Hello"}])

    def answer(self, job: Generate) -> Finished | Failed:
        prompt = "".join(f"{message['role']}\n{message['content']}\n" for message in job.messages)
        # Short of the true count by the template's markers. The engine checks its own limit exactly.
        tokens = len(self._runner.tokenize_text(prompt, False, None))
        if tokens >= self._context:
            return self._too_long()
        room = self._context - tokens
        try:
            self._cache_prompt(job, prompt)
            for chunk in self._stream(job, min(job.max_tokens or room, room)):
                if self._parent.has_spoken():
                    return Finished("cancelled")  # dropping the stream stops the engine
                choice, usage = chunk.choices[0], chunk.usage
                if choice.delta.content:
                    self._parent.send(Text(choice.delta.content))
                if choice.finish_reason and usage:
                    self._cached_prompts.append(prompt)
                    return Finished(choice.finish_reason, usage.prompt_tokens, usage.completion_tokens)
        except ValueError as error:
            return self._too_long() if "sequence length is greater" in str(error) else Failed(str(error))
        return Failed("the engine ended its reply without saying why")

    def _cache_prompt(self, job: Generate, prompt: str) -> None:
        """Read the prompt in a request of its own, because the engine caches only requests that finish.

        Otherwise a caller that hangs up after each code block has the whole conversation read every turn.
        """
        known = max((_shared_length(prompt, cached) for cached in self._cached_prompts), default=0)
        if len(prompt) - known < _CHARACTERS_WORTH_CACHING:
            return
        # The ending must differ: the engine ignores a cache entry that covers all of a prompt.
        *earlier, last = job.messages
        self._read([*earlier, last | {"content": last["content"] + " ."}])
        self._cached_prompts.append(prompt)

    def _read(self, messages: list[dict[str, str]]) -> None:
        list(self._stream(Generate(messages, temperature=0, max_tokens=1, stop=[]), max_tokens=1))

    def _stream(self, job: Generate, max_tokens: int) -> Iterator[mistralrs.ChatCompletionChunkResponse]:
        request = mistralrs.ChatCompletionRequest(
            model="default",
            messages=job.messages,
            max_tokens=max_tokens,
            temperature=job.temperature,
            stop_seqs=job.stop or None,
            repetition_penalty=1.0,  # code repeats names, whatever the model's own defaults say
            enable_thinking=False,
            stream=True,
        )
        chunks = self._runner.send_chat_completion_request(request)
        return cast(Iterator[mistralrs.ChatCompletionChunkResponse], chunks)

    def _too_long(self) -> Failed:
        message = f"The prompt is over this model's maximum context length of {self._context} tokens."
        return Failed(message, "context_length_exceeded")


def _shared_length(one: str, other: str) -> int:
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def main() -> None:
    parent = Parent()
    load = parent.receive()
    assert isinstance(load, Load)
    try:
        worker = Worker(load, parent)
    except ValueError as error:
        parent.send(Failed(str(error).partition("\n")[0]))
        return
    parent.send(Ready())
    while True:
        job = parent.receive()
        if isinstance(job, Generate):  # else it is the `Cancel` of the job before
            parent.send(worker.answer(job))


if __name__ == "__main__":
    main()
