"""`modalhpo reuse`"""

from typing import Annotated

import typer

from modalhpo.cli.output import Json, reporting_errors, show


def reuse(
    test_size: Annotated[int, typer.Option(metavar="N", help="Points in the test set.")],
    queries: Annotated[int, typer.Option(metavar="K", help="Scores taken on it.")],
    confidence: Annotated[
        str, typer.Option(metavar="SHARE", help="The chance that the bounds hold.")
    ] = "95%",
    as_json: Json = False,
) -> None:
    """Bound the error that reusing a test set can hide."""
    from modalhpo.analyses.reuse import reuse
    from modalhpo.report.reuse import reuse_text

    with reporting_errors(as_json):
        show(reuse(test_size, queries, confidence), as_json, reuse_text)
