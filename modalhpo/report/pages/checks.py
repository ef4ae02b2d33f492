"""The results of theories as a page."""

from collections import Counter

from modalhpo.checking.procedures.stories import amount
from modalhpo.checking.results import CheckFacts
from modalhpo.report.checks import summary
from modalhpo.report.pages.layout import render

_MOST_GRAPHS = 40


def as_html(report: CheckFacts, whole: bool) -> str:
    """What is against expectation comes first."""
    results = sorted(report.results, key=lambda result: result.ok)
    sketches = [(at, result.sketch) for at, result in enumerate(results) if result.sketch]
    graphs, most_worlds = {}, 0
    if sketches:  # Matplotlib takes longer to load than most theories take to check
        from modalhpo.report.pages import drawing, worlds

        with drawing.house_style():
            graphs = {at: worlds.graph(sketch) for at, sketch in sketches[:_MOST_GRAPHS]}
        most_worlds = worlds.MOST_WORLDS
    notes = Counter(note for result in results for note in result.notes)
    return render(
        "checks",
        whole,
        report=report,
        results=results,
        files=list(dict.fromkeys(result.file for result in report.results)),
        summary=summary(report),
        graphs=graphs,
        most_worlds=most_worlds,
        everywhere=[note for note, times in notes.items() if times == len(results) > 1],
        amount=amount,
    )
