"""What a cluster's administrator applies once for each namespace of sandboxes."""

import re
from pathlib import Path
from string import Template

from deerflow_nb.errors import UsageError

FILES = ("rbac.yaml", "network-policy.yaml")


def manifests(namespace: str, service_account: str) -> str:
    """The account is the notebook's own, as NAMESPACE:NAME."""
    account_namespace, _, account = service_account.rpartition(":")
    names = {"namespace": namespace, "account": account, "account_namespace": account_namespace or namespace}
    for name in names.values():
        if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", name):
            raise UsageError(
                f"`{name}` is not a Kubernetes name. Use lower-case letters, digits and hyphens."
            )
    text = "---\n".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in FILES)
    return Template(text).substitute(names)
