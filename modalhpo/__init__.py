"""A verifier for conclusions drawn from hyperparameter searches."""

from importlib import import_module
from typing import TYPE_CHECKING

from modalhpo.base.errors import InputError as InputError
from modalhpo.base.version import __version__ as __version__

# Loaded on first use: NumPy, Polars and Z3 would slow every import of the package.
_HOMES = {
    "analyses.audit.facts": "PairVerdict Reason",
    "analyses.audit.pairs": "Pair",
    "analyses.benchmark.matches": "TaskPair",
    "analyses.multiplicity.order": "balanced_order",
    "analyses.multiplicity.refits": "bootstrap",
    "api.audit": "Audit Benchmark audit",
    "api.check": "CheckReport Statement check",
    "api.inspection": "Inspection inspect",
    "api.models": "Answer Model",
    "api.multiplicity": "Multiplicity multiplicity",
    "api.plan": "Plan plan",
    "api.reuse": "Reuse reuse",
    "api.running": "DefendedRun run_defended",
    "api.stored_runs": "StoredRun",
    "checking.findings": "Bounds",
    "evidence.effects": "Effect",
    "evidence.sequential": "RunPair",
    "language.theory": "Verdict",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if TYPE_CHECKING:
    from modalhpo.analyses.audit.facts import PairVerdict as PairVerdict
    from modalhpo.analyses.audit.facts import Reason as Reason
    from modalhpo.analyses.audit.pairs import Pair as Pair
    from modalhpo.analyses.benchmark.matches import TaskPair as TaskPair
    from modalhpo.analyses.multiplicity.order import balanced_order as balanced_order
    from modalhpo.analyses.multiplicity.refits import bootstrap as bootstrap
    from modalhpo.api.audit import Audit as Audit
    from modalhpo.api.audit import Benchmark as Benchmark
    from modalhpo.api.audit import audit as audit
    from modalhpo.api.check import CheckReport as CheckReport
    from modalhpo.api.check import Statement as Statement
    from modalhpo.api.check import check as check
    from modalhpo.api.inspection import Inspection as Inspection
    from modalhpo.api.inspection import inspect as inspect
    from modalhpo.api.models import Answer as Answer
    from modalhpo.api.models import Model as Model
    from modalhpo.api.multiplicity import Multiplicity as Multiplicity
    from modalhpo.api.multiplicity import multiplicity as multiplicity
    from modalhpo.api.plan import Plan as Plan
    from modalhpo.api.plan import plan as plan
    from modalhpo.api.reuse import Reuse as Reuse
    from modalhpo.api.reuse import reuse as reuse
    from modalhpo.api.running import DefendedRun as DefendedRun
    from modalhpo.api.running import run_defended as run_defended
    from modalhpo.api.stored_runs import StoredRun as StoredRun
    from modalhpo.checking.findings import Bounds as Bounds
    from modalhpo.evidence.effects import Effect as Effect
    from modalhpo.evidence.sequential import RunPair as RunPair
    from modalhpo.language.theory import Verdict as Verdict
else:
    __all__ = ["InputError", *_HOME_OF]

    def __getattr__(name: str) -> object:
        if name not in _HOME_OF:
            raise AttributeError(f"module 'modalhpo' has no attribute {name!r}")
        return getattr(import_module(f"modalhpo.{_HOME_OF[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
