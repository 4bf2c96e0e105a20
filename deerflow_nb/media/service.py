"""Requests to a media endpoint: bounded in time and size, with the key sent only there."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address
from typing import Any

import httpx
import msgspec

from deerflow_nb.config.media import MediaEndpoint
from deerflow_nb.config.secrets import HIDDEN
from deerflow_nb.config.trust import variable_in
from deerflow_nb.errors import ConfigError, ModelError
from deerflow_nb.web.addresses import is_public

OPENAI_URL = "https://api.openai.com/v1"
MAX_REDIRECTS = 5
MAX_COMPLAINT_BYTES = 64_000


class Unavailable(ModelError):
    """The same request may work later."""


class Service:
    def __init__(self, kind: str, client: httpx.AsyncClient, base: httpx.URL, key: str) -> None:
        self._kind, self._client, self._base, self._key = kind, client, base, key

    def url(self, path: str) -> httpx.URL:
        base, mark, query = str(self._base).partition("?")
        return httpx.URL(f"{base.rstrip('/')}/{path}{mark}{query}")

    async def download(self, address: str, max_bytes: int) -> bytes:
        return await self.request("GET", self.url("").join(address), max_bytes)

    async def request(self, method: str, url: httpx.URL, max_bytes: int, **content: Any) -> bytes:
        for _ in range(MAX_REDIRECTS + 1):
            await self._check(url)
            own = (url.scheme, url.netloc) == (self._base.scheme, self._base.netloc)
            headers = {"Authorization": f"Bearer {self._key}"} if own and self._key else {}
            try:
                async with self._client.stream(method, url, headers=headers, **content) as response:
                    if response.is_success:
                        return await self._read(response, max_bytes)
                    if method != "GET" or not response.has_redirect_location:
                        raise await self._refusal(response)
                    url = url.join(response.headers["location"])
            except httpx.HTTPError as error:  # its text may hold a header or a signed URL
                raise Unavailable(
                    f"Cannot reach {url.host} ({type(error).__name__}). Check media.{self._kind}.base_url."
                ) from None
        raise self.fault("redirected too many times.")

    def fault(self, what: str, error: type[ModelError] = ModelError) -> ModelError:
        for secret in filter(None, (self._key, self._base.password)):
            what = what.replace(secret, HIDDEN)
        return error(f"The {self._kind} endpoint {' '.join(what.split())[:500]}")

    async def _read(self, response: httpx.Response, max_bytes: int) -> bytes:
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > max_bytes:
                raise self.fault(f"sent over {max_bytes / 1e6:g} MB. Ask for a smaller {self._kind}.")
        return bytes(content)

    async def _refusal(self, response: httpx.Response) -> ModelError:
        status, said = response.status_code, ""
        if status in (401, 403):  # servers quote part of the key here
            return self.fault(f"refused the key (HTTP {status}). Check media.{self._kind}.api_key.")
        with suppress(ModelError, msgspec.DecodeError):
            body = msgspec.json.decode(await self._read(response, MAX_COMPLAINT_BYTES), type=dict)
            said = f": {complaint(body.get('error') or body.get('detail') or body)}"
        if status == 429 or status >= 500:
            return self.fault(f"is busy or failing (HTTP {status}){said}. Try again later.", Unavailable)
        return self.fault(f"answered HTTP {status}{said}. Check the request and media.{self._kind}.")

    async def _check(self, url: httpx.URL) -> None:
        """Other hosts need HTTPS: a name that turns private after this look-up then fails on its certificate."""
        if url.host == self._base.host and url.scheme in ("http", "https"):
            return
        if url.scheme == "https":
            with suppress(OSError, UnicodeError):
                found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None)
                if all(is_public(ip_address(entry[4][0])) for entry in found):
                    return
        raise self.fault(
            f"pointed to {url.scheme}://{url.host}, which is neither its own host nor a public HTTPS address. "
            "Have it serve its files from the host in base_url."
        )


def complaint(error: object) -> str:
    said = error.get("message") if isinstance(error, dict) else error
    return str(said or "no reason given").rstrip(".")


@asynccontextmanager
async def connect(
    kind: str, endpoint: MediaEndpoint, environment: Mapping[str, str]
) -> AsyncIterator[Service]:
    base, key = _address_and_key(kind, endpoint, environment)
    # Making a client reads the certificate store, which would stall the loop.
    client = await asyncio.to_thread(httpx.AsyncClient, timeout=httpx.Timeout(None, connect=20))
    service = Service(kind, client, base, key)
    try:
        async with client, asyncio.timeout(endpoint.timeout_seconds):
            yield service
    except TimeoutError:
        raise service.fault(
            f"did not finish in {endpoint.timeout_seconds:g} s. Raise media.{kind}.timeout_seconds."
        ) from None
    except (msgspec.DecodeError, httpx.InvalidURL, UnicodeError):
        raise service.fault(f"did not answer in OpenAI's format. Check media.{kind}.base_url.") from None


def _address_and_key(
    kind: str, endpoint: MediaEndpoint, environment: Mapping[str, str]
) -> tuple[httpx.URL, str]:
    for value in (endpoint.model, endpoint.base_url, endpoint.api_key):
        if variable := variable_in(value):
            raise ConfigError(f"media.{kind} needs {variable}, which is not set. Set it, or add it to .env.")
    usual = (environment.get("OPENAI_BASE_URL") or OPENAI_URL).strip().rstrip("/")
    address = (endpoint.base_url or usual).strip().rstrip("/")
    key = (endpoint.api_key or (environment.get("OPENAI_API_KEY", "") if address == usual else "")).strip()
    if kind == "video" and address == OPENAI_URL:
        raise ConfigError("OpenAI has shut its video service down. Set media.video.base_url to another's.")
    if not key and address == OPENAI_URL:
        raise ConfigError(f"There is no API key for {kind}s. Set media.{kind}.api_key, or OPENAI_API_KEY.")
    if not re.fullmatch(r"[ -~]*", key):
        raise ConfigError(f"media.{kind}.api_key holds characters that no key has. Paste it again.")
    with suppress(httpx.InvalidURL):
        if (url := httpx.URL(address)).scheme in ("http", "https") and url.host:
            return url, key
    raise ConfigError(f"media.{kind}.base_url must be an address that starts with http:// or https://.")
