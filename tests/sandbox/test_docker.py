"""What is particular to Docker, on a real engine."""

import asyncio
import io
import os
import shutil
import ssl
import subprocess
import sys

import pytest
from data.awkward import written
from support.containers import IMAGE

from deerflow_nb.errors import SandboxError
from deerflow_nb.sandbox.containers import image

pytestmark = pytest.mark.only("docker")


def derived(engine, tag, *lines):
    text = "\n".join([f"FROM {IMAGE}", *lines])
    assert not [
        n
        for n in engine.api.build(fileobj=io.BytesIO(text.encode()), tag=tag, rm=True, decode=True)
        if "error" in n
    ]
    return tag


def test_the_engine_holds_it_to_what_was_asked(start, engine, left_running):
    start(memory_mb=500, cpus=0.5)
    about = engine.api.inspect_container(*left_running())
    host = about["HostConfig"]
    assert (host["NetworkMode"], host["ReadonlyRootfs"], host["CapDrop"]) == ("none", True, ["ALL"])
    assert (host["Memory"], host["NanoCpus"], host["PidsLimit"] > 0) == (500 << 20, 5 * 10**8, True)
    assert {mount["Type"] for mount in about["Mounts"]} == {"volume"}


def test_a_container_that_is_not_as_asked_is_refused(start, engine, left_running, monkeypatch):
    usual = type(engine.api).create_host_config
    for change, words in (
        ({"read_only": False}, "change the image"),
        ({"network_mode": "bridge"}, "has a network"),
    ):
        monkeypatch.setattr(
            type(engine.api),
            "create_host_config",
            lambda api, change=change, **given: usual(api, **given | change),
        )
        with pytest.raises(SandboxError, match=words):
            start()
    assert left_running() == []


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("RUN rm -r /opt/packages/xxhash /bin/bash", "lacks xxhash, bash"),
        ("ENV PATH=/bin", "no `python3`"),
        ("RUN chmod 755 /var/tmp", "/var/tmp open to all"),
    ],
)
def test_an_unfit_image_is_explained(start, engine, left_running, line, words):
    with pytest.raises(SandboxError, match=words):
        start(image=derived(engine, "localhost/unfit:test", line))
    assert left_running() == []


def test_the_default_image_is_built_on_request(start, engine, package_index, project, monkeypatch):
    with pytest.raises(SandboxError, match="sandbox build"):
        start(image=None)
    # With no registry, the test image is the base. It has the notebook's versions already.
    settings = [f"ENV {name}={value}" for name, value in package_index.items()]
    base = derived(engine, "localhost/base:test", *settings)
    program = (
        "import sys; from deerflow_nb.sandbox.containers import image; image.USUAL = ()\n"
        "from deerflow_nb.cli.main import main; sys.exit(main())"
    )

    def build(package):
        words = ["sandbox", "build", "--base", base, "--with", package]
        return subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)

    failed = build("absent-example")
    assert failed.returncode and "No matching distribution" in failed.stdout and "not built" in failed.stderr
    built = build("tiny-example")
    assert "Step 2/" in built.stdout and built.stdout.endswith(f"Built {image.default_image()}.\n"), built
    box = start(image=None)
    assert box.prints("import tiny_example; print(tiny_example.VALUE)") == "42"
    assert box.bash("ls $MPLCONFIGDIR/font*.json").failure is None
    box.close()
    engine.api.remove_image(image.default_image())


def test_a_remote_engine_over_tls(start, sandbox_loop, tmp_path, monkeypatch):
    """The test engine has no route out, so a relay on loopback is its TLS port."""
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    )
    subject = "-subj /CN=engine -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), *subject.split()], cwd=tmp_path, check=True, capture_output=True)
    shutil.copy(tmp_path / "cert.pem", tmp_path / "ca.pem")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.pem")
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    tls.verify_mode = ssl.CERT_REQUIRED
    path = os.environ["DOCKER_HOST"].removeprefix("unix://")

    async def copy(reader, writer):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
        writer.close()

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_unix_connection(path)
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer), return_exceptions=True)

    serving = asyncio.start_server(relay, "127.0.0.1", 0, ssl=tls)
    server = asyncio.run_coroutine_threadsafe(serving, sandbox_loop).result()
    monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}")
    monkeypatch.setenv("DOCKER_TLS_VERIFY", "1")
    monkeypatch.setenv("DOCKER_CERT_PATH", str(tmp_path))
    box = start()
    box.bind("noise", packet := written(os.urandom(20_000_000), tmp_path))
    box.fetch("noise", tmp_path / "back")
    assert (tmp_path / "back").read_bytes() == packet.read_bytes()
    box.close()
    sandbox_loop.call_soon_threadsafe(server.close)
