import asyncio
import time

import openai
import psutil

from deerflow_nb.models.local import process

COUNT = "Count from 1 to 10, with commas."
ENDLESS = "Continue this list up to 5000: " + ", ".join(map(str, range(1, 12)))


def start(model, progress=None):
    report = [] if progress is None else progress
    return asyncio.run(process.endpoint(model, lambda label, fraction: report.append((label, fraction))))


def ask(endpoint, prompt, api_key=None, **options):
    client = openai.OpenAI(base_url=endpoint.base_url, api_key=api_key or endpoint.api_key, max_retries=0)
    messages = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
    return client.chat.completions.create(model=endpoint.model, messages=messages, **options)


def answers(endpoint):
    return ask(endpoint, COUNT, max_tokens=4).choices[0].message.content.startswith("1, 2")


def workers(endpoint):
    return [child for child in psutil.Process(endpoint.pid).children() if not has_ended(child)]


def has_ended(member):
    try:
        return member.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()
