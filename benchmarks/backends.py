"""What a sandbox costs on each back end. Prints a table.

    PYTHONPATH=tests python -m support.containers.run --engine --cluster -- python benchmarks/backends.py

On an engine or cluster of your own, name the back ends and `--image`.
"""

import argparse
import asyncio
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import msgspec

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.containers import CLUSTER_VARIABLE, ENGINE_VARIABLE, IMAGE

from deerflow_nb.config.sandbox import SandboxConfig
from deerflow_nb.sandbox.protocol import SandboxSpec
from deerflow_nb.sandbox.start import close_spares, start_sandbox

FIRST = "import pandas as pd\nprint(pd.Series([1, 2]).sum())"
PLOT = "pd.Series([1, 2]).plot();"
RESIDENT = """
import glob
sizes = (line.split() for path in glob.glob('/proc/[0-9]*/status') for line in open(path))
print(sum(int(words[1]) for words in sizes if words[0] == 'RssAnon:') / 1024)
"""


def settings_for(name, image, warm_pods=0):
    if name in ("bubblewrap", "landlock"):
        return {"mechanism": name}
    return {"backend": name, "image": image, "kubernetes": {"warm_pods": warm_pods}}


async def printed(box, code):
    done = await box.python(code)
    assert done.failure is None, done.failure
    return "".join(getattr(output, "text", "") for output in done.outputs).strip()


async def timed(work):
    began = time.perf_counter()
    result = await work
    return time.perf_counter() - began, result


async def first_result(settings, folder):
    box = await start_sandbox(SandboxSpec(msgspec.convert(settings, SandboxConfig), folder))
    assert await printed(box, FIRST) == "3"
    return box


async def one_sandbox(name, image, folder, gigabytes):
    import numpy as np
    import pandas as pd

    from deerflow_nb.data.packet import encode
    from deerflow_nb.store.blobs import digest_of

    figures, settings, colds = {}, settings_for(name, image), []
    for _ in range(4):  # the first also imports the back end's client, and is left out
        seconds, box = await timed(first_result(settings, folder))
        colds.append(seconds)
        await box.close()
    figures["First result, cold (s)"] = statistics.median(colds[1:])

    # Started ahead of need: by `%load_ext`, or in Kubernetes also by the pool.
    spec = SandboxSpec(msgspec.convert(settings_for(name, image, warm_pods=1), SandboxConfig), folder)
    box = await start_sandbox(spec)
    if name == "kubernetes":
        await box.close()
    await asyncio.sleep(3 * max(colds[1:]))
    if name == "kubernetes":
        figures["First result, warm (s)"], box = await timed(
            first_result(settings_for(name, image, 1), folder)
        )
    else:
        figures["First result, warm (s)"], _ = await timed(printed(box, FIRST))
    await close_spares()

    await printed(box, PLOT)
    trips = [(await timed(printed(box, "1")))[0] for _ in range(200)]
    figures["Round trip (ms)"] = 1000 * statistics.median(trips)
    if "backend" in settings:
        figures["Private memory after a chart (MB)"] = float(await printed(box, RESIDENT))

    rows, chance = int(gigabytes * 1e9 / 80), np.random.default_rng(0)
    packet = encode(pd.DataFrame({f"c{n}": chance.random(rows) for n in range(10)}), allow_pickle=False)
    with (source := folder / packet.digest).open("wb") as file:
        packet.write(file)
    del packet
    figures[f"{gigabytes:g} GB in (s)"], _ = await timed(box.bind("frame", source))
    figures[f"{gigabytes:g} GB in again, unchanged (s)"], _ = await timed(box.bind("frame", source))
    figures[f"{gigabytes:g} GB out (s)"], _ = await timed(box.fetch("frame", folder / "back"))
    assert digest_of(folder / "back") == source.name
    await box.close()
    return figures


def sub_agents(name, image, folder):
    """A whole run. Each sub-agent must be running code before the model lets any of them finish."""
    import threading

    from support.scripted import ScriptedModel, by_question, python, tasks

    from deerflow_nb import DeerFlowClient, background
    from deerflow_nb.method import workspace

    together, model = threading.Barrier(8), ScriptedModel()

    def done(body):
        together.wait(600)
        return "Done."

    mark = f"{FIRST}\nimport socket, uuid\nopen(f'workspace/{{socket.gethostname()}} {{uuid.uuid4()}}', 'w').close()"
    count = "import os\nnames = os.listdir('workspace')"
    scripts = {
        "Spread": [tasks(*["Mark it"] * 8), python(count), "See `names`."],
        "Mark it": [python(mark), done],
    }
    model.script(by_question(scripts | {"Hello": ["Hello."]}))
    os.environ.update(model.environment(), DEERFLOW_HOME=str(folder / "home"))
    settings = {"sandbox": settings_for(name, image, warm_pods=1), "memory": {"enabled": False}}
    (path := folder / "settings.yaml").write_text(json.dumps(settings))
    client = DeerFlowClient(path, folder=folder)
    client.run("Hello", thread_id="t")  # loads the agent
    began = time.perf_counter()
    names = client.run("Spread", thread_id="t").variables["names"]
    seconds = time.perf_counter() - began
    background.wait_for(workspace.close_idle())
    model.close()
    assert len(names) == 8 and (
        name not in ("docker", "kubernetes") or len({n.split()[0] for n in names}) == 8
    )
    return {"A run with eight sub-agents, each in its own sandbox (s)": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["bubblewrap", "landlock", "docker", "kubernetes"])
    parser.add_argument("--image", default=IMAGE)
    parser.add_argument("--gigabytes", type=float, default=1)
    options = parser.parse_args()
    for name, variable in (("docker", ENGINE_VARIABLE), ("kubernetes", CLUSTER_VARIABLE)):
        if name in options.names and options.image == IMAGE and variable not in os.environ:
            parser.error(f"{name} needs --image, or the throwaway one that `support.containers.run` starts")
    if ENGINE_VARIABLE in os.environ:
        os.environ["DOCKER_HOST"] = os.environ[ENGINE_VARIABLE]
    if CLUSTER_VARIABLE in os.environ:
        os.environ["KUBECONFIG"] = f"{os.environ[CLUSTER_VARIABLE]}/user"
    table = {}
    for name in options.names:
        with tempfile.TemporaryDirectory() as folder:
            figures = asyncio.run(one_sandbox(name, options.image, Path(folder), options.gigabytes))
            table[name] = figures | sub_agents(name, options.image, Path(folder))
        table[name]["Load average"] = os.getloadavg()[0]
        print(name, table[name], file=sys.stderr, flush=True)
    print(f"| | {' | '.join(table)} |\n|---|{'---|' * len(table)}")
    for row in max(table.values(), key=len):
        print(
            f"| {row} | {' | '.join(f'{each[row]:.3g}' if row in each else '' for each in table.values())} |"
        )


if __name__ == "__main__":
    main()
