"""A fitted scikit-learn search, such as `GridSearchCV`."""

from dataclasses import replace
from typing import Any

import numpy as np

from modalhpo.logs.frames import read_frame
from modalhpo.logs.log import Log
from modalhpo.logs.tools import sklearn_table
from modalhpo.logs.trials import Origin


def read(search: Any, curves: bool) -> list[Log]:
    kind = type(search).__name__
    frame = replace(read_frame(search.cv_results_), source=f"the {kind}")
    stand_in = getattr(search, "error_score", None)
    (log,) = sklearn_table.read(frame, curves, np.nan if stand_in == "raise" else stand_in)
    if (refit := f"mean_test_{getattr(search, 'refit', None)}") in log.directions:
        log = replace(log, objective=refit)
    if kind in ("GridSearchCV", "RandomizedSearchCV"):
        log = replace(log, origin=Origin.INDEPENDENT)
    else:  # the results are still in the order in which they were tried
        log = replace(log, order=np.arange(len(frame), dtype=np.float64))
    estimator = getattr(search, "estimator", search)
    steps = getattr(estimator, "steps", None)
    return [replace(log, study=type(steps[-1][1] if steps else estimator).__name__)]
