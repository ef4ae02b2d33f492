"""A verifier for conclusions drawn from hyperparameter searches."""

from importlib import import_module
from typing import TYPE_CHECKING

from modalhpo.base.errors import InputError as InputError

__version__ = "0.1.0"

# Loaded on first use: NumPy, Polars and Z3 would slow every import of the package.
_HOMES = {
    "Model": "checking.models.api",
    "audit": "analyses.audit.analysis",
    "check": "checking.theories",
    "inspect": "analyses.inspection",
    "multiplicity": "analyses.multiplicity.analysis",
    "bootstrap": "analyses.multiplicity.refits",
    "balanced_order": "analyses.multiplicity.order",
    "plan": "analyses.plan",
    "reuse": "analyses.reuse",
    "run_defended": "running",
}
__all__ = ["InputError", *_HOMES]

if TYPE_CHECKING:
    from modalhpo.analyses.audit.analysis import audit as audit
    from modalhpo.analyses.inspection import inspect as inspect
    from modalhpo.analyses.multiplicity.analysis import multiplicity as multiplicity
    from modalhpo.analyses.multiplicity.order import balanced_order as balanced_order
    from modalhpo.analyses.multiplicity.refits import bootstrap as bootstrap
    from modalhpo.analyses.plan import plan as plan
    from modalhpo.analyses.reuse import reuse as reuse
    from modalhpo.checking.models.api import Model as Model
    from modalhpo.checking.theories import check as check
    from modalhpo.running import run_defended as run_defended
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'modalhpo' has no attribute {name!r}")
        return getattr(import_module(f"modalhpo.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
