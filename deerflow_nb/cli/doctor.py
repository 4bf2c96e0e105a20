"""`doctor`: try each thing that a run needs, and say how to mend what fails."""

from typing import Any

from deerflow_nb.cli.surface import Surface
from deerflow_nb.door import checkup
from deerflow_nb.errors import ConfigError
from deerflow_nb.views.text import printable


def doctor(surface: Surface, options: Any) -> None:
    """Check the settings, the sandbox and the model."""
    failed = []
    for finding in checkup.findings(surface.client):
        print(printable(f"{finding.level:<5} {finding.part:<9} {finding.text}"))
        failed += [finding.part] * (finding.level == "FAIL")
    if failed:
        raise ConfigError(f"Not ready: see the lines on {' and '.join(dict.fromkeys(failed))} above.")
