import os
import socket
from contextlib import ExitStack

import pytest
from support.sites import Site


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """Stands in for DNS, so that no name leaves the machine. Each name has a list of answers to give in turn."""
    known, real = {"localhost": ["127.0.0.1"]}, socket.getaddrinfo

    def look_up(host, port, *arguments, **options):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        answers = known[host]
        return real(answers.pop(0) if len(answers) > 1 else answers[0], port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return known


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda routes=None, **options: stack.enter_context(Site(routes=routes, **options))
