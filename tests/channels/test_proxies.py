"""Every platform takes the same way out, whatever its SDK would choose."""

import pytest
from support.sites import Response, Site

from deerflow_nb import DeerFlowError, background
from deerflow_nb.channels import files, service

TARGETS = {"slack": "slack:C0123", "telegram": "telegram:-100123", "feishu": "feishu:oc_123"}


@pytest.mark.parametrize("chat", TARGETS, indirect=True)
def test_a_proxy_is_used_unless_the_host_is_excepted(chat, client, monkeypatch, tmp_path):
    (netrc := tmp_path / "netrc").write_text("default login me password private")
    monkeypatch.setenv("NETRC", str(netrc))
    with Site() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url(""))
        with pytest.raises(DeerFlowError):
            background.wait_for(service.deliver(client, TARGETS[chat.name], "Hello"))
        assert (asked := len(proxy.requests)) and not chat.messages
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        background.wait_for(service.deliver(client, TARGETS[chat.name], "Hello"))
        assert len(proxy.requests) == asked and chat.heard("Hello")


def test_a_download_sends_no_password_from_netrc(chat, monkeypatch, tmp_path):
    (netrc := tmp_path / "netrc").write_text("default login me password private")
    monkeypatch.setenv("NETRC", str(netrc))
    with Site(routes={"/": Response("a,b")}) as site:
        background.wait_for(files.fetch("Telegram", site.url(), {}, tmp_path / "a.csv", 100))
    assert "Authorization" not in site.requests[0].headers
