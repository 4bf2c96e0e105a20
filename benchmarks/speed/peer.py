"""One measurement of deepagents on its defaults. Runs in an environment of its own, and prints seconds."""

import asyncio
import sys
import time

from deepagents import create_deep_agent
from deepagents.backends import LocalShellBackend
from langchain_openai import ChatOpenAI


def note(number: int) -> str:
    """Note a number."""
    return f"noted {number}"


job, prompt = sys.argv[1:]
options = {
    "plain": {},
    "shell": {"backend": LocalShellBackend(root_dir=".", inherit_env=True, virtual_mode=False)},
    "tool": {"tools": [note]},
    "async": {"tools": [note]},
}[job]
agent = create_deep_agent(ChatOpenAI(model="scripted"), **options)
request = {"messages": [{"role": "user", "content": prompt}]}
if job not in ("cold", "plain"):
    len(b"." * 1_000_000_000)  # touches fresh memory; see hand_over.py
started = time.perf_counter()
result = asyncio.run(agent.ainvoke(request)) if job == "async" else agent.invoke(request)
seconds = time.perf_counter() - started
assert result["messages"][-1].text == "Done.", result["messages"][-1]
assert not any("Traceback" in message.text for message in result["messages"])
print(seconds)
