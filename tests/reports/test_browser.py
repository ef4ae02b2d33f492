"""The pages in headless Chromium."""

import json

import pytest

from experiments.screenshots import CHROMIUM, browse
from tests.reports.samples import HOSTILE, Page, audited, log

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not installed")

# A page can run no script, so one around it looks in.
LOOK = """<iframe src="page.html" width="1000" height="800" onload="
  const page = this.contentDocument;
  page.querySelectorAll('details').forEach(part => part.open = true);
  document.body.textContent = JSON.stringify({
    title: page.title,
    drawn: [...page.images].map(image => image.naturalWidth > 0),
    fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    verdict: page.querySelector('h1').getBoundingClientRect().top,
  })"></iframe>"""


def _seen(folder, html):
    (folder / "page.html").write_text(html, encoding="utf-8")
    (folder / "look.html").write_text(LOOK)
    flags = "--allow-file-access-from-files", "--enable-logging=stderr", "--dump-dom"
    ran = browse(folder / "look.html", *flags)
    return json.loads(Page(ran.stdout).text), ran.stderr


@pytest.mark.parametrize("methods", [HOSTILE[:2], [*HOSTILE, *"ABCDEFGHIJ"]], ids=len)
def test_every_chart_shows_and_nothing_is_fetched(tmp_path, methods):
    html = audited(log(methods, trials=8, params=HOSTILE[3:4])).to_html()
    seen, console = _seen(tmp_path, html)
    assert len(seen["drawn"]) > len(methods) and all(seen["drawn"])
    assert seen["title"].endswith("modalhpo") and seen["verdict"] < 150
    assert (seen["fetched"], seen["overflow"]) == (0, 0)
    assert "Content Security Policy" not in console


def test_the_policy_would_stop_what_slipped_through(tmp_path):
    (tmp_path / "beside.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9"/>')
    slipped = "<script>document.title = 'run'</script><img src='beside.svg'></body>"
    html = audited(log(["J", "K"], params=())).to_html().replace("</body>", slipped)
    seen, console = _seen(tmp_path, html)
    assert seen["title"] != "run" and seen["drawn"] == [True, False]
    assert "Content Security Policy" in console
