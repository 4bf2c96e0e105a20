"""Images and videos from an OpenAI-compatible endpoint. It is called from the host, so no key enters the sandbox."""
