"""The one place where an error becomes a message, an exit status and, with `--json`, JSON."""

import json
from typing import Any

import typer
from typer.core import TyperGroup

from obbycli.findings import Findings
from obbydsl.errors import ObbyError, UsageError

NO_ANSWER: dict[str | None, dict[str, object]] = {
    "solve": {"solved": False, "search_seconds": 0.0, "routes": []},
    "test": {"passed": False, "results": []},
    "eval": {"levels": []},
}
"""The keys that scripts can count on in a command's JSON, even when it fails."""


class Commands(TyperGroup):
    """Exits with 1 on a fault in the input, and with 2 on wrong usage."""

    def invoke(self, ctx: Any) -> Any:
        as_json = "--json" in ctx.args
        try:
            return super().invoke(ctx)
        except BrokenPipeError:  # As in `obby levels | head`. Typer ends that quietly.
            raise
        except (ObbyError, OSError, MemoryError) as caught:
            error = _readable(caught)
            typer.echo(f"error: {error}", err=True)
            if as_json:
                _print_json(ctx.invoked_subcommand, error)
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
        except Exception as error:  # Typer does not export the class of its usage errors.
            if as_json and hasattr(error, "format_message"):
                _print_json(ctx.invoked_subcommand, UsageError(error.format_message()))
            raise


def _readable(error: ObbyError | OSError | MemoryError) -> ObbyError:
    if isinstance(error, MemoryError):
        return ObbyError(f"there is not enough memory for this. {error}".strip())
    if isinstance(error, OSError):
        return ObbyError(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return error


def _print_json(command: str | None, error: ObbyError) -> None:
    findings = Findings()
    findings.keep(error)
    typer.echo(
        json.dumps({**NO_ANSWER.get(command, {}), "error": str(error), **findings.to_json()})
    )
