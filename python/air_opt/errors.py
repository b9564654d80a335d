"""The package's exceptions. All of them pickle."""


class Error(Exception):
    """The base of the others."""

    @property
    def diagnostics(self) -> str:
        """What went wrong, in the words of the tools."""
        return str(self)


class CompileError(Error):
    """Bad input, a bad option, or a feature that is refused."""


class DeadlineError(Error, TimeoutError):
    """A compilation ran past its timeout."""


class RunError(Error):
    """A run ended as "different", "undetermined", "fault", "refused" or "error"."""

    def __init__(self, message: str, status: str = "error") -> None:
        super().__init__(message)
        self.status = status
