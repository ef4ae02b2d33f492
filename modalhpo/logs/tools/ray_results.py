"""Ray Tune's `ResultGrid` or `ExperimentAnalysis`. Its folder has the failures that frames lack."""

from pathlib import Path
from typing import Any

from modalhpo.logs.contents import unreadable
from modalhpo.logs.log import Log
from modalhpo.logs.tools import ray_folder


def read(results: Any, curves: bool) -> list[Log]:
    if not (states := sorted(Path(results.experiment_path).glob(ray_folder.STATE))):
        why = "their experiment's folder is not on this machine"
        raise unreadable("Ray Tune's results", why, "copy it here, and give its path")
    return ray_folder.read(states[-1:], curves)
