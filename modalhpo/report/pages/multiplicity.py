"""What retraining changes, as a page."""

from modalhpo.analyses.multiplicity.results import MultiplicityFacts
from modalhpo.report.multiplicity import headline, sections
from modalhpo.report.pages.layout import render


def as_html(result: MultiplicityFacts, whole: bool) -> str:
    groups = {name: part.consistency for name, part in result.groups.items() if part.consistency}
    cdf, drawn = None, {}
    if overall := result.overall.consistency:
        from modalhpo.report.pages import curves, drawing

        largest = sorted(groups, key=lambda name: -groups[name].individuals)
        drawn = {name: groups[name] for name in sorted(largest[: len(drawing.COLOURS)])}
        with drawing.house_style():
            cdf = curves.consistency(overall, drawn, result.abstain_below)
    return render(
        "multiplicity",
        whole,
        result=result,
        headline=headline(result),
        sections=sections(result),
        cdf=cdf,
        groups_drawn=len(drawn),
    )
