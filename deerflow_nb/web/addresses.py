"""Which addresses a fetch may connect to."""

import asyncio
import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from deerflow_nb.web.errors import WebError

Address = IPv4Address | IPv6Address

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Global to some versions of Python: protocol assignments, and Azure's host agent.
_ALSO_PRIVATE = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))
_LOCAL_NAME = re.compile(r"[^.]*|.*\.(?:localhost|local|localdomain|internal|lan|home\.arpa)")


def literal(host: str) -> Address | None:
    """The address that a host spells out, in any form that the system accepts: 127.1, 0x7f000001, ..."""
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host.rstrip(".")))
    return None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(inner)
        return address in _UNICAST and address.is_global
    return address.is_global and not address.is_multicast and not any(address in net for net in _ALSO_PRIVATE)


def is_listed(host: str, port: int, allow_hosts: Sequence[str]) -> bool:
    host, address = host.lower().rstrip("."), literal(host)
    for entry in map(str.lower, allow_hosts):
        if entry in (host, f"[{host}]", f"{host}:{port}", f"[{host}]:{port}"):
            return True
        with suppress(ValueError):
            if address and address in ip_network(entry, strict=False):
                return True
    return False


async def permitted(host: str, port: int, allow_hosts: Sequence[str], *, proxied: bool) -> list[Address]:
    """The only addresses to connect to, from a single look-up. A proxy makes its own, so it needs none."""
    listed = is_listed(host, port, allow_hosts)
    if listed and proxied:
        return []
    try:
        found = [address] if (address := literal(host)) else await _look_up(host, port)
    except (OSError, UnicodeError):
        if not proxied:
            raise WebError(f"The host {host} was not found. Check the URL and the connection.") from None
        if not _LOCAL_NAME.fullmatch(host.rstrip(".")):
            return []  # behind a proxy, public names often do not resolve
        found = []
    usable = [each for each in found if listed or is_public(each) or is_listed(str(each), port, allow_hosts)]
    if not usable or (proxied and usable != found):
        raise WebError(f"{host} is a private or local address. To fetch from it, add it to web.allow_hosts.")
    return usable


async def _look_up(host: str, port: int) -> list[Address]:
    answers = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(answer[4][0]) for answer in answers))
