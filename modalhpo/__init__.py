"""A verifier for conclusions drawn from hyperparameter searches."""

from importlib import import_module
from typing import TYPE_CHECKING

from modalhpo.base.errors import InputError as InputError
from modalhpo.base.version import __version__ as __version__

# Loaded on first use: NumPy, Polars and Z3 would slow every import of the package.
_HOMES = {
    "Model": "api.models",
    "audit": "api.audit",
    "check": "api.check",
    "inspect": "api.inspection",
    "multiplicity": "api.multiplicity",
    "bootstrap": "analyses.multiplicity.refits",
    "balanced_order": "analyses.multiplicity.order",
    "plan": "api.plan",
    "reuse": "api.reuse",
    "run_defended": "api.running",
}
__all__ = ["InputError", *_HOMES]

if TYPE_CHECKING:
    from modalhpo.analyses.multiplicity.order import balanced_order as balanced_order
    from modalhpo.analyses.multiplicity.refits import bootstrap as bootstrap
    from modalhpo.api.audit import audit as audit
    from modalhpo.api.check import check as check
    from modalhpo.api.inspection import inspect as inspect
    from modalhpo.api.models import Model as Model
    from modalhpo.api.multiplicity import multiplicity as multiplicity
    from modalhpo.api.plan import plan as plan
    from modalhpo.api.reuse import reuse as reuse
    from modalhpo.api.running import run_defended as run_defended
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'modalhpo' has no attribute {name!r}")
        return getattr(import_module(f"modalhpo.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
