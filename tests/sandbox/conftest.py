"""Real sandboxes, driven as in the product: from one event loop on a thread of its own."""

import asyncio
import inspect
import threading
import time

import psutil
import pytest

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.outputs import Displayed, Printed
from deerflow_nb.sandbox.protocol import SandboxSpec
from deerflow_nb.sandbox.start import start_sandbox

# Every back end that must pass the contract, with the settings that select it.
BACK_ENDS = {"bubblewrap": {"mechanism": "bubblewrap"}, "landlock": {"mechanism": "landlock"}}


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
    spec = SandboxSpec(SandboxConfig(**back_end_settings), tmp_path_factory.mktemp("thread"))
    driver = Driver(sandbox_loop, spec)
    yield driver
    driver.close()


@pytest.fixture
def start_with(sandbox_loop, tmp_path):
    """Starts sandboxes that share one folder, with exactly the settings given."""
    started = []

    def start(network=False, private=(), **settings):
        spec = SandboxSpec(SandboxConfig(**settings), tmp_path / "thread", network, tuple(private))
        started.append(Driver(sandbox_loop, spec))
        return started[-1]

    yield start
    for driver in started:
        driver.close()


@pytest.fixture
def start(start_with, back_end_settings):
    return lambda **options: start_with(**back_end_settings, **options)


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
