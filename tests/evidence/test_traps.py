"""A few logs of each kind. `python -m experiments.traps` measures the rates."""

import numpy as np
import pytest

from experiments.traps import basic, varied  # noqa: F401
from experiments.traps.making import KINDS, verdict


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_log(name):
    kind, rng = KINDS[name], np.random.default_rng(0)
    logs = 3 if kind.least != 0.5 else 8
    met = sum(verdict(kind, rng) in kind.verdicts for _ in range(logs))
    # One miss is allowed, since no kind is right every time.
    assert met >= 2 if kind.least else met <= 1
