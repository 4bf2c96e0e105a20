"""`--reuse-code`: a recording's code on today's data, with no model and none of the old prose."""

from deerflow_nb import events as ev
from deerflow_nb.agent import acting, harvest
from deerflow_nb.agent.context import AgentContext, RunEnded
from deerflow_nb.agent.runner import Work
from deerflow_nb.errors import UsageError
from deerflow_nb.method.script import cause_of, script_of
from deerflow_nb.models.assembly import new_call_id
from deerflow_nb.state import RunState


def reuse_code(recording: RunState) -> Work:
    async def work(lead: AgentContext) -> str:
        run = lead.run
        lead.tools = run.team.tools
        run.emit(ev.Told(run.state.start.prompt))
        run.emit(ev.CodeReused(recording.id))
        for file in recording.attachments.values():
            if file.origin in (
                "skill",
                "made",
            ):  # a download is not today's data, so code that needs one fails
                run.emit(file)
        for cell in script_of([recording]):
            if cell.bound:
                name = cell.bound.name
                if name not in run.inputs.values:
                    raise UsageError(
                        f"The recorded code needs `{name}`. Define it, or run without --reuse-code."
                    )
                await lead.interpreter.bring_in([name], again=True)
                continue
            label = {"description": cell.step.label} if cell.step else {}
            argument = {"command": cell.code} if cell.kind == "bash" else {"code": cell.whole_code}
            call = ev.ToolCall(new_call_id(), cell.kind, argument | label)
            await acting.step(lead, call)
            end = run.state.steps[call.id].end
            if end and end.failure and (cell.step is None or cell.step.succeeded):
                cause = cause_of(end.failure)
                raise RunEnded(
                    "failed", f"The recorded code fails on today's data: {cause}\nRun without --reuse-code."
                )
        await harvest.collect_variables(lead, " ".join(f"`{name}`" for name in recording.variables))
        return ""

    return work
