"""Times fetching and extracting 20 real pages that each take a second, from 10 loopback hosts.

python benchmarks/fetching.py [FOLDER_OF_HTML]    (default: Debian's python3-doc)
"""

import asyncio
import random
import sys
import time
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.sites import Site

from deerflow_nb.config.web import WebConfig
from deerflow_nb.web.extract import extract
from deerflow_nb.web.fetch import fetch


async def read(url: str) -> int:
    fetched = await fetch(url, WebConfig(allow_hosts=("127.0.0.0/8",)), fresh=True)
    page = await asyncio.to_thread(extract, fetched.body, fetched.final_url, fetched.content_type)
    assert page.text
    return len(fetched.body)


async def main(folder: str = "/usr/share/doc/python3/html/library") -> None:
    names = sorted(path.name for path in Path(folder).glob("*.html"))
    with ExitStack() as stack:
        sites = [stack.enter_context(Site(folder, host=f"127.0.0.{n}", delay=1)) for n in range(1, 11)]
        for attempt in range(6):
            chosen = random.Random(attempt).sample(names, 20)
            started, cpu = time.perf_counter(), time.process_time()
            sizes = await asyncio.gather(
                *(read(sites[at % 10].url(f"/{name}")) for at, name in enumerate(chosen))
            )
            note = " (first use, with imports)" if attempt == 0 else ""
            wall, cpu = time.perf_counter() - started, time.process_time() - cpu
            print(f"{wall:.2f} s ({cpu:.2f} s of CPU, servers included) for {sum(sizes) / 1e6:.1f} MB{note}")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
