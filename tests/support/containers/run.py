"""Runs a command while a throwaway Docker engine, a cluster, or both are up.

    PYTHONPATH=tests python -m support.containers.run [--engine] [--cluster] -- COMMAND...

With --cluster the command runs in the cluster's network namespace, which has no route out.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import yaml

from deerflow_nb.sandbox.containers.manifests import manifests
from support.containers import BLOCKING_RULE, CLUSTER_VARIABLE, ENGINE_VARIABLE, NAMESPACE
from support.containers.images import write_images

HERE = Path(__file__).parent
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
DEBIAN = {"docker.io": "dockerd", "iproute2": "ip"}
DEBIAN_FOR_CLUSTER = {"containernetworking-plugins": "/usr/lib/cni/bridge", "openssl": "openssl"}
CONDA = ("kubernetes-server=1.34", "kubernetes-node=1.34", "kubernetes-client=1.34", "etcd")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", action="store_true")
    parser.add_argument("--cluster", action="store_true")
    parser.add_argument("--programs", type=Path, default=Path(sys.prefix, "cluster"), help="Kubernetes' own")
    parser.add_argument("--images", type=Path, help="keep the images in this folder, to use them again")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    os.environ.pop("PYTHONPATH", None)  # a sandbox would be shown what is on it
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))

    if why := obstacle(DEBIAN | (DEBIAN_FOR_CLUSTER if options.cluster else {})):
        if options.cluster or os.environ.get("CI"):
            sys.exit(f"Containers cannot be started: {why}.")
        status = subprocess.call(options.command)
        print(f"Left out: the tests on a Docker engine, because {why}.")
        return status
    with tempfile.TemporaryDirectory(prefix="containers-") as work, contextlib.ExitStack() as running:
        images, command, environment = options.images or Path(work, "images"), options.command, {}
        if not images.exists():
            write_images(images)
        if options.engine:
            environment[ENGINE_VARIABLE] = running.enter_context(engine(Path(work, "engine"), images))
        if options.cluster:
            folder = Path(work, "cluster")
            command = [*running.enter_context(cluster(folder, options.programs, images)), *command]
            environment[CLUSTER_VARIABLE] = str(folder)
        status = subprocess.call(command, env=os.environ | environment)
    if not options.cluster:
        print("Left out: the tests on a Kubernetes cluster. `make test-cluster` runs them.")
    return status


def obstacle(packages):
    if sys.platform != "linux" or os.getuid():
        return "starting one needs root on Linux"
    missing = [name for name, program in packages.items() if not shutil.which(program, path=SYSTEM_PATH)]
    if missing and not shutil.which("apt-get"):
        return f"these are not installed: {', '.join(missing)}"
    if missing:
        quiet = {"env": os.environ | {"DEBIAN_FRONTEND": "noninteractive"}, "stdout": subprocess.DEVNULL}
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *missing]
        subprocess.run(install, check=True, **quiet)
    return ""


@contextlib.contextmanager
def started(script, folder, *arguments):
    """Gives the process, and a function that repeats a command until it prints something."""
    folder.mkdir()
    with (log := folder / "output").open("wb") as output:
        command = ["bash", HERE / script, folder, *arguments]
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True)

    def until_it_prints(*command):
        deadline = time.monotonic() + 600
        while not (done := subprocess.run(command, capture_output=True, text=True)).stdout or done.returncode:
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{script} did not come up: {done.stderr}\n{log.read_text()[-3000:]}")
            time.sleep(1)
        return done.stdout.strip()

    try:
        yield process, until_it_prints
    finally:
        # The end of a namespace's first process ends all the others, and `unshare` waits for that.
        with contextlib.suppress(OSError, ValueError):
            os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()), signal.SIGKILL)
        process.wait()
        for group in sorted(Path("/sys/fs/cgroup").glob(f"*/deerflow-{Path(script).stem}/**"), reverse=True):
            with contextlib.suppress(OSError):
                group.rmdir()


@contextlib.contextmanager
def engine(folder, images):
    with started("engine.sh", folder) as (_, until_it_prints):
        docker = [shutil.which("docker", path=SYSTEM_PATH), "--host", host := f"unix://{folder}/docker.sock"]
        until_it_prints(*docker, "version")
        with subprocess.Popen(["tar", "-C", images, "-c", "."], stdout=subprocess.PIPE) as tar:
            subprocess.run([*docker, "load"], stdin=tar.stdout, stdout=subprocess.DEVNULL, check=True)
        yield host


@contextlib.contextmanager
def cluster(folder, programs, images):
    if not (programs / "bin/kubelet").exists():
        if not shutil.which("micromamba"):
            sys.exit(
                f"The cluster's programs come from conda-forge. Install micromamba, or put them in {programs}."
            )
        subprocess.run(
            ["micromamba", "create", "-yq", "-p", programs, "-c", "conda-forge", *CONDA], check=True
        )
    with started("cluster.sh", folder, programs / "bin", images) as (process, until_it_prints):
        inside = ["nsenter", "--target", str(process.pid), "--net"]
        kubectl = [*inside, programs / "bin/kubectl", "--kubeconfig", folder / "admin"]
        kubectl += ["--cache-dir", folder / "cache", "--namespace", NAMESPACE]
        until_it_prints(*kubectl, "wait", "node/node", "--for=condition=Ready")
        # The product gets only the rights that its own manifests grant.
        (folder / "manifests.yaml").write_text(manifests(NAMESPACE, f"{NAMESPACE}:notebook"))
        until_it_prints(*kubectl, "apply", "--filename", folder / "manifests.yaml")
        until_it_prints(*kubectl, "create", "serviceaccount", "notebook")
        until_it_prints(*kubectl, "get", "serviceaccount", "default")
        user = yaml.safe_load((folder / "admin").read_text())
        user["users"][0]["user"]["token"] = until_it_prints(
            *kubectl, "create", "token", "notebook", "--duration=6h"
        )
        user["contexts"][0]["context"]["namespace"] = NAMESPACE
        (folder / "user").write_text(yaml.safe_dump(user))
        # Stands in for a network plugin that enforces the policy: the node's own address never answers a pod.
        subprocess.run([*inside, "ip", "rule", "add", *BLOCKING_RULE], check=True)
        yield inside


if __name__ == "__main__":
    sys.exit(main())
