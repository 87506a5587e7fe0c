"""The errors that users are meant to read. The command line shows them without a traceback."""


class ObbyError(Exception):
    """A fault in what the user gave: a level, a run, a file. Its message names cause and place."""


class UsageError(ObbyError, ValueError):
    """A request that makes no sense, such as an unknown option or a device that is not there."""
