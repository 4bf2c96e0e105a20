"""Does the embedded model's memory stay flat? Sends growing conversations and prints resident memory.

    python benchmarks/local_memory.py HuggingFaceTB/SmolLM2-135M-Instruct

As an agent does, it hangs up partway through some replies and reads the others to the end.
"""

import argparse
import asyncio
import contextlib
import math
import random
import time
from collections.abc import Iterator

import psutil
from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam

from deerflow_nb.models.local import catalog, process

TOKENS_PER_ROW = 21  # with the SmolLM2 tokenizer
REGIONS = ("north", "south", "east", "west")
QUESTIONS = ("Sum revenue by region.", "Plot units by month.", "Find the outliers.", "Which month was best?")


def conversations(turns: int, longest: int) -> Iterator[list[ChatCompletionMessageParam]]:
    """Each prompt extends the one before, and every `turns` prompts a new conversation begins."""
    draw = random.Random(0)
    rows_per_turn = max(1, math.ceil((longest / turns - 35) / TOKENS_PER_ROW))
    while True:
        messages: list[ChatCompletionMessageParam] = [
            {"role": "system", "content": "Answer with pandas code."}
        ]
        for _ in range(turns):
            rows = "\n".join(
                f"{draw.choice(REGIONS)},2024-{draw.randint(1, 12):02},{draw.uniform(100, 999):.2f},"
                f"{draw.randint(100, 999)}"
                for _ in range(rows_per_turn)
            )
            question = f"region,month,revenue,units\n{rows}\n{draw.choice(QUESTIONS)}"
            messages.append({"role": "user", "content": question})
            yield list(messages)
            messages.append({"role": "assistant", "content": "```python\nsales.describe()\n```"})


def resident_gb(pid: int) -> float:
    server, total = psutil.Process(pid), 0
    for member in (server, *server.children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += member.memory_info().rss
    return total / 1e9


async def ask(endpoint: process.Endpoint, messages: list[ChatCompletionMessageParam], hang_up: bool) -> str:
    """The prompt's size in tokens, which is known only for a reply read to its end."""
    async with AsyncOpenAI(base_url=endpoint.base_url, api_key=endpoint.api_key, max_retries=0) as client:
        stream = await client.chat.completions.create(
            model=endpoint.model,
            messages=messages,
            max_tokens=64 if hang_up else 8,
            stream=True,
            timeout=None,
        )
        async with stream:
            async for chunk in stream:
                if chunk.usage:
                    return str(chunk.usage.prompt_tokens)
                if hang_up:
                    break
    return "hung up"


async def measure(model: catalog.LocalModel, requests: int, turns: int, longest: int) -> None:
    endpoint = await process.endpoint(model, lambda label, fraction: None)
    print(f"{model.repo}: {resident_gb(endpoint.pid):.2f} GB loaded, may grow by {model.cache_gb:.2f} GB")
    print("request  prompt tokens  seconds  peak GB")
    peaks: list[float] = []
    for number, messages in zip(range(1, requests + 1), conversations(turns, longest), strict=False):
        started, peak = time.monotonic(), 0.0
        request = asyncio.create_task(ask(endpoint, messages, hang_up=number % 3 == 0))
        while not request.done():
            peak = max(peak, resident_gb(endpoint.pid))
            await asyncio.wait([request], timeout=0.1)
        peaks.append(peak)
        print(
            f"{number:7}  {request.result():>13}  {time.monotonic() - started:7.1f}  {peak:7.2f}", flush=True
        )
    half = len(peaks) // 2
    early, late = max(peaks[:half], default=0), max(peaks[half:])
    print(f"Peak: {early:.2f} GB in the first half, {late:.2f} GB in the second")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model", nargs="?", help="a Hugging Face name or a folder; default: this machine's")
    parser.add_argument("--requests", type=int, default=100)
    parser.add_argument("--turns", type=int, default=20, help="requests in each conversation")
    parser.add_argument(
        "--longest", type=int, default=4600, help="rough tokens in a conversation's last prompt"
    )
    options = parser.parse_args()
    asyncio.run(measure(catalog.choose(options.model), options.requests, options.turns, options.longest))


if __name__ == "__main__":
    main()
