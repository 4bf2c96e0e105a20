import time
from types import SimpleNamespace

from deerflow_nb.config.paths import data_home
from deerflow_nb.mcp import oauth
from mcp_servers.support import Driver


def test_a_token_is_reused_then_renewed_before_it_expires(driver, guarded, monkeypatch):
    assert driver.load(g=guarded.entry(scope="read", audience="api", extra_token_params={"tenant": 7})) == []
    assert driver.call("g_token").text == "You sent [hidden key]"
    (grant,) = guarded.grants
    assert [grant[key] for key in ("grant_type", "scope", "audience", "tenant")] == [
        "client_credentials",
        "read",
        "api",
        "7",
    ]
    monkeypatch.setattr(oauth, "time", SimpleNamespace(time=lambda: time.time() + 3550))
    assert not any(call.result().is_error for call in [driver.begin("g_token") for _ in range(4)])
    assert (len(guarded.grants), guarded.refusals) == (2, 0)


def test_a_rotated_refresh_token_is_shared_with_other_kernels(driver, guarded):
    entry = guarded.entry(grant_type="refresh_token", refresh_token=guarded.refresh_token)
    driver.load(g=entry)
    (other := Driver()).load(g=entry)
    for _ in range(2):
        guarded.valid.clear()
        assert not any(call.result().is_error for call in [driver.begin("g_token"), other.begin("g_token")])
    other.close()
    assert [grant["refresh_token"][-1] for grant in guarded.grants] == list("01234")
    assert all(path.stat().st_mode & 0o077 == 0 for path in data_home().rglob("*"))


def test_a_refusal_is_retried_once(driver, guarded):
    guarded.accepting = False
    (problem,) = driver.load(g=guarded.entry())
    assert "HTTP 401" in problem and (len(guarded.grants), guarded.refusals) == (2, 2)
    guarded.accepting = True
    assert driver.load(g=guarded.entry()) == []
    guarded.accepting = False
    assert "HTTP 401" in driver.call("g_token").text


def test_wrong_credentials_give_the_cause_and_no_secret(driver, guarded):
    (problem,) = driver.load(g=guarded.entry(client_secret="wrong"))
    assert "HTTP 401 invalid_client" in problem and "wrong" not in problem
    (problem,) = driver.load(g=guarded.entry(token_field="tenant_access_token"))
    assert "oauth.token_field" in problem


def test_a_fixed_header_is_sent(driver, guarded):
    guarded.valid.add("fixed-token-0123456789")
    headers = {"Authorization": "Bearer fixed-token-0123456789"}
    assert driver.load(g=guarded.entry(enabled=False) | {"headers": headers}) == []
    assert driver.call("g_token").text == "You sent [hidden key]" and guarded.grants == []
