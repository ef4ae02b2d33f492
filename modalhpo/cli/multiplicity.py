"""`modalhpo multiplicity`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from modalhpo.cli.output import Html, Json, reporting_errors, show


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COLUMN", help=meaning, show_default=False)


def _share(meaning: str) -> Any:
    return typer.Option(metavar="SHARE", help=meaning)


def multiplicity(
    predictions: Annotated[
        Path, typer.Argument(help="A table with a row for each model and individual.")
    ],
    model: Annotated[list[str], _column("Names the model. Repeat to combine columns.")],
    individual: Annotated[list[str], _column("Names the individual. Repeat to combine columns.")],
    prediction: Annotated[str, _column("A class, a probability or, with --regression, a number.")],
    label: Annotated[str | None, _column("The true outcome.")] = None,
    group: Annotated[
        list[str] | None, _column("The individual's group. Repeat to intersect groups.")
    ] = None,
    factor: Annotated[
        list[str] | None, _column("A logged cause of variance, such as a seed. Repeatable.")
    ] = None,
    abstain_below: Annotated[str, _share("Abstain below this self-consistency.")] = "0.75",
    coin_flip: Annotated[str, _share("A coin flip has at most this self-consistency.")] = "0.55",
    agree: Annotated[str, _share("Believe a gap's sign if so many models give it.")] = "100%",
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="The positive class, if not 1, true or yes.")
    ] = None,
    threshold: Annotated[str, _share("A probability above this predicts the positive.")] = "0.5",
    interval: Annotated[str, _share("The central share of models in an interval.")] = "95%",
    regression: Annotated[
        bool, typer.Option("--regression", help="The predictions are numbers, not classes.")
    ] = False,
    html: Html = None,
    as_json: Json = False,
) -> None:
    """Show what changes when a model is trained again."""
    from modalhpo.analyses.multiplicity.analysis import multiplicity
    from modalhpo.report.multiplicity import multiplicity_text

    with reporting_errors(as_json):
        result = multiplicity(
            predictions,
            model=model,
            individual=individual,
            prediction=prediction,
            label=label,
            group=group,
            factor=factor,
            abstain_below=abstain_below,
            coin_flip=coin_flip,
            agree=agree,
            positive=positive,
            threshold=threshold,
            interval=interval,
            regression=regression,
            html=html,
        )
        show(result, as_json, multiplicity_text)
