"""Tools from MCP servers. `hub.shared_hub()` is the way in; the SDK loads only when a server starts."""
