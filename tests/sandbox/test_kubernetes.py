"""What is particular to Kubernetes, on a real cluster, with only the rights that the shipped manifests give."""

import asyncio
import contextlib
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from support.containers import BLOCKING_RULE, CLUSTER_VARIABLE, IMAGE, NAMESPACE
from support.scripted import by_question, python, tasks
from support.waiting import until

from deerflow_nb.errors import SandboxError

pytestmark = [pytest.mark.only("kubernetes"), pytest.mark.usefixtures("back_end")]


@pytest.fixture(scope="module")
def admin(back_end):
    from kubernetes import client, config

    api = config.new_client_from_config(f"{os.environ[CLUSTER_VARIABLE]}/admin")
    core = client.CoreV1Api(api)
    core.policies = client.NetworkingV1Api(api)
    return core


def failure_after(box, action, code="sleep 200"):
    async def run():
        printed = asyncio.Event()
        step = asyncio.create_task(box.sandbox.bash(f"echo go; {code}", lambda _: printed.set()))
        await printed.wait()
        await asyncio.to_thread(action)
        return (await step).failure

    return box.wait(run())


def test_a_pod_has_requests_and_no_token(start, admin, left_running):
    box = start(memory_mb=1024)
    pod = admin.read_namespaced_pod(*left_running(), NAMESPACE)
    resources = pod.spec.containers[0].resources
    assert (resources.requests["cpu"], set(resources.limits)) == ("100m", {"cpu", "memory"})
    assert box.bash("ls /var/run/secrets").failure
    assert box.prints("print([l for l in open('/proc/self/status') if 'Seccomp:' in l][0].split()[1])") == "2"


def test_a_policy_that_is_not_enforced_is_found_out(start, left_running):
    subprocess.run(["ip", "rule", "delete", *BLOCKING_RULE], check=True)  # in the cluster's own namespace
    try:
        with pytest.raises(SandboxError, match=r"10\.99\.0\.1:6443.*not enforced.*--network"):
            start()
        assert left_running() == []
        assert start(network=True).alive
        assert start(kubernetes={"allow_egress": True, "warm_pods": 0}).alive
    finally:
        subprocess.run(["ip", "rule", "add", *BLOCKING_RULE], check=True)


def test_a_policy_that_lets_pods_out_is_found_out(start, admin):
    spec = {"podSelector": {}, "policyTypes": ["Egress"], "egress": [{"ports": [{"port": 443}]}]}
    admin.policies.create_namespaced_network_policy(NAMESPACE, {"metadata": {"name": "web"}, "spec": spec})
    try:
        with pytest.raises(SandboxError, match="NetworkPolicy web lets it connect out"):
            start()
    finally:
        admin.policies.delete_namespaced_network_policy("web", NAMESPACE)


def test_without_a_kubeconfig_the_pods_own_account_is_used(start, tmp_path, monkeypatch):
    """With the files and variables that Kubernetes gives a notebook's pod."""
    from kubernetes.config import incluster_config

    from deerflow_nb.sandbox.containers import cluster

    login = yaml.safe_load(Path(os.environ["KUBECONFIG"]).read_text())
    (tmp_path / "token").write_text(login["users"][0]["user"]["token"])
    (tmp_path / "namespace").write_text(NAMESPACE)
    monkeypatch.setattr(incluster_config, "SERVICE_TOKEN_FILENAME", str(tmp_path / "token"))
    monkeypatch.setattr(incluster_config, "SERVICE_CERT_FILENAME", f"{os.environ[CLUSTER_VARIABLE]}/tls.crt")
    monkeypatch.setattr(cluster, "OWN_NAMESPACE", tmp_path / "namespace")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "missing"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "6443")
    assert start().prints("print(1)") == "1"


def test_pending_gives_the_schedulers_reason(start, left_running):
    with pytest.raises(SandboxError, match=r"Pending.*Insufficient cpu.*cpu_request"):
        start(cpus=999, kubernetes={"cpu_request": 999, "start_seconds": 8})
    assert left_running() == []


def test_a_full_quota_is_named(start, admin):
    admin.create_namespaced_resource_quota(
        NAMESPACE, {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    )
    try:
        until(lambda: admin.read_namespaced_resource_quota("none", NAMESPACE).status.hard)
        with pytest.raises(SandboxError, match=r"exceeded quota: none.*larger quota"):
            start()
    finally:
        admin.delete_namespaced_resource_quota("none", NAMESPACE)


def test_missing_rights_are_named(start):
    with pytest.raises(SandboxError, match=r"cannot create.*sandbox manifests"):
        start(kubernetes={"namespace": "default"})


def test_an_eviction_through_the_api_is_named(start, admin, left_running):
    box = start()
    (name,) = left_running()
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}

    def evict():
        with contextlib.suppress(ValueError):  # the client expects its request back, and gets a Status
            admin.create_namespaced_pod_eviction(name, NAMESPACE, eviction)

    assert "was evicted (EvictionByEvictionAPI" in failure_after(box, evict).message


def test_an_eviction_by_the_node_is_named(start):
    fill = "for n in $(seq 9); do head -c 4M /dev/zero > /var/tmp/$n; done; sleep 200"
    message = start(disk_mb=5).bash(fill).failure.message
    assert "was evicted" in message and "exceeds the limit" in message


def test_a_warm_pod_is_used_once_and_a_lost_one_not_at_all(start, engine, left_running):
    def spare():
        return until(lambda: set(left_running()) - used).pop()

    def name_of(box):
        used.add(name := box.prints("import socket; print(socket.gethostname())"))
        return name

    used, warm = set(), {"kubernetes": {"warm_pods": 1}}
    name_of(start(**warm))
    waiting = spare()
    assert name_of(start(**warm)) == waiting
    engine.remove(lost := spare())
    until(lambda: not engine.exists(lost))
    assert name_of(start(**warm)) != lost


def test_eight_sub_agents_get_eight_pods(client, model, configure):
    configure(sandbox={"backend": "kubernetes", "image": IMAGE, "kubernetes": {"memory_request_mb": 100}})
    mark = "import socket; open('workspace/' + socket.gethostname(), 'w').close()"
    count = "import os; pods = len(os.listdir('workspace'))"
    scripts = {
        "Spread": [tasks(*["Mark it"] * 8), python(count), "See `pods`."],
        "Mark it": [python(mark), "Done."],
    }
    model.script(by_question(scripts))
    assert client.run("Spread").variables["pods"] == 8
