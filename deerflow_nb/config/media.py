"""The `media` section: endpoints that make images and videos."""

from deerflow_nb.config.section import Positive, Section


class MediaEndpoint(Section, frozen=True):
    model: str
    base_url: str | None = None  # None: OPENAI_BASE_URL, else OpenAI
    api_key: str | None = None  # None: OPENAI_API_KEY, if this is the endpoint that it was set for
    timeout_seconds: Positive = 900

    def __repr__(self) -> str:
        return f"MediaEndpoint(model={self.model!r})"  # never the key


class MediaConfig(Section, frozen=True):
    image: MediaEndpoint | None = None
    video: MediaEndpoint | None = None

    @property
    def kinds(self) -> tuple[str, ...]:
        """Those that are set up, as a skill's `needs` names them."""
        return tuple(kind for kind in ("image", "video") if getattr(self, kind))
