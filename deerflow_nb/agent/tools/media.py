"""Making images and videos. The host calls the endpoint, so no key enters the sandbox."""

import base64
from pathlib import PurePosixPath

from deerflow_nb import events as ev
from deerflow_nb.agent.context import RunContext
from deerflow_nb.agent.reading import add_file
from deerflow_nb.agent.tools.base import Job, Outcome, Refused, Tool, tool
from deerflow_nb.outputs import Displayed, Output

MAX_PER_RUN = 12  # their price is not in any reply, so no budget can count them
_SHOWN = {b"\x89P": "image/png", b"\xff\xd8": "image/jpeg"}


def media_tools(run: RunContext) -> list[Tool]:
    tools = {"image": tool(generate_image), "video": tool(generate_video)}
    return [tools[kind] for kind in run.settings.media.kinds]


async def generate_image(job: Job, prompt: str, path: str, size: str | None = None) -> Outcome:
    """Make a picture in outputs/. Load image-generation first."""
    from deerflow_nb.media import generation

    run = _admitted(job)
    assert run.settings.media.image
    content = await generation.generate_image(
        run.settings.media.image, prompt, size, environment=run.config.environment
    )
    kind = _SHOWN.get(content[:2])
    shown: list[Output] = [Displayed({kind: base64.b64encode(content).decode()})] if kind else []
    return Outcome(await _saved(job, path, content), shown)


async def generate_video(
    job: Job, prompt: str, path: str, seconds: int | None = None, size: str | None = None
) -> str:
    """Make a video in outputs/. Load video-generation first."""
    from deerflow_nb.media import generation

    run = _admitted(job)
    assert run.settings.media.video
    try:
        run.emit(ev.Progressed("Making the video"))
        content = await generation.generate_video(
            run.settings.media.video, prompt, seconds, size, environment=run.config.environment
        )
    finally:
        run.emit(ev.Progressed(""))
    return await _saved(job, path, content)


def _admitted(job: Job) -> RunContext:
    run = job.agent.run
    if run.options.budget and run.options.budget.usd:
        raise Refused(
            "The price of images and videos is unknown, so they cannot be made under a budget in dollars."
        )
    if sum(step.call.name.startswith("generate_") for step in run.state.steps.values()) > MAX_PER_RUN:
        raise Refused(f"One run can make at most {MAX_PER_RUN} images and videos.")
    run.warn("Images and videos are billed by their provider, and are not in this run's cost.")
    return run


async def _saved(job: Job, path: str, content: bytes) -> str:
    name = PurePosixPath(path).name.lstrip(".") or "made"
    await (await job.agent.interpreter.sandbox()).write_file(f"outputs/{name}", content)
    # outputs/ is remade by running code again, which this was not; the attached copy lasts.
    copy = await add_file(job.agent.run, f"made/{name}", content, "made")
    return f"Saved outputs/{name}. Code should read it from {copy}."
