"""The `channels` section of the settings."""

from typing import Annotated, Literal

from msgspec import Meta

from deerflow_nb.config.section import Count, Positive, Section

# Tokens go to this address, so plain HTTP is only for a server on this machine.
Address = Annotated[
    str, Meta(pattern=r"^(https://[\w.-]+|http://(127\.0\.0\.1|localhost))(:\d+)?(/[\w./-]*)?$")
]
Shared = Literal["mcp", "tools", "skills", "media", "hosts", "packages"]


class ChannelConfig(Section, frozen=True, kw_only=True):
    enabled: bool = True
    allowed_users: tuple[str | int, ...] = ()  # empty admits nobody

    def admits(self, user: str) -> bool:
        return self.enabled and user in map(str, self.allowed_users)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(allowed_users={self.allowed_users!r})"  # never a token


class SlackConfig(ChannelConfig, frozen=True, kw_only=True):
    bot_token: str
    app_token: str
    base_url: Address = "https://slack.com/api"


class TelegramConfig(ChannelConfig, frozen=True, kw_only=True):
    bot_token: str
    base_url: Address = "https://api.telegram.org"


class FeishuConfig(ChannelConfig, frozen=True, kw_only=True):
    app_id: str
    app_secret: str
    domain: Address = "https://open.feishu.cn"


class ChannelsConfig(Section, frozen=True):
    slack: SlackConfig | None = None
    telegram: TelegramConfig | None = None
    feishu: FeishuConfig | None = None
    model: str | None = None
    budget: str = "300000tokens+15min"  # of each run
    runs_at_once: Count = 2  # this and the next two are for each person
    runs_per_hour: Count = 30
    messages_per_minute: Count = 30
    answer_seconds: Positive = 300  # how long a question waits
    max_file_mb: Positive = 20
    share: tuple[Shared, ...] = ()  # what of the owner's a listed person may use
    project: str | None = None  # whose instructions and shelf they get

    @property
    def enabled(self) -> dict[str, ChannelConfig]:
        every = {"slack": self.slack, "telegram": self.telegram, "feishu": self.feishu}
        return {name: channel for name, channel in every.items() if channel and channel.enabled}
