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
_SHARED_TOOLS = ["bash", "read_file", "write_file", "str_replace", "web_search", "web_fetch"]
_PRICES = {
    "input_per_million": "input",
    "output_per_million": "output",
    "input_cache_hit_per_million": "cached_input",
}


def recognises(raw: dict[str, Any]) -> bool:
    listed = [entry for key in ("models", "tools") if isinstance(raw.get(key), list) for entry in raw[key]]
    uses = [str(entry.get("use")) for entry in (raw.get("sandbox"), *listed) if isinstance(entry, dict)]
    has_provider = isinstance(raw.get("sandbox"), dict) and "use" in raw["sandbox"]
    return (
        bool(_ONLY_IN_DEERFLOW & raw.keys())
        or has_provider
        or any(use.startswith("deerflow.") for use in uses)
    )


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
    if (enabled := section("memory").pop("enabled", None)) is not None:
        settings["memory"] = {"enabled": enabled}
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
    enabled = model.get("when_thinking_enabled") or {}
    if isinstance(model.get("thinking"), dict) and isinstance(enabled, dict):
        before = enabled["thinking"] if isinstance(enabled.get("thinking"), dict) else {}
        model["when_thinking_enabled"] = enabled | {"thinking": before | model.pop("thinking")}
    if given := model.get("pricing"):
        model["pricing"] = _pricing(given)
        unused += [f"models.{model.get('name')}.pricing (not in USD)"] * (not model["pricing"])
    if model.get("stream_chunk_timeout") == 0:  # no limit there, but a run must never hang
        del model["stream_chunk_timeout"]
        unused.append(f"models.{model.get('name')}.stream_chunk_timeout")
    return model


def _pricing(given: Any) -> dict[str, Any] | None:
    """None for another currency: costs and budgets are in dollars."""
    if not isinstance(given, dict) or str(given.get("currency", "")).upper() != "USD":
        return None
    return {ours: given[theirs] for theirs, ours in _PRICES.items() if theirs in given}


def _subagents(section: dict[str, Any], unused: list[str]) -> dict[str, Any]:
    agents: dict[str, Any] = {}
    for group in ("custom_agents", "agents"):
        for name, agent in (section.pop(group) if isinstance(section.get(group), dict) else {}).items():
            place = f"subagents.{group}.{name}"
            if isinstance(agent, dict) and (group == "custom_agents" or name in (*agents, "general-purpose")):
                agents[name] = agents.get(name, {}) | _subagent(agent, place, unused)
            else:
                unused.append(place)
    found = {"timeout_seconds": section.pop("timeout_seconds", None), "agents": agents}
    return {key: value for key, value in found.items() if value}


def _subagent(agent: dict[str, Any], place: str, unused: list[str]) -> dict[str, Any]:
    kept = {
        key: value for key, value in agent.items() if key in _SUBAGENT_KEYS and value not in ("inherit", None)
    }
    unused += [f"{place}.{key}" for key in agent if key not in (*_SUBAGENT_KEYS, "disallowed_tools")]
    listed, denied = kept.get("tools", _SHARED_TOOLS), agent.get("disallowed_tools") or []
    if isinstance(listed, list) and isinstance(denied, list):
        unused += [f"{place}.tools.{name}" for name in listed if name not in _SHARED_TOOLS]
        allowed = [name for name in listed if name in _SHARED_TOOLS and name not in denied]
        if "tools" in kept or allowed != listed:
            kept["tools"] = allowed + ["python"] * ("bash" in allowed)  # there, Python is run with bash
    elif denied:
        unused.append(f"{place}.disallowed_tools")
    return kept
