"""Where OpenAI-compatible providers differ."""

import re

# Fields of a reply, and of a tool call, that their model wants back with the history.
ECHOED_REPLY_FIELDS = ("reasoning_content", "reasoning", "reasoning_details", "extra_content")
ECHOED_CALL_FIELDS = ("extra_content", "thought_signature", "thoughtSignature")

# Some endpoints demand those fields even of another model's replies, and accept these in their place.
STAND_IN_REPLY_FIELDS = {"reasoning_content": " "}
STAND_IN_CALL_FIELDS = {
    "extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}
}

# What some endpoints insist on, and how they name it. The last two are rules of Mistral's models.
DEMANDED_PARTS = {
    "reasoning_content": r"reasoning.content",
    "extra_content": r"thought.?signature",
    "reply_after_results": r"role\W+user\W+after role\W+tool",
    "short_ids": r"with a length of 9",
}
DEMAND = re.compile(r"missing|must (be passed back|include|be a-z)|after role", re.IGNORECASE)

# Parts of a request that we can do without, and how an endpoint names them when it refuses one.
OPTIONAL_PARTS = {
    "stream_options": r"stream_options|include_usage",
    "reasoning_content": r"reasoning_content",
    "reasoning_details": r"reasoning_details",
    "reasoning": r"\breasoning\b",
    "extra_content": r"extra_content",
    "images": r"image",
}
REFUSAL = re.compile(
    r"unsupported|not support|only supported|unknown|unrecognized|unexpected|not (permitted|allowed)|forbidden",
    re.IGNORECASE,
)

OVERFLOW = re.compile(
    r"context[ _](length|window|size)|maximum context|prompt is too long|too many tokens|reduce the length"
    r"|input (is )?too long|exceeds the maximum number of tokens|exceeded model token limit|range of input length",
    re.IGNORECASE,
)
STATED_WINDOW = re.compile(r"(?:maximum context length is|context size \(|n_ctx\W+|tokens > )\s*(\d{3,})")
OUT_OF_CREDIT = re.compile(r"insufficient[_ ](quota|balance|credits?|funds)", re.IGNORECASE)
TOO_MANY_AT_ONCE = "openrouter_in_flight_budget"  # an HTTP 402 that passes when other requests end
BAD_GENERATION = ("tool_use_failed", "output_parse_failed")  # Groq's HTTP 400 for the model's own slip

# Where a reply says why it ended, and the reasons that do not mean that it is whole.
ENDING_KEYS = ("finish_reason", "stop_reason", "done_reason", "status")
CUT_BY_LENGTH = {"length", "model_length", "max_tokens", "MAX_TOKENS", "incomplete"}
FILTERED = {"content_filter", "refusal", "SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "SPII"}
BROKEN_OFF = {
    *("error", "abort", "aborted", "insufficient_system_resource"),  # Mistral, vLLM and DeepSeek
    *("function_call_filter", "MALFORMED_FUNCTION_CALL"),  # Gemini
}

# Models that read images, for when neither the settings nor LangChain's profiles say.
SEES_IMAGES = re.compile(
    r"gpt-4o|gpt-4\.1|gpt-[5-9]|claude|gemini|gemma-?[3-9]|llama-?4|pixtral|llava|vision|[-.]vl\b",
    re.IGNORECASE,
)

# A path that switches thinking on, and the value there that switches it off.
THINKING_OFF = (
    (("extra_body", "thinking"), {"type": "disabled"}),
    (("extra_body", "chat_template_kwargs", "enable_thinking"), False),
    (("extra_body", "chat_template_kwargs", "thinking"), False),
    (("extra_body", "enable_thinking"), False),
    (("thinking",), {"type": "disabled"}),
)
