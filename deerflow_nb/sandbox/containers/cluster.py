"""Pods in one namespace, through the official client."""

import asyncio
import contextlib
import json
import os
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from deerflow_nb.config.sandbox import KubernetesConfig
from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.containers import pods
from deerflow_nb.sandbox.containers.engine import OWNER_LABEL, Order, Probe
from deerflow_nb.sandbox.containers.pod_stream import PodStream

try:
    from kubernetes import client, config
    from kubernetes.client import CoreApi, CoreV1Api, NetworkingV1Api  # which would else load at first use
    from urllib3.exceptions import HTTPError
except ImportError:
    raise SandboxError(
        "The Kubernetes sandbox needs an extra: pip install 'deerflow-nb[kubernetes]'"
    ) from None

OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
REQUEST_SECONDS = 30
PROBE_ATTEMPTS = 3  # some network plugins apply a policy a moment after the pod starts
CREATE_ATTEMPTS = 6
MANIFESTS = "`deerflow-nb sandbox manifests` prints"


class _ConflictError(SandboxError):
    pass


class Cluster:
    noun = "pod"
    default_memory_bytes = 4 << 30

    def __init__(self, settings: KubernetesConfig) -> None:
        self._configuration: Any = client.Configuration()
        try:
            usual_namespace = self._log_in(settings.context)
        except Exception as error:  # the client checks little, so a bad file fails in many ways
            # Only its own errors are sure to quote no line of the file.
            cause = str(error).rstrip(".") if isinstance(error, config.ConfigException) else "it is malformed"
            raise SandboxError(
                f"No Kubernetes login can be read ({cause}). Set KUBECONFIG, check `sandbox.kubernetes.context`, "
                "or give the notebook's pod a service account."
            ) from None
        self._namespace = settings.namespace or usual_namespace
        self._client: Any = client.ApiClient(self._configuration)
        self._core: Any = CoreV1Api(self._client)
        self.place = f"the namespace {self._namespace} of {self._configuration.host}"

    def _log_in(self, context: str | None) -> str:
        loader: Any = config  # its functions have no annotations
        files = os.environ.get("KUBECONFIG") or str(Path.home() / ".kube/config")
        if not context and not any(Path(file).expanduser().is_file() for file in files.split(os.pathsep)):
            if "KUBERNETES_SERVICE_HOST" not in os.environ:
                raise config.ConfigException(f"there is no {files}")
            loader.load_incluster_config(self._configuration)
            return OWN_NAMESPACE.read_text().strip()
        loader.load_kube_config(files, context, self._configuration)
        contexts, current = loader.list_kube_config_contexts(files)
        chosen = next((each for each in contexts if each["name"] == context), current)
        return str(chosen["context"].get("namespace", "default"))

    def _call(
        self, action: str, method: Callable[..., Any], may_be_absent: bool = False, **given: Any
    ) -> Any:
        try:
            return self._client.sanitize_for_serialization(method(**given, _request_timeout=REQUEST_SECONDS))
        except client.ApiException as error:
            if error.status == 404 and may_be_absent:
                return None
            kind = _ConflictError if error.status == 409 else SandboxError
            raise kind(f"Kubernetes would not {action}: {_refusal(error)}") from None
        except (HTTPError, OSError) as error:
            cause = type(getattr(error, "reason", error)).__name__
            raise SandboxError(
                f"The cluster at {self._configuration.host} cannot be reached ({cause}). Check `kubectl get pods`."
            ) from None

    def _read(self, name: str) -> pods.Json | None:
        read = self._core.read_namespaced_pod
        pod: pods.Json | None = self._call("show the pod", read, True, name=name, namespace=self._namespace)
        return pod

    def create(self, order: Order) -> None:
        """Pods made at the same moment can collide over the namespace's quota, though it has room."""
        given = {"namespace": self._namespace, "body": pods.manifest(order)}
        for attempt in range(1, CREATE_ATTEMPTS + 1):
            try:
                self._call("create the pod", self._core.create_namespaced_pod, False, **given)
                return
            except _ConflictError:
                if attempt == CREATE_ATTEMPTS:
                    raise
            time.sleep(random.uniform(0, 0.2 * attempt))

    def waiting_for(self, order: Order) -> str:
        return pods.waiting_for(self._read(order.name), order)

    async def connect(self, name: str, command: list[str]) -> PodStream:
        path = f"/api/v1/namespaces/{self._namespace}/pods/{name}/exec"
        return await PodStream.open(self._configuration, path, command)

    async def check_closed(self, order: Order, has_routes: bool, probe: Probe) -> None:
        """A cluster accepts a policy whether or not anything enforces it, so both are checked."""
        if order.config.kubernetes.allow_egress:
            return
        gap, addresses = await asyncio.to_thread(self._policies_and_addresses, order)
        fix = f"Apply the policies that {MANIFESTS}"
        if not gap:
            for attempt in range(PROBE_ATTEMPTS):
                await asyncio.sleep(attempt)
                if not (reached := await probe(addresses)):
                    return
            gap = f"it connected to the cluster's API at {reached[0]}, so the NetworkPolicy is not enforced"
            fix = "Use a network plugin that enforces policies, such as Calico or Cilium"
        raise SandboxError(
            f"The pod's network is not blocked: {gap}. Nothing was run. {fix}, or allow the network "
            "with --network, or for all runs with `sandbox: {kubernetes: {allow_egress: true}}`."
        )

    def _policies_and_addresses(self, order: Order) -> tuple[str, list[tuple[str, int]]]:
        listing = NetworkingV1Api(self._client).list_namespaced_network_policy
        policies = self._call("list network policies", listing, namespace=self._namespace)["items"]
        about = self._call("give its address", CoreApi(self._client).get_api_versions)
        urls = [urlsplit(f"//{each['serverAddress']}") for each in about["serverAddressByClientCIDRs"]]
        return pods.egress_gap(policies, order.labels), [
            (url.hostname, url.port or 443) for url in urls if url.hostname
        ]

    def fate(self, name: str) -> str:
        return pods.fate(self._read(name))

    def remove(self, name: str) -> None:
        # Never with a grace of 0: the pod would vanish from the list while it might still be running.
        self._call(
            "delete the pod", self._core.delete_namespaced_pod, True, name=name, namespace=self._namespace
        )

    def exists(self, name: str) -> bool:
        return self._read(name) is not None

    def owned_by(self, owner: str) -> list[str]:
        given = {"namespace": self._namespace, "label_selector": f"{OWNER_LABEL}={owner}"}
        found = self._call("list pods", self._core.list_namespaced_pod, False, **given)
        return [pod["metadata"]["name"] for pod in found["items"]]


def _refusal(error: Any) -> str:
    said = str(error.reason)
    with contextlib.suppress(ValueError, KeyError, TypeError):
        said = json.loads(error.body)["message"].rstrip(".")[:600]
    if "quota" in said:
        fix = "Wait for other sandboxes to end, lower `subagents.width` or `warm_pods`, or ask for a larger quota."
    elif error.status == 401:
        fix = "Log in to the cluster again."
    elif error.status == 404 or " cannot " in said:
        fix = f"Check `sandbox.kubernetes.namespace`. {MANIFESTS} the namespace and rights that are needed."
    else:
        fix = ""
    return f"{said}. {fix}".strip()
