"""Real sandboxes, driven as in the product: from one event loop on a thread of its own."""

import asyncio
import inspect
import io
import os
import threading
import time
import zipfile

import msgspec
import psutil
import pytest
from support.containers import CLUSTER_VARIABLE, ENGINE_VARIABLE, IMAGE
from support.waiting import until

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.outputs import Displayed, Printed
from deerflow_nb.sandbox.containers.engine import open_engine
from deerflow_nb.sandbox.containers.records import Records
from deerflow_nb.sandbox.protocol import CONTAINER_BACK_ENDS, SandboxSpec
from deerflow_nb.sandbox.start import close_spares, start_sandbox

# Every back end that must pass the contract, with the settings that select it.
BACK_ENDS = {"bubblewrap": {"mechanism": "bubblewrap"}, "landlock": {"mechanism": "landlock"}} | {
    name: {"backend": name, "image": IMAGE, "kubernetes": {"warm_pods": 0}} for name in CONTAINER_BACK_ENDS
}
KINDS = {"local": ("bubblewrap", "landlock"), "containers": CONTAINER_BACK_ENDS}
NEEDS = {"docker": ENGINE_VARIABLE, "kubernetes": CLUSTER_VARIABLE}


def pytest_configure(config):
    config.addinivalue_line("markers", "only(*names): the back ends, or kinds of them, that a test is about")


def pytest_collection_modifyitems(config, items):
    """Tests on an engine or a cluster run only under `support.containers.run`, which starts one."""
    kept, absent = [], []
    for item in items:
        back_end = getattr(item, "callspec", None) and item.callspec.params.get("back_end")
        mark = item.get_closest_marker("only")
        if not mark or any(back_end.startswith(KINDS.get(name, name)) for name in mark.args):
            (absent if back_end in NEEDS and NEEDS[back_end] not in os.environ else kept).append(item)
    config.hook.pytest_deselected(items=absent)
    items[:] = kept


@pytest.fixture(scope="module", autouse=True)
def own_engine_and_cluster(tmp_path_factory):
    """Never the machine's own."""
    nowhere = tmp_path_factory.mktemp("nowhere")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", os.environ.get(ENGINE_VARIABLE, f"unix://{nowhere}/docker.sock"))
        patch.setenv("DOCKER_CONFIG", str(nowhere))
        patch.setenv("KUBECONFIG", f"{os.environ.get(CLUSTER_VARIABLE, nowhere)}/user")
        for name in ("DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "KUBERNETES_SERVICE_HOST"):
            patch.delenv(name, raising=False)
        yield


class Driver:
    """A sandbox whose methods block."""

    def __init__(self, loop, spec):
        self.loop = loop
        self.spec = spec
        self.sandbox = self.wait(start_sandbox(spec))

    def wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    def __getattr__(self, name):
        member = getattr(self.sandbox, name)
        if inspect.iscoroutinefunction(member):
            return lambda *arguments, **options: self.wait(member(*arguments, **options))
        return member

    @staticmethod
    def text(execution):
        return "".join(output.text for output in execution.outputs if isinstance(output, Printed))

    def outputs(self, code):
        execution = self.python(code)
        assert execution.failure is None, execution.failure
        return execution.outputs

    def prints(self, code):
        return "".join(output.text for output in self.outputs(code) if isinstance(output, Printed)).strip()

    def displays(self, code):
        return [output for output in self.outputs(code) if isinstance(output, Displayed)]

    def cancel_once_it_prints(self, verb, code):
        async def cancel():
            printed = asyncio.Event()
            task = asyncio.create_task(getattr(self.sandbox, verb)(code, lambda _: printed.set()))
            await printed.wait()
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task

        self.wait(cancel())


@pytest.fixture(scope="session")
def sandbox_loop():
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    yield loop
    loop.call_soon_threadsafe(loop.stop)


@pytest.fixture(scope="module", params=BACK_ENDS)
def back_end(request):
    return request.param


@pytest.fixture(scope="module")
def back_end_settings(back_end):
    return BACK_ENDS[back_end]


@pytest.fixture(scope="module")
def box(sandbox_loop, back_end_settings, tmp_path_factory):
    """Shared by a module's tests, so they must leave it alive."""
    spec = SandboxSpec(msgspec.convert(back_end_settings, SandboxConfig), tmp_path_factory.mktemp("thread"))
    driver = Driver(sandbox_loop, spec)
    yield driver
    driver.close()


@pytest.fixture
def start_with(sandbox_loop, tmp_path):
    """Starts sandboxes that share one folder, with exactly the settings given."""
    started = []

    def start(network=False, private=(), **settings):
        config = msgspec.convert(settings, SandboxConfig)
        spec = SandboxSpec(config, tmp_path / "thread", network, tuple(private), tmp_path / "home")
        started.append(Driver(sandbox_loop, spec))
        return started[-1]

    yield start
    for driver in started:
        driver.close()
    asyncio.run_coroutine_threadsafe(close_spares(), sandbox_loop).result()


@pytest.fixture
def start(start_with, back_end_settings):
    return lambda **options: start_with(**back_end_settings | options)


@pytest.fixture
def engine(back_end):
    return open_engine(back_end, SandboxConfig())


@pytest.fixture
def left_running(back_end, request, tmp_path, processes_in):
    """This test's processes, containers or pods."""
    if back_end not in CONTAINER_BACK_ENDS:
        return lambda: processes_in(tmp_path)
    engine = request.getfixturevalue("engine")
    return lambda: engine.owned_by(Records(tmp_path / "home").owner())


@pytest.fixture
def processes_in():
    """The live processes whose HOME is under a folder: every process of its sandboxes."""

    def find(folder):
        listed = psutil.process_iter(["environ"])
        return [p for p in listed if (p.info["environ"] or {}).get("HOME", "").startswith(str(folder))]

    return find


@pytest.fixture
def eventually():
    def wait_for(condition):
        deadline = time.monotonic() + 30
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.02)
        return condition()

    return wait_for


@pytest.fixture
def package_index(engine):
    """pip's settings for an index with one wheel, served by a container on the test engine's own bridge."""
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        archive.writestr("tiny_example.py", "VALUE = 42")
        about = "tiny_example-1.0.dist-info"
        archive.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: tiny-example\nVersion: 1.0\n")
        archive.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{about}/RECORD", "")
    serve = (
        "import http.server as h, os; os.chdir('/tmp'); os.mkdir('tiny-example')\n"
        f"open('tiny-example/tiny_example-1.0-py3-none-any.whl', 'wb').write({wheel.getvalue()!r})\n"
        "import socketserver; server = socketserver.TCPServer(('', 80), h.SimpleHTTPRequestHandler)\n"
        "print('up', flush=True); server.serve_forever()"
    )
    server = engine.api.create_container(IMAGE, ["python3", "-c", serve])
    engine.api.start(server)
    until(lambda: engine.api.logs(server))
    address = engine.api.inspect_container(server)["NetworkSettings"]["Networks"]["bridge"]["IPAddress"]
    yield {"PIP_INDEX_URL": f"http://{address}/", "PIP_TRUSTED_HOST": address}
    engine.api.remove_container(server, force=True)
