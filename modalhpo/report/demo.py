"""The packaged example, with the commands that repeat it."""

import os

from modalhpo.analyses.demo import FILES, LOG, METHOD, OBJECTIVE, PARAMS, THEORY, Demo
from modalhpo.base.text import listed, printable
from modalhpo.language.sources import THEORIES
from modalhpo.report import checks
from modalhpo.report.audit import screen as audit


def as_text(demo: Demo) -> str:
    if demo.folder is None:
        closing = "To get these files and change them: modalhpo demo example/"
    else:
        closing = f"{listed(FILES)} are in {printable(str(demo.folder.absolute()))}"
    return "\n\n".join(
        [
            "1. Small networks were trained on handwritten digits. May we say that Adam beats SGD?",
            f"$ modalhpo audit {LOG} --method {METHOD} --maximize {OBJECTIVE} \\\n"
            f"    --params {','.join(PARAMS)}",
            audit.as_text(demo.audit).replace(f"{THEORIES}{os.sep}", ""),
            "2. Could two honest searches disagree about it, and what would stop them?",
            f"$ modalhpo check {THEORY}",
            checks.as_text(demo.report),
            closing,
        ]
    )
