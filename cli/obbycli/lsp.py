"""`obby lsp`: the language server."""

from typing import Annotated

import typer


def lsp(
    search: Annotated[
        bool, typer.Option(help="After an edit, search for a route and check the expectations.")
    ] = True,
    # Many editors add this flag unasked.
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
) -> None:
    """Run the language server on standard input and output. An editor starts this."""
    from obbydsl.lsp.server import serve

    serve(search=search)
