"""A command in a pod, over the API server's WebSocket, with the official client's login.

The client's own `stream` blocks a thread, and cannot read and write at once.
"""

import asyncio
import contextlib
import ssl
from typing import Any

import aiohttp
from kubernetes.client.rest import should_bypass_proxies

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.containers.wire import CHUNK_BYTES
from deerflow_nb.sandbox.transport import MAX_COMPLAINT_BYTES

_STDIN, _STDOUT, _STDERR = b"\0", b"\1", b"\2"
PING_SECONDS = 120  # keeps load balancers from dropping an idle stream, and notices a dead node


class PodStream:
    def __init__(self, session: aiohttp.ClientSession, socket: aiohttp.ClientWebSocketResponse) -> None:
        self.complaints = b""
        self._session, self._socket = session, socket

    @classmethod
    async def open(cls, configuration: Any, path: str, command: list[str]) -> "PodStream":
        headers, tls, proxy = await asyncio.to_thread(_login, configuration)  # which may run a login program
        query = [("container", "sandbox"), *((name, "true") for name in ("stdin", "stdout", "stderr"))]
        session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=60))
        try:
            socket = await session.ws_connect(
                configuration.host + path,
                params=[*query, *(("command", word) for word in command)],
                protocols=["v4.channel.k8s.io"],
                headers=headers,
                ssl=tls,
                server_hostname=configuration.tls_server_name,
                proxy=proxy,
                heartbeat=PING_SECONDS,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
            )
        except BaseException as error:
            await session.close()
            if not isinstance(error, aiohttp.ClientError | OSError):
                raise
            # The error's own text may hold the request's headers.
            cause = getattr(error, "status", None) or type(error).__name__
            raise SandboxError(
                f"Kubernetes would not run Python in the pod ({cause}). "
                "It takes `get` and `create` on pods/exec, and WebSockets through any proxy."
            ) from None
        return cls(session, socket)

    async def send(self, data: bytes) -> None:
        for start in range(0, len(data), CHUNK_BYTES):
            await self._socket.send_bytes(_STDIN + data[start : start + CHUNK_BYTES])

    async def receive(self) -> bytes:
        while (message := await self._socket.receive()).type is aiohttp.WSMsgType.BINARY:
            channel, data = message.data[:1], bytes(message.data[1:])
            if channel == _STDOUT and data:
                return data
            if channel == _STDERR:
                self.complaints = (self.complaints + data)[:MAX_COMPLAINT_BYTES]
        return b""

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._socket.close(), 2)
        await self._session.close()


def _login(configuration: Any) -> tuple[dict[str, str], ssl.SSLContext, str | None]:
    tls = ssl.create_default_context(cafile=configuration.ssl_ca_cert)
    tls.verify_flags &= ~ssl.VERIFY_X509_STRICT  # many a cluster's own authority predates these rules
    if not configuration.verify_ssl:
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    headers = {each["key"]: each["value"] for each in configuration.auth_settings().values() if each["value"]}
    if configuration.cert_file:
        tls.load_cert_chain(configuration.cert_file, configuration.key_file)
    direct = not configuration.proxy or should_bypass_proxies(
        configuration.host, configuration.no_proxy or ""
    )
    return headers, tls, None if direct else configuration.proxy
