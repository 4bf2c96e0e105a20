"""One HTTP exchange, bounded in size, through a proxy if there is one."""

import asyncio
import functools
import os
import socket
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import aiohttp
import certifi
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from deerflow_nb.errors import ConfigError
from deerflow_nb.network import proxy_for
from deerflow_nb.web import addresses
from deerflow_nb.web.errors import WebError

USER_AGENT = f"deerflow-nb/{version('deerflow-nb')} (research assistant; fetches at a user's request)"
ERROR_BYTES = 4096


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes  # of a failure, only the start
    file_name: str  # as the server suggests it


class _Pinned(AbstractResolver):
    """Answers with the addresses that were checked, so a name cannot change its meaning afterwards."""

    def __init__(self, checked: Sequence[addresses.Address]) -> None:
        self._checked = checked

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        families = {4: socket.AF_INET, 6: socket.AF_INET6}
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=families[address.version],
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in self._checked
        ]

    async def close(self) -> None:
        pass


def parse(url: str, base: URL | None = None) -> URL:
    """The same parser checks and connects, so they cannot disagree about the host."""
    try:
        parsed = (base or URL()).join(URL(url.strip())).with_fragment(None)
        if parsed.scheme in ("http", "https") and parsed.raw_host and parsed.port:
            return parsed
    except ValueError:
        pass
    raise WebError("Only a well-formed http:// or https:// URL can be fetched.")


async def exchange(
    method: str, url: URL, max_bytes: int, allow_hosts: Sequence[str] | None, **request: Any
) -> Reply:
    """Follows no redirect and keeps no cookie. `allow_hosts` is None for an endpoint from the settings."""
    host, proxy = url.raw_host or "", await asyncio.to_thread(_proxy_for, url)
    resolver = None
    if allow_hosts is not None:
        checked = await addresses.permitted(host, url.port or 0, allow_hosts, proxied=bool(proxy))
        resolver = None if proxy else _Pinned(checked)
    tls = (
        await asyncio.to_thread(_tls, os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR"))
        if url.scheme == "https"
        else True
    )
    try:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver, ssl=tls),
                headers={"User-Agent": USER_AGENT, "Accept-Encoding": "gzip, deflate"},
                timeout=aiohttp.ClientTimeout(),  # the caller keeps the time
                max_field_size=65536,  # real sites send security policies longer than the default
            ) as session,
            session.request(method, url, proxy=proxy, allow_redirects=False, **request) as response,
        ):
            is_good = response.status < 300
            body = await _read(response, max_bytes) if is_good else await response.content.read(ERROR_BYTES)
            suggested = response.content_disposition
            return Reply(response.status, response.headers, body, (suggested and suggested.filename) or "")
    # The library's own messages can hold the proxy's password.
    except aiohttp.ClientConnectorCertificateError:
        raise WebError(
            f"The certificate of {host} is not trusted. If your network has its own, set SSL_CERT_FILE."
        ) from None
    except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError):
        raise WebError(f"The proxy did not connect to {host}. Check HTTPS_PROXY and HTTP_PROXY.") from None
    except (aiohttp.ClientError, ValueError) as error:
        raise WebError(
            f"The connection to {host} failed ({type(error).__name__}). Try again, or use another source."
        ) from None


async def _read(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    too_large = WebError(f"The download is over {max_bytes / 1e6:g} MB. To allow it, raise web.max_mb.")
    if (response.content_length or 0) > max_bytes:
        raise too_large
    chunks, size = [], 0
    async for chunk in response.content.iter_chunked(1 << 16):  # decompressed a piece at a time
        chunks.append(chunk)
        if (size := size + len(chunk)) > max_bytes:
            raise too_large
    return b"".join(chunks)


def _proxy_for(url: URL) -> str | None:
    try:
        return proxy_for(str(url))
    except ConfigError as error:
        raise WebError(str(error)) from None


@functools.cache
def _tls(file: str | None, folder: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=file or certifi.where(), capath=folder or None)
    except OSError:
        raise WebError("SSL_CERT_FILE does not name a readable PEM file. Correct it or unset it.") from None
