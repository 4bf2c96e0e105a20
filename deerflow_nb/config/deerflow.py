"""Reading a DeerFlow `config.yaml` as our own settings."""

from typing import Any

from deerflow_nb.config.settings import OPENAI_COMPATIBLE

# DeerFlow patches a class per provider to keep reasoning fields; here one class does that for all.
_OPENAI_STYLE = {
    "langchain_deepseek:ChatDeepSeek": "https://api.deepseek.com/v1",
    "deerflow.models.patched_deepseek:PatchedChatDeepSeek": "https://api.deepseek.com/v1",
    "deerflow.models.patched_openai:PatchedChatOpenAI": None,
    "deerflow.models.patched_minimax:PatchedChatMiniMax": None,
    "deerflow.models.patched_mimo:PatchedChatMiMo": None,
    "deerflow.models.patched_stepfun:PatchedChatStepFun": None,
    "deerflow.models.vllm_provider:VllmChatModel": None,
    "deerflow.models.mindie_provider:MindIEChatModel": None,
}
_ONLY_IN_DEERFLOW = {"config_version", "tool_groups", "summarization", "log_level", "loop_detection"}
_SUBAGENT_KEYS = {"description", "system_prompt", "tools", "model", "max_turns", "timeout_seconds"}


def recognises(raw: dict[str, Any]) -> bool:
    sandbox = raw.get("sandbox")
    return bool(_ONLY_IN_DEERFLOW & raw.keys()) or (isinstance(sandbox, dict) and "use" in sandbox)


def translate(raw: dict[str, Any]) -> tuple[dict[str, Any], tuple[str, ...]]:
    """Our settings, and the names of those that have no effect here."""
    rest = {key: value for key, value in raw.items() if key != "config_version"}
    unused: list[str] = []

    def section(name: str) -> dict[str, Any]:
        if isinstance(value := rest.get(name), dict):
            rest[name] = dict(value)
            return rest[name]  # type: ignore[no-any-return]
        return {}

    settings: dict[str, Any] = {}
    if (models := rest.pop("models", None)) is not None:
        settings["models"] = models
        if isinstance(models, list):
            settings["models"] = [model for entry in models if (model := _model(entry, unused))]
    if name := section("summarization").pop("model_name", None):
        settings["roles"] = {"summary": name}
    if seconds := section("sandbox").pop("bash_command_timeout", None):
        settings["sandbox"] = {"timeout_seconds": seconds}
    if subagents := _subagents(section("subagents"), unused):
        settings["subagents"] = subagents
    for name, value in rest.items():
        partly_used = isinstance(value, dict) and value != raw[name]
        unused += [f"{name}.{key}" for key in value] if partly_used else [name]
    return settings, tuple(unused)


def _model(entry: Any, unused: list[str]) -> Any:
    if not isinstance(entry, dict):
        return entry
    model: dict[str, Any] = {"supports_vision": False, "supports_reasoning_effort": False} | entry
    use = str(model.get("use"))
    if use in _OPENAI_STYLE:
        model["use"] = OPENAI_COMPATIBLE
        if not model.get("base_url") and not model.get("api_base"):
            model["base_url"] = _OPENAI_STYLE[use]
    elif use.startswith("deerflow."):
        unused.append(f"models.{model.get('name')} (needs DeerFlow's own class)")
        return None
    if thinking := model.pop("thinking", None):
        enabled = model.get("when_thinking_enabled") or {}
        model["when_thinking_enabled"] = enabled | {"thinking": enabled.get("thinking", {}) | thinking}
    if model.pop("pricing", None):
        unused.append(f"models.{model.get('name')}.pricing")
    return model


def _subagents(section: dict[str, Any], unused: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if seconds := section.pop("timeout_seconds", None):
        found["timeout_seconds"] = seconds
    for group in ("custom_agents", "agents"):
        for name, agent in (section.pop(group, None) or {}).items():
            if group == "agents" and name == "bash":
                unused.append("subagents.agents.bash")
                continue
            kept = {
                key: value for key, value in agent.items() if key in _SUBAGENT_KEYS and value != "inherit"
            }
            found.setdefault("agents", {}).setdefault(name, {}).update(kept)
            unused += [f"subagents.{group}.{name}.{key}" for key in agent if key not in _SUBAGENT_KEYS]
    return found
