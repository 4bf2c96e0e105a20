"""The user's own folders."""

import os
from pathlib import Path

import platformdirs

APP = "deerflow-nb"


def data_home() -> Path:
    return Path(os.environ.get("DEERFLOW_HOME") or platformdirs.user_data_path(APP)).expanduser().resolve()


def config_home() -> Path:
    return platformdirs.user_config_path(APP)
