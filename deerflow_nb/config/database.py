"""The `database` and `storage` sections of the settings."""

from typing import Annotated

from msgspec import Meta

from deerflow_nb.config.section import Section


class DatabaseConfig(Section, frozen=True):
    pass


class StorageConfig(Section, frozen=True):
    inputs_mb: Annotated[int, Meta(ge=0)] = 4096
