"""The errors that users are meant to read. The command line shows them without a traceback."""


class ObbyError(Exception):
    """A fault in what the user gave: a level, a run, a file. Its message names cause and place."""


class UsageError(ObbyError, ValueError):
    """A request that makes no sense, such as an unknown option or a device that is not there."""


class SettingError(UsageError):
    """A wrong setting of training. Its parts are kept, so that a command can name its own flag."""

    DIRECT = "settings"
    """The `where` of settings that came with the call, and not from a file or a level."""

    def __init__(self, where: str, name: str | None, reason: str) -> None:
        super().__init__(where, name, reason)
        self.where, self.name, self.reason = where, name, reason

    def __str__(self) -> str:
        place = f"`{self.name}`: " if self.name else ""
        return f"{self.where}: {place}{self.reason}"


def cannot(action: str, path: object, error: OSError) -> str:
    """The message for a file that the system refuses, without Python's `[Errno 13]`."""
    return f"cannot {action} {path}: {error.strerror or error}"
