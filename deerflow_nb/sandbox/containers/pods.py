"""A sandbox's pod as it is asked for, and words for what has become of it."""

from typing import Any

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.containers import wire
from deerflow_nb.sandbox.containers.engine import FIRST_COMMAND, OUT_OF_MEMORY, PRODUCT_LABEL, USER, Order
from deerflow_nb.sandbox.containers.wire import TERMINATED

Json = dict[str, Any]

_PULL_FAILURES = ("ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName")


def manifest(order: Order) -> Json:
    settings, memory = order.config.kubernetes, order.limits["memory_bytes"]
    # The keeper holds code to `disk_mb`. These leave room for inputs and attachments, and stop the rest.
    sizes = {"/tmp": order.limits["disk_bytes"] * 2, wire.ROOT: order.limits["disk_bytes"] * 3}
    volumes = {path: {"sizeLimit": str(size)} for path, size in sizes.items()} | {
        "/dev/shm": {"medium": "Memory"}
    }
    names = {path: path.strip("/").replace("/", "-") for path in volumes}
    container = {
        "name": "sandbox",
        "image": order.image,
        "command": FIRST_COMMAND,
        "workingDir": "/",
        "resources": {
            "requests": {
                "cpu": str(min(settings.cpu_request, order.config.cpus)),
                "memory": str(min(settings.memory_request_mb << 20, memory)),
            },
            "limits": {"cpu": str(order.config.cpus), "memory": str(memory)},
        },
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "readOnlyRootFilesystem": True,
            "capabilities": {"drop": ["ALL"]},
        },
        "volumeMounts": [{"name": name, "mountPath": path} for path, name in names.items()],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
    spread = {"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway"}
    spec = {
        "containers": [container],
        "volumes": [{"name": names[path], "emptyDir": volume} for path, volume in volumes.items()],
        "restartPolicy": "Never",
        "terminationGracePeriodSeconds": 1,
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": {
            "runAsNonRoot": True,
            "runAsUser": USER,
            "runAsGroup": USER,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": PRODUCT_LABEL}}],
        "nodeSelector": settings.node_selector,
        "runtimeClassName": settings.runtime_class,
        "imagePullSecrets": [{"name": settings.pull_secret}] if settings.pull_secret else [],
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": order.name, "labels": order.labels},
        "spec": spec,
    }


def waiting_for(pod: Json | None, order: Order) -> str:
    if pod is None or (ended := fate(pod)):
        if pod and "executable file not found" in ended:
            raise SandboxError(
                f"The image {order.image} has no `python3`. `deerflow-nb sandbox build` makes one."
            )
        how = "was deleted" if pod is None else "ran out of memory" if ended == OUT_OF_MEMORY else ended
        raise SandboxError(f"The pod {how} before it could be used.")
    state = _state(pod)
    if "running" in state:
        return ""
    waiting = state.get("waiting", {})
    if waiting.get("reason") in _PULL_FAILURES:
        raise SandboxError(
            f"The cluster cannot pull the image {order.image} ({_said(waiting)}). Push it to a registry that the "
            "nodes can reach, name it in `sandbox.image`, and give any login as `sandbox.kubernetes.pull_secret`."
        )
    if waiting.get("reason") in ("CreateContainerConfigError", "CreateContainerError"):
        raise SandboxError(f"The pod's container cannot be made ({_said(waiting)}).")
    if (scheduling := _condition(pod, "PodScheduled")).get("status") == "False":
        return (
            f"It is Pending ({_said(scheduling)}). Add nodes, or change `cpu_request`, `memory_request_mb` "
            "or `node_selector` in sandbox.kubernetes."
        )
    return f"It is Pending ({_said(waiting) or 'no node has taken it up'}). A large image may need longer."


def fate(pod: Json | None) -> str:
    if pod is None:
        return "was deleted"
    status, ended = pod.get("status", {}), _state(pod).get("terminated", {})
    if status.get("reason") == "Evicted":
        return f"was evicted ({_said(status)})"
    if (disruption := _condition(pod, "DisruptionTarget")).get("status") == "True":
        return f"was evicted ({_said(disruption)})"
    if ended.get("reason") == "OOMKilled":
        return OUT_OF_MEMORY
    if pod["metadata"].get("deletionTimestamp"):
        return "was deleted"
    # The node gives the reason for an eviction last, after it has ended the container.
    if status.get("phase") not in ("Failed", "Succeeded") or ended.get("exitCode") == TERMINATED:
        return ""
    return f"ended ({_said(ended) or _said(status)})"


def _state(pod: Json) -> Json:
    found = [each for each in pod.get("status", {}).get("containerStatuses", ()) if each["name"] == "sandbox"]
    return dict(found[0].get("state", {})) if found else {}


def _condition(pod: Json, kind: str) -> Json:
    return next((each for each in pod.get("status", {}).get("conditions", ()) if each["type"] == kind), {})


def _said(about: Json) -> str:
    return ": ".join(filter(None, [about.get("reason"), about.get("message")])).strip().rstrip(".")[:500]


def egress_gap(policies: list[Json], labels: dict[str, str]) -> str:
    """Why these policies leave a pod with these labels a way out. Policies only ever add up."""
    applying = [
        policy
        for policy in policies
        if "Egress" in policy["spec"].get("policyTypes", ())
        and _selects(policy["spec"].get("podSelector", {}), labels)
    ]
    if allowing := [policy["metadata"]["name"] for policy in applying if policy["spec"].get("egress")]:
        return f"the NetworkPolicy {allowing[0]} lets it connect out"
    return "" if applying else "no NetworkPolicy denies it egress"


def _selects(selector: Json, labels: dict[str, str]) -> bool:
    def holds(rule: Json) -> bool:
        found = labels.get(rule["key"]) in rule["values"] if rule.get("values") else rule["key"] in labels
        return found == (rule["operator"] in ("In", "Exists"))

    exact: bool = selector.get("matchLabels", {}).items() <= labels.items()
    return exact and all(map(holds, selector.get("matchExpressions", ())))
