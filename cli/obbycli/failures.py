"""The one place where an error becomes a message, an exit status and, with `--json`, JSON."""

import json
from collections.abc import Collection
from typing import Any

import typer
from typer.core import TyperGroup

from obbycli.findings import Findings
from obbydsl.errors import ObbyError, SettingError, UsageError

NO_ANSWER: dict[str | None, dict[str, object]] = {
    "solve": {"solved": False, "search_seconds": 0.0, "routes": []},
    "test": {"passed": False, "results": []},
    "eval": {"levels": []},
}
"""The keys that scripts can count on in a command's JSON, even when it fails."""

PLURAL_FLAGS = {"--seed": "--seeds"}


class Commands(TyperGroup):
    """Exits with 1 on a fault in the input, and with 2 on wrong usage."""

    def invoke(self, ctx: Any) -> Any:
        flags = {argument.partition("=")[0] for argument in ctx.args}
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # As in `obby levels | head`. Typer ends that quietly.
            raise
        except (ObbyError, OSError, MemoryError) as caught:
            error = _readable(caught, flags)
            typer.echo(f"error: {error}", err=True)
            if as_json:
                _print_json(ctx.invoked_subcommand, error)
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
        except Exception as error:  # Typer does not export the class of its usage errors.
            if as_json and hasattr(error, "format_message"):
                _print_json(ctx.invoked_subcommand, UsageError(error.format_message()))
            raise


def _readable(error: ObbyError | OSError | MemoryError, flags: Collection[str]) -> ObbyError:
    if isinstance(error, SettingError) and error.where == SettingError.DIRECT:
        return _naming_its_flag(error, flags)
    if isinstance(error, MemoryError):
        return ObbyError(f"there is not enough memory for this. {error}".strip())
    if isinstance(error, OSError):
        return ObbyError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return error


def _naming_its_flag(error: SettingError, flags: Collection[str]) -> UsageError:
    """A setting came from a flag of its own, if one was given, or else from `--with`."""
    if error.name:
        own = "--" + error.name.replace("_", "-")
        for flag in (own, PLURAL_FLAGS.get(own)):
            if flag in flags:
                return UsageError(f"{flag}: {error.reason}")
    return SettingError("--with", error.name, error.reason) if "--with" in flags else error


def _print_json(command: str | None, error: ObbyError) -> None:
    findings = Findings()
    findings.keep(error)
    typer.echo(
        json.dumps({**NO_ANSWER.get(command, {}), "error": str(error), **findings.to_json()})
    )
