"""Every failure that Afterwit reports on purpose. Messages are written to be shown to a person."""


class AfterwitError(Exception):
    """Base of all Afterwit errors."""


class InvalidInput(AfterwitError):
    """The request cannot be carried out as written."""


class TooLarge(InvalidInput):
    """The request is past a stated limit."""


class NotFound(AfterwitError):
    """The bank, document, memory or operation does not exist."""


class Conflict(AfterwitError):
    """The request does not fit the present state of what it names."""


class Unavailable(AfterwitError):
    """The database, a model or the server cannot be reached now; the same call may work later."""


class SetupError(AfterwitError):
    """A setting, a model or the store must be mended before Afterwit can run."""
