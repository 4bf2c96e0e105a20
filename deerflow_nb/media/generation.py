"""OpenAI's images API, and its videos API: create a job, poll it, download the result."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

import msgspec

from deerflow_nb.config.media import MediaEndpoint
from deerflow_nb.errors import UsageError
from deerflow_nb.media.service import Unavailable, complaint, connect

MAX_PROMPT_CHARS = 32_000
MAX_IMAGE_BYTES = 50_000_000
MAX_VIDEO_BYTES = 500_000_000
MAX_JOB_BYTES = 1_000_000
MAX_FAILED_POLLS = 5  # in a row; the job is paid for, so one bad answer does not end it

_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF....WEBP", re.DOTALL)
_VIDEO = re.compile(rb"....ftyp|\x1a\x45\xdf\xa3", re.DOTALL)


class _Image(msgspec.Struct):
    b64_json: bytes | None = None  # msgspec decodes the base64
    url: str | None = None


class _Images(msgspec.Struct):
    data: list[_Image]


class _Job(msgspec.Struct):
    id: str
    status: str
    progress: float | None = None
    error: Any = None


async def generate_image(
    endpoint: MediaEndpoint,
    prompt: str,
    size: str | None = None,
    *,
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """A PNG, JPEG, WebP or GIF. `environment` may give OPENAI_BASE_URL and OPENAI_API_KEY."""
    fields = _fields(endpoint, prompt, size)
    async with connect("image", endpoint, environment or {}) as service:
        reply = await service.request("POST", service.url("images/generations"), MAX_IMAGE_BYTES, json=fields)
        image = next(iter(msgspec.json.decode(reply, type=_Images).data), _Image())
        content = image.b64_json or (await service.download(image.url, MAX_IMAGE_BYTES) if image.url else b"")
        if not _IMAGE.match(content):
            raise service.fault("sent no image. Check media.image.model, or reword the prompt.")
        return content


async def generate_video(
    endpoint: MediaEndpoint,
    prompt: str,
    seconds: int | None = None,
    size: str | None = None,
    *,
    environment: Mapping[str, str] | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> bytes:
    """An MP4 or WebM. `on_progress` is given the fraction done."""
    if seconds is not None and not 1 <= seconds <= 120:
        raise UsageError("`seconds` must be from 1 to 120. Most endpoints take 4, 8 or 12.")
    fields = _fields(endpoint, prompt, size) | ({"seconds": str(seconds)} if seconds else {})
    async with connect("video", endpoint, environment or {}) as service:
        form = {name: (None, value) for name, value in fields.items()}
        reply = await service.request("POST", service.url("videos"), MAX_JOB_BYTES, files=form)
        job = msgspec.json.decode(reply, type=_Job)
        path, pause, failures = f"videos/{quote(job.id, safe='')}", 0.1, 0
        while job.status != "completed":
            if job.status in ("failed", "cancelled", "expired"):
                raise service.fault(
                    f"made no video: {complaint(job.error)}. Reword the prompt, or try later."
                )
            if on_progress:
                on_progress(min(max((job.progress or 0) / 100, 0), 1))
            await asyncio.sleep(pause := min(pause * 1.5, 10))
            try:
                reply = await service.request("GET", service.url(path), MAX_JOB_BYTES)
                job, failures = msgspec.json.decode(reply, type=_Job), 0
            except Unavailable:
                if (failures := failures + 1) > MAX_FAILED_POLLS:
                    raise
        content = await service.request("GET", service.url(f"{path}/content"), MAX_VIDEO_BYTES)
        if not _VIDEO.match(content):
            raise service.fault("sent something that is not a video. Check media.video.base_url.")
        return content


def _fields(endpoint: MediaEndpoint, prompt: str, size: str | None) -> dict[str, str]:
    if not prompt.strip() or len(prompt) > MAX_PROMPT_CHARS:
        raise UsageError(
            f"The prompt must describe what to make, in at most {MAX_PROMPT_CHARS:,} characters."
        )
    if size and not re.fullmatch(r"auto|\d{2,5}x\d{2,5}", size):
        raise UsageError("`size` is the width and height in pixels, such as 1024x1024.")
    return {"model": endpoint.model, "prompt": prompt} | ({"size": size} if size else {})
