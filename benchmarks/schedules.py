"""Two `deerflow-nb serve` on one store, and many jobs due at once, each a real firing against a scripted model."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.scripted import ScriptedModel, everything

from deerflow_nb import DeerFlowClient


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=100)
    jobs, model = parser.parse_args().jobs, ScriptedModel()
    model.script(lambda body: "Done.")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (settings := folder / "settings.yaml").write_text("{}")
        os.environ |= model.environment() | {
            "DEERFLOW_HOME": f"{folder}/home",
            "DEERFLOW_CONFIG": str(settings),
        }
        (project := folder / "project").mkdir()
        client = DeerFlowClient(folder=project)
        for number in range(jobs):
            client.create_schedule(f"Job number {number}.", cron="0 0 29 2 *")
        logs = [folder / f"{number}.log" for number in range(2)]
        command = [Path(sys.executable).with_name("deerflow-nb"), "serve"]
        servers = [subprocess.Popen(command, cwd=project, stderr=log.open("w")) for log in logs]
        try:
            while not all("Serving" in log.read_text() for log in logs):
                assert all(server.poll() is None for server in servers), [log.read_text() for log in logs]
                time.sleep(0.2)
            client.store.database.execute("UPDATE schedules SET next_at = ?", (began := time.time(),))
            while not all(
                item["last"] and item["last"]["ended"] for item in client.list_schedules()["schedules"]
            ):
                time.sleep(1)
            seconds = time.time() - began
        finally:
            for server in servers:
                server.terminate()
                server.wait()
        histories = (client.schedule_history(item["id"]) for item in client.list_schedules()["schedules"])
        statuses = Counter(firing["status"] for history in histories for firing in history["firings"])
        asked = Counter(re.findall(r"Job number (\d+)", everything(body))[-1] for body in model.requests)
        print(f"{jobs} jobs in {seconds:.0f} s: {dict(statuses)}")
        print("Started by each scheduler:", [log.read_text().count("` started.") for log in logs])
        print(f"Jobs that reached the model exactly once: {list(asked.values()).count(1)}")
        return asked != Counter(map(str, range(jobs))) or statuses != {"completed": jobs}


if __name__ == "__main__":
    sys.exit(main())
