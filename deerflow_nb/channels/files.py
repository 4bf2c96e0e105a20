"""Attachments on their way in. Their names, sizes and addresses are the sender's word."""

import asyncio
import re
import shutil
import unicodedata
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

import aiohttp

from deerflow_nb.channels.outbox import patiently
from deerflow_nb.channels.platform import (
    MB,
    Attached,
    ChannelError,
    Platform,
    RateLimitedError,
    UnreachableError,
)
from deerflow_nb.client import DeerFlowClient
from deerflow_nb.errors import UsageError
from deerflow_nb.network import proxy_for, retry_after
from deerflow_nb.store.home import Store

MAX_FILES = 10  # in one message
THREAD_ROOM = 10  # times the largest file
MAX_STEM_BYTES = 120
TIMEOUT = aiohttp.ClientTimeout(total=300, sock_read=60)


def safe_name(name: str) -> str:
    last = re.split(r"[/\\]", unicodedata.normalize("NFC", name))[-1]
    kept = "".join(c if unicodedata.category(c)[0] in "LMN" or c in " .()-" else "_" for c in last)
    stem, ending = re.findall(r"^(.*?)((?:\.[A-Za-z0-9]{1,10}){0,2})$", kept.rstrip(" ."))[0]
    short = stem.encode()[:MAX_STEM_BYTES].decode(errors="ignore").lstrip(" .-")
    return f"{short or 'file'}{ending}"


def _too_large(name: str, max_bytes: int) -> UsageError:
    return UsageError(f"{name} is over the limit of {max_bytes / MB:g} MB. Send a smaller file, or zip it.")


async def fetch(platform: str, url: str, headers: Mapping[str, str], target: Path, max_bytes: int) -> None:
    """The request carries a token, so it follows no redirect, and no error quotes it."""
    failed = f"{platform} did not hand over {target.name}"
    proxy = await asyncio.to_thread(proxy_for, url)
    try:
        async with (
            aiohttp.ClientSession(timeout=TIMEOUT) as session,
            session.get(url, headers=headers, allow_redirects=False, proxy=proxy) as response,
        ):
            if response.status == 429:
                raise RateLimitedError(platform, retry_after(response.headers, None))
            if response.status >= 500:
                raise UnreachableError(f"{failed} (HTTP {response.status}). Send it again later.")
            if response.status != 200:
                raise ChannelError(f"{failed} (HTTP {response.status}). Check that the bot may read files.")
            with target.open("wb") as file:
                async for chunk in response.content.iter_chunked(1 << 18):
                    if file.tell() + len(chunk) > max_bytes:
                        raise _too_large(target.name, max_bytes)
                    await asyncio.to_thread(file.write, chunk)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise UnreachableError(f"{failed} ({type(error).__name__}). Send it again later.") from None


@asynccontextmanager
async def scratch(store: Store) -> AsyncIterator[Path]:
    folder, claim = await asyncio.to_thread(store.passing_folder)
    try:
        folder.mkdir(mode=0o700)
        yield folder
    finally:
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
        claim.release()


async def take_in(
    platform: Platform, files: Sequence[Attached], client: DeerFlowClient, thread: str, max_bytes: int
) -> list[str]:
    """Make them uploads of the thread, all or none. Returns their names there."""
    if len(files) > MAX_FILES:
        raise UsageError(f"A message can bring at most {MAX_FILES} files. Send fewer, or one zip of them.")
    for file in files:
        if file.size > max_bytes:
            raise _too_large(safe_name(file.name), max_bytes)
    async with scratch(client.store) as folder:
        paths = [folder / str(number) / safe_name(file.name) for number, file in enumerate(files)]
        for file, path in zip(files, paths, strict=True):
            path.parent.mkdir()
            await patiently(partial(platform.download, file, path, max_bytes))
        return await asyncio.to_thread(_shelve, client, thread, paths, max_bytes * THREAD_ROOM)


def _shelve(client: DeerFlowClient, thread: str, paths: list[Path], room: int) -> list[str]:
    replaced = {path.name for path in paths}
    kept = [path for path in map(Path, client.uploads(thread)) if path.name not in replaced]
    if sum(path.stat().st_size for path in (*kept, *paths)) > room:
        raise UsageError(f"A conversation holds at most {room / MB:g} MB of files. Start another with /new.")
    return [item["filename"] for item in client.upload_files(thread, paths)["files"]]
