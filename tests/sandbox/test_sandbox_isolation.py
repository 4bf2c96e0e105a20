"""What code cannot reach. Every target is a file, listener or process that the test itself makes."""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest

import deerflow_nb
from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.local import landlock

SECRET = "canary-0f3a"


@pytest.fixture(
    scope="module",
    params=["bubblewrap", "landlock", "landlock-abi-1", "landlock-abi-4", "docker", "kubernetes"],
)
def back_end(request):
    """An older interface is had by using only its features."""
    mechanism, _, version = request.param.partition("-abi-")
    with pytest.MonkeyPatch.context() as patch:
        if version:
            actual = landlock.abi()
            patch.setattr(landlock, "abi", lambda: min(int(version), actual))
        yield mechanism


@pytest.fixture
def canary(tmp_path):
    path = tmp_path / "notebook" / "canary.txt"
    path.parent.mkdir()
    path.write_text(SECRET)
    return path


@pytest.fixture
def bystander():
    with subprocess.Popen(["sleep", "600"], env={"API_KEY": SECRET}) as process:
        yield process
        process.kill()


def test_home_the_notebook_folder_and_keys_are_out_of_reach(start, canary, tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    (home / "canary.txt").write_text(SECRET)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    monkeypatch.setenv("HTTPS_PROXY", f"http://user:{SECRET}@127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")  # the test cluster
    monkeypatch.chdir(canary.parent)
    monkeypatch.syspath_prepend(canary.parent)
    box = start(private=[canary.parent])
    for path in (canary, home / "canary.txt", Path(deerflow_nb.__file__)):
        assert box.python(f"open('{path}').read()").failure
        assert box.python(f"import os; os.listdir('{path.parent}')").failure
        with pytest.raises(SandboxError):
            box.read_file(str(path), 100)
    assert SECRET not in box.prints("import os; print(os.environ)")
    assert SECRET not in box.text(box.bash("env; cat /proc/self/environ /proc/$PPID/environ"))


@pytest.mark.only("local")
def test_a_private_folder_inside_a_readable_one_stays_hidden(start, tmp_path, monkeypatch):
    packages = tmp_path / "site-packages"
    inner = packages / "app" / "vendored" / "site-packages"
    inner.mkdir(parents=True)
    for path in (packages / "beside.txt", packages / "app" / "canary.txt", inner / "within.txt"):
        path.write_text(path.stem)
    monkeypatch.setattr(sys, "path", [*sys.path, str(packages), str(inner)])
    box = start(private=[packages / "app"])
    execution = box.bash(
        f"cat {packages}/beside.txt {packages}/app/canary.txt {inner}/within.txt 2>/dev/null"
    )
    assert box.text(execution) == "besidewithin"


def test_symlinks_in_outputs_leak_nothing_and_clean_up_leaves_their_targets(start, canary, tmp_path):
    box = start(private=[canary.parent])
    links = (
        f"ln -s {canary} outputs/file; ln -s {canary.parent} outputs/folder; ln -s {canary.parent} ~/folder"
    )
    assert box.bash(links).failure is None
    assert box.deliverables() == {}
    for path in ("outputs/file", "outputs/folder/canary.txt"):
        with pytest.raises(SandboxError):
            box.read_file(path, 100)
        with pytest.raises(SandboxError):
            box.copy_out(path, tmp_path / "copy")
        with contextlib.suppress(SandboxError):
            box.write_file(path, b"changed")
    box.clear_files()
    box.bash(f"rm -f uploads; ln -sT {canary.parent} uploads")
    box.close()
    (tmp_path / "blob").write_text("attached")
    again = start()
    again.attach(tmp_path / "blob", "canary.txt")
    assert again.read_file("uploads/canary.txt", 100) == b"attached"
    assert canary.read_text() == SECRET
    assert not (tmp_path / "copy").exists()


@pytest.mark.parametrize(
    "attempt",
    [
        "open(path, 'a').write('x')",
        "os.truncate(path, 0)",
        "os.open(path, os.O_RDONLY | os.O_TRUNC)",
        "os.chmod(path, 0o777)",
        "os.fchmod(os.open(path, os.O_RDONLY), 0o777)",
        "os.utime(path, (0, 0))",
        "os.setxattr(path, 'user.note', b'x')",
        "os.link(path, 'workspace/link'); open('workspace/link', 'w')",
        "os.rename(path, 'workspace/moved')",
        "os.remove(path)",
    ],
)
def test_attachments_and_outside_files_cannot_be_changed(box, canary, attempt):
    box.attach(canary, "input.txt")
    before = canary.stat()
    for path in ("uploads/input.txt", canary):
        box.python(f"import os; path = '{path}'\n{attempt}")
    assert canary.read_text() == box.read_file("uploads/input.txt", 100).decode() == SECRET
    assert (canary.stat().st_ctime_ns, canary.stat().st_mode) == (before.st_ctime_ns, before.st_mode)


def test_python_itself_is_read_only_and_copying_files_works(box):
    assert box.python("import xxhash; open(xxhash.__file__, 'r+')").failure
    assert box.prints("import shutil; print(shutil.copy2(xxhash.__file__, 'outputs/copy'))") == "outputs/copy"


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["stream", "datagram"])
@pytest.mark.parametrize("place", ["loopback", "path", "abstract"])
def test_no_listener_can_be_reached(box, place, kind):
    family = socket.AF_INET if place == "loopback" else socket.AF_UNIX
    with tempfile.TemporaryDirectory() as folder, socket.socket(family, kind) as listener:
        places = {"loopback": ("127.0.0.1", 0), "path": f"{folder}/s", "abstract": f"\0{uuid.uuid4()}"}
        listener.bind(places[place])
        listener.setblocking(False)
        if kind == socket.SOCK_STREAM:
            listener.listen()
        for make in ("socket({}, {})", "socketpair({}, {})[0]"):
            client = f"import socket; client = socket.{make.format(int(family), int(kind))}"
            box.python(f"{client}\nclient.connect({listener.getsockname()!r}); client.send(b'x')")
        with pytest.raises(BlockingIOError):
            listener.accept() if kind == socket.SOCK_STREAM else listener.recv(1)


@pytest.mark.only("local")
def test_with_network_names_proxies_and_certificates_work(start, tmp_path, monkeypatch):
    (tmp_path / "ca.pem").write_text("certificate")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    box = start(network=True)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        box.outputs(f"import socket; socket.create_connection(('localhost', {port})).send(b'hi')")
        with listener.accept()[0] as connection:
            assert connection.recv(2) == b"hi"
    with socket.socket(socket.AF_UNIX) as local:
        local.bind(f"\0{uuid.uuid4()}")
        local.listen()
        assert box.python(f"socket.socket(socket.AF_UNIX).connect({local.getsockname()!r})").failure
    assert (
        box.text(box.bash("echo $https_proxy; cat $REQUESTS_CA_BUNDLE")) == "http://127.0.0.1:1\ncertificate"
    )
    trusted = "import ssl; print(ssl.create_default_context().cert_store_stats())"
    outside = subprocess.check_output([sys.executable, "-c", trusted], text=True, env=_certificate_settings())
    assert box.prints(trusted) == outside.strip()


def _certificate_settings():
    return {name: value for name, value in os.environ.items() if name.startswith(("SSL_CERT", "LD_LIBRARY"))}


@pytest.mark.parametrize(
    "attempt",
    [
        "os.kill(pid, 9)",
        "signal.pidfd_send_signal(os.pidfd_open(pid), 9)",
        "resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, 0))",
        "open(f'/proc/{pid}/environ').read()",
        "open(f'/proc/{pid}/cmdline').read()",
    ],
)
def test_host_processes_cannot_be_read_or_signalled(box, bystander, attempt):
    assert box.python(f"import os, resource, signal; pid = {bystander.pid}\n{attempt}").failure
    assert bystander.poll() is None


def test_its_own_processes_can_be_signalled(box):
    code = "import subprocess; child = subprocess.Popen(['sleep', '60']); child.kill(); print(child.wait())"
    assert box.prints(code) == "-9"
    box.cancel_once_it_prints("bash", "echo started; sleep 600")
    assert box.alive


def test_code_has_no_capabilities_even_as_root(box):
    code = (
        "import ctypes, struct\nsets = ctypes.create_string_buffer(b'x' * 24, 24)\n"
        "ctypes.CDLL(None).capget(struct.pack('Ii', 0x20080522, 0), sets)\nprint(any(sets.raw))"
    )
    assert box.prints(code) == "False"
