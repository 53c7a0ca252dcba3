"""Errors that a user can act on. The command line prints them as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class EvenfaceError(Exception):
    """An input could not be used."""

    exit_status = 1


class UsageError(EvenfaceError):
    """The request itself is wrong: a bad option, setting or pairing."""

    exit_status = 2


class Interrupted(EvenfaceError):
    """The job was told to stop, and saved its work first."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a name that doesn't exist, with the nearest one that does."""
    names = sorted(known)
    if close := get_close_matches(name.lower(), names, n=1):
        return UsageError(f"There is no {kind} {name!r}. Did you mean {close[0]!r}?")
    return UsageError(f"There is no {kind} {name!r}. Choose from: {', '.join(names) or 'none'}.")


def missing_extra(extra: str, job: str) -> EvenfaceError:
    return EvenfaceError(f'{job} needs the "{extra}" extra. In the evenface folder run: pip install ".[{extra}]"')
