"""Errors that a user can act on. Each message names the cause and the fix."""


class DeerFlowError(Exception):
    """Base of every error that the product raises on purpose."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows this in place of a traceback, and still stops Run All.
        return [f"{type(self).__name__}: {self}"]


class UsageError(DeerFlowError):
    """An option, variable or file in the request is wrong."""


class NotFoundError(UsageError):
    """The request names a thread, run, project or the like that is not there."""


class ConfigError(DeerFlowError):
    """The settings cannot be used."""


class NoModelError(ConfigError):
    """No model has been set up."""


class UnapprovedError(ConfigError):
    """The folder's settings wait for the user's approval."""


class ModelError(DeerFlowError):
    """The model could not be reached, or refused the request."""


class SandboxError(DeerFlowError):
    """The sandbox could not start, or could not do what the host asked."""


class TransferError(DeerFlowError):
    """A value cannot cross between the notebook and the sandbox unchanged."""


class StoreError(DeerFlowError):
    """Stored data cannot be opened."""


class RunFailedError(DeerFlowError):
    """Raised by a cell whose run failed, so that Run All stops there."""
