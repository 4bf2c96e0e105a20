"""Running Python and shell commands in the sandbox."""

from deerflow_nb.agent.context import prompt
from deerflow_nb.agent.tools import packages
from deerflow_nb.agent.tools.base import Job, Outcome, Refused
from deerflow_nb.evidence.retyped import overwritten_input
from deerflow_nb.outputs import Output, Printed
from deerflow_nb.sandbox.protocol import Execution


async def python(job: Job, code: str, description: str = "") -> Outcome | str:
    """Run code in a stateful IPython session, without network. description: a short label."""
    if wanted := packages.requested_in(code):
        return await packages.install(job, *wanted)
    interpreter = job.agent.interpreter
    real = [name for name in job.agent.run.inputs.values if name in code and not interpreter.made(name)]
    # Asked to make again what an earlier turn made, the model may well type it in again.
    remade = {name for state in job.agent.run.history for name in state.variables} & set(
        job.agent.run.options.outputs
    )
    real = [name for name in real if name not in remade]
    if real and (name := overwritten_input(code, real)):
        raise Refused(
            f"Not run: this would replace the user's `{name}` with typed-in data. "
            f"`{name}` is already loaded, in full. Use it as it is."
        )
    done = await interpreter.python(code, job.stream)
    only_figures = done.outputs and all(
        not isinstance(out, Printed) and out.is_figure for out in done.outputs
    )
    blind = job.agent.models and not job.agent.models[0].dialect.vision
    return _outcome(done, prompt("unseen_figure") if only_figures and blind and not done.failure else "")


async def bash(job: Job, command: str) -> Outcome | str:
    """Run a shell command. `pip install` or `npm install`, alone, asks the user."""
    if wanted := packages.requested_in(command):
        return await packages.install(job, *wanted)
    return _outcome(await job.agent.interpreter.bash(command, job.stream))


def as_text(output: Output) -> str:
    if isinstance(output, Printed):
        return output.text
    if output.is_figure:
        return "[figure shown to the user]\n"
    return f"{output.data.get('text/markdown') or output.data.get('text/plain', '')}\n"


def _outcome(done: Execution, advice: str = "") -> Outcome:
    text = "".join([*map(as_text, done.outputs), advice]).rstrip()
    if done.failure:
        text = f"{text}\n{done.failure.message}".lstrip()
    return Outcome(text or "(no output)", done.outputs, done.failure, ran_code=True)
