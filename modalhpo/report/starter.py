"""What `init` wrote, and what to do with it."""

import shlex

from modalhpo.analyses.starter import Starter
from modalhpo.base.text import printable
from modalhpo.report.checks import headline


def as_text(starter: Starter) -> str:
    command = printable(f"modalhpo check {shlex.quote(starter.path)}")
    lines = [f"Wrote {printable(starter.path)}. It expects what the log says today:", ""]
    lines += map(headline, starter.report.results)
    return "\n".join([*lines, "", f"Edit it, then run: {command}"])
