"""Isolation on macOS, by a profile for `sandbox-exec`."""

import json
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from deerflow_nb.sandbox.local.folders import Folders
from deerflow_nb.sandbox.local.view import View

PROGRAM = "/usr/bin/sandbox-exec"
SYSTEM = (
    "/System/Library",
    "/System/Cryptexes",
    "/System/Volumes/Preboot/Cryptexes",
    "/Library/Apple",
    "/Library/Fonts",
    "/opt/homebrew/Cellar",
    "/usr/local/Cellar",
    "/private/var/db/dyld",
    "/private/var/db/timezone",
)

BASE = """\
(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata ipc-posix-sem)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os") (sysctl-name "kern.hostname" "kern.version" "kern.argmax"
  "kern.maxfilesperproc" "kern.usrstack64" "sysctl.proc_translated"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read* (literal "/" "/dev/random" "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null" "/dev/zero") (subpath "/dev/fd"))"""

NETWORK = """\
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd"
  "com.apple.SystemConfiguration.DNSConfiguration" "com.apple.trustd.agent" "com.apple.networkd"))"""


def obstacle() -> str:
    if sys.platform != "darwin":
        return "it needs macOS"
    try:
        trial = [PROGRAM, "-p", "(version 1)(allow default)", "/usr/bin/true"]
        result = subprocess.run(trial, capture_output=True, text=True, timeout=20)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return (result.stderr.strip()[:300] or "it failed to start") if result.returncode else ""


def command(view: View, folders: Folders, network: bool) -> list[str]:
    read = "file-read* file-map-executable"
    rules = [(path, f"allow {read}") for path in (*map(Path, SYSTEM), *view.readable, *folders.read_only)]
    rules += [(path, "deny file-read-data") for path in view.hidden]
    rules += [(path, f"allow {read} file-write*") for path in folders.writable]
    rules.append((folders.outbox, "allow file-write-data"))
    return [PROGRAM, "-p", "\n".join([BASE, *_deepest_last(rules), NETWORK if network else ""])]


def _deepest_last(rules: Iterable[tuple[Path, str]]) -> list[str]:
    """In a profile, the last rule that matches wins."""
    return [f"({rule} (subpath {json.dumps(str(path), ensure_ascii=False)}))" for path, rule in sorted(rules)]
