"""Access tokens by the client_credentials and refresh_token grants."""

import asyncio
import math
import re
import time
from collections.abc import AsyncGenerator
from typing import Any

import httpx2
from filelock import FileLock

from deerflow_nb.config.mcp import OAuth
from deerflow_nb.mcp.faults import McpError
from deerflow_nb.mcp.files import make_folder, path_for, write_private

REQUEST_SECONDS = 20
USUAL_LIFETIME = 3600


class Tokens(httpx2.Auth):
    def __init__(self, settings: OAuth) -> None:
        self.issued: set[str] = set()  # to be hidden wherever a server repeats one
        self._settings = settings
        self._header = ""
        self._renew_at = 0.0
        self._renewing = asyncio.Lock()

    async def async_auth_flow(
        self, request: httpx2.Request
    ) -> AsyncGenerator[httpx2.Request, httpx2.Response]:
        sent = request.headers["Authorization"] = await self._current()
        if (yield request).status_code == 401:
            request.headers["Authorization"] = await self._current(refused=sent)
            yield request

    async def _current(self, refused: str = "") -> str:
        async with self._renewing:
            # The wall clock, because the monotonic one stands still while a laptop sleeps.
            if self._header == refused or time.time() >= self._renew_at:
                # A thread cannot be cancelled between spending a refresh token and saving the next.
                await asyncio.to_thread(self._renew)
            return self._header

    def _renew(self) -> None:
        settings, asked_at = self._settings, time.time()
        reply = self._spend_refresh_token() if settings.grant_type == "refresh_token" else self._request()
        token = reply.get(settings.token_field)
        if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
            raise McpError(f"got no `{settings.token_field}` from its token_url. Check `oauth.token_field`.")
        kind = str(reply.get(settings.token_type_field) or settings.default_token_type)
        lifetime = _seconds(reply.get(settings.expires_in_field))
        self.issued.add(token)
        self._header = f"{'Bearer' if kind.lower() == 'bearer' else kind} {token}"
        # A token that lives less than the skew would otherwise be renewed for every request.
        self._renew_at = asked_at + max(lifetime - settings.refresh_skew_seconds, lifetime / 2)

    def _spend_refresh_token(self) -> dict[str, Any]:
        """A rotated token works once, so all kernels share the newest and take turns with it."""
        settings = self._settings
        path = path_for("refresh-1", (settings.token_url, settings.client_id, settings.refresh_token))
        try:
            make_folder(path)
            with FileLock(path.with_suffix(".lock"), timeout=2 * REQUEST_SECONDS, mode=0o600):
                newest = path.read_text("utf-8") if path.is_file() else settings.refresh_token
                reply = self._request(refresh_token=newest)
                if isinstance(rotated := reply.get("refresh_token"), str) and rotated:
                    self.issued.add(rotated)
                    write_private(path, rotated.encode())
                return reply
        except OSError:
            raise McpError(f"cannot keep its refresh token in {path.parent}. Check that folder.") from None

    def _request(self, **grant: str) -> dict[str, Any]:
        names = ("grant_type", "client_id", "client_secret", "scope", "audience")
        form = {name: value for name in names if (value := getattr(self._settings, name))}
        try:
            response = httpx2.post(
                self._settings.token_url,
                data=self._settings.extra_token_params | form | grant,
                headers={"Accept": "application/json"},
                timeout=REQUEST_SECONDS,
            )
        except httpx2.HTTPError as error:
            raise McpError(f"cannot reach its token_url ({type(error).__name__}). Check it.") from None
        try:
            reply = dict(response.json())
        except (ValueError, TypeError):
            reply = {}
        if not response.is_success:
            # Only the standard code: the rest of the reply may quote what was sent.
            code = match[0] if (match := re.fullmatch(r"[a-z_]{1,30}", str(reply.get("error", "")))) else ""
            status = f"HTTP {response.status_code} {code}".strip()
            raise McpError(f"was refused a token ({status}). Check its `oauth` settings.")
        return reply


def _seconds(value: Any) -> float:
    try:
        return seconds if math.isfinite(seconds := float(value)) else USUAL_LIFETIME
    except (ValueError, TypeError):
        return USUAL_LIFETIME
