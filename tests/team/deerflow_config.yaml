# In the form that DeerFlow's users keep.
config_version: 33
log_level: info
token_usage:
  enabled: true
models:
  - name: thinker
    display_name: Thinker (Thinking)
    use: deerflow.models.patched_deepseek:PatchedChatDeepSeek
    model: thinker-v4
    api_base: $GATEWAY_URL
    api_key: $GATEWAY_KEY
    timeout: 600.0
    max_retries: 2
    max_tokens: 8192
    reasoning_effort: high
    context_window: 262144
    supports_thinking: true
    supports_vision: false
    when_thinking_enabled:
      extra_body:
        thinking:
          type: enabled
    pricing:
      currency: USD
      input_per_million: 1.0
      output_per_million: 4.0
      input_cache_hit_per_million: 0.1
  - name: seer
    use: deerflow.models.vllm_provider:VllmChatModel
    model: Qwen/Qwen3-32B
    base_url: $GATEWAY_URL
    api_key: $GATEWAY_KEY
    request_timeout: "600"
    temperature: 0.7
    reasoning_effort: low
    supports_reasoning_effort: true
    supports_thinking: true
    supports_vision: true
    when_thinking_enabled:
      extra_body:
        chat_template_kwargs:
          enable_thinking: true
    pricing:
      currency: CNY
      input_per_million: 8.0
      output_per_million: 32.0
  - name: responder
    use: langchain_openai:ChatOpenAI
    model: gpt-5
    base_url: $RESPONSES_URL
    api_key: $GATEWAY_KEY
    use_responses_api: true
    output_version: responses/v1
  - name: elsewhere
    use: langchain_elsewhere:ChatElsewhere
    model: e-1
    thinking:
      budget_tokens: 2048
  - name: codex
    use: deerflow.models.openai_codex_provider:CodexChatModel
    model: gpt-5-codex
tool_groups:
  - name: web
tools:
  - name: web_search
    group: web
    use: deerflow.community.ddg_search.tools:web_search_tool
    api_key: $NEVER_SET
sandbox:
  use: deerflow.sandbox.local:LocalSandboxProvider
  allow_host_bash: false
  bash_command_timeout: 120
subagents:
  timeout_seconds: 900
  max_total_per_run: 6
  agents:
    general-purpose:
      max_turns: 40
    bash:
      timeout_seconds: 300
  custom_agents:
    analyst:
      description: Crunches numbers
      system_prompt: You crunch numbers.
      tools: [bash, read_file, ls, github_search]
      skills: [data-analysis]
      model: inherit
    reader:
      description: Only reads
      system_prompt: You only read.
      disallowed_tools: [task, bash, write_file, str_replace]
summarization:
  enabled: true
  model_name: seer
  trigger:
    - type: tokens
      value: 32000
memory:
  enabled: true
