"""How each format is recognised. Its reader is imported only when a log needs it.

The first match in each list wins. A module in tables/ has `read(file, most_rows)`, which gives a
`Frame`. A tool is named by its module in tools/, and by its function there unless that is
`read`. This takes `(source, curves)`, gives a `Log` for each study, and may leave out learning
curves unless `curves` is true.
"""

import re
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path

from modalhpo.base.addresses import Address
from modalhpo.logs.contents import File, unreadable

SQLITE = b"SQLite format 3\0"
_PICKLE = rb"\x80[\x02-\x05]"

TABLES: dict[str, bytes] = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "spreadsheet": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "json_lines": rb'\{\s*["}]|\[\s*[{\]]',
    "delimited": rb"",
}
"""By how the file starts."""

DATABASES: dict[str, str] = {"optuna_database": "trial_params", "mlflow_database": "runs"}
"""By a table, in an SQLite file or on a server."""

OPENINGS: dict[str, bytes] = {
    "optuna_journal": rb'\{[^\n]*"op_code"',
    "ax.read_snapshot": rb'(?s)\{.*"__type":\s*"\w*Experiment"',
    "smac": rb'(?s)\{\s*"(stats":.*"submitted|data":\s*\[\s*\[\s*\[)',
    "flaml.read_automl": rb'\{"record_id": [^\n]*"iter_per_learner"',
    "flaml.read_tune": rb"(?ms).*^trial 1 config: \{",
    "wandb.read_table": rb'(?s)(?!.*__MIN")"Name"(,"[^"]*")+\r?\n"[^"]*"(,"[^"]*")+(\s|$)',
}
"""By how the file starts."""

NAMES = {"keras_tuner": r"oracle\.json", "ray_folder": r"experiment_state-.*\.json"}

FOLDERS: dict[str, set[str]] = {
    "smac": {"runhistory.json"},
    "keras_tuner": {"trial.json"},
    "ray_folder": {"result.json", "progress.csv", "params.pkl", "error.txt"},
    "mlflow_folder": {"meta.yaml"},
}
"""By a file at any depth. The reader is given the paths of all such files."""

CONFIRMED: dict[str, Callable[[list[Path]], bool]] = {
    "keras_tuner": lambda marks: _beside(marks, "oracle.json") or _say(marks, b'"hyperparameters"'),
    "ray_folder": lambda marks: _beside(marks, "experiment_state-*.json") or _are_rays(marks),
}
"""For the tools whose files have names that home-made folders use too."""

RUN_FILES = {"trainer_state.json", "wandb-summary.json"}
"""Each of these, like an event file, is one run. Folders of runs are read by runs/."""

SKIPPED_FOLDERS = {"artifacts", "metrics", "params", "tags", ".git", ".venv"}

OBJECTS: dict[str, str] = {
    "optuna_study": "get_trials",
    "sklearn.read_search": "cv_results_",
    "hyperopt.read_trials": "trial_attachments",
    "ray_folder.read_results": "experiment_path",
}
"""By an attribute."""

FRAMES: dict[str, Callable[[set[str]], object]] = {
    "wandb.refuse_chart": lambda has: any(
        h.endswith("__min") and f"{h[:-2]}ax" in has for h in has
    ),
    "optuna_table": lambda has: "number" in has and _any(has, "params_") and _any(has, "value"),
    "mlflow_table": lambda has: (
        {"run_id", "status"} <= has and has & {"source_type", "experiment_id"}
    ),
    "ray_table": lambda has: {"trial_id", "training_iteration"} <= has,
    "sklearn.read_table": lambda has: _any(has, "mean_test_") and _any(has, "param_", "params"),
    "ax.read_table": lambda has: {"trial_index", "arm_name", "trial_status"} <= has,
    "wandb.read_table": lambda has: (
        {"name", "state"} <= has and has & {"sweep", "runtime", "notes"}
    ),
    "wandb.read_api": lambda has: "summary._timestamp" in has,
    "hyperopt.read_table": lambda has: {"tid", "state"} <= has and _any(has, "misc"),
    "plain": lambda has: True,
}
"""By the headings of a table, in lower case and with underscores for spaces."""


def tool_of(file: File) -> str | None:
    """None for what may be a table."""
    if file.head.startswith(SQLITE):
        return _owner(file)
    opened = (tool for tool, start in OPENINGS.items() if re.match(start, file.head))
    named = (tool for tool, name in NAMES.items() if re.fullmatch(name, file.path.name))
    return next(chain(opened, named), None)


def tool_at(address: Address) -> str:
    if (tool := _owner(address)) is None:
        raise unreadable(address, "this database is neither Optuna's nor MLflow's")
    return tool


def _owner(store: File | Address) -> str | None:
    from modalhpo.logs.database import tables_of

    tables = tables_of(store)
    return next((tool for tool, table in DATABASES.items() if table in tables), None)


def table_reader(file: File) -> str:
    if file.head.startswith(SQLITE):
        raise unreadable(file, "it is an SQLite database, but neither Optuna's nor MLflow's")
    if re.match(_PICKLE, file.head):
        hint = (
            "in Python, give modalhpo the object itself; or save Hyperopt's trials "
            "with json.dump(trials.trials, file, default=str)"
        )
        raise unreadable(file, "it is a pickle, and opening one can run any code", hint)
    if re.search(r"\.(json|jsonl|ndjson)(\.gz)?$", file.path.name) and file.head:
        return "json_lines"  # so that a faulty first line is not taken for a CSV header
    return next(module for module, start in TABLES.items() if re.match(start, file.head))


def _beside(marks: list[Path], pattern: str) -> bool:
    """Whether such a file lies beside the first trial's folder."""
    return any(marks[0].absolute().parent.parent.glob(pattern))


def _are_rays(marks: list[Path]) -> bool:
    reports = [mark for mark in marks if mark.suffix in (".json", ".csv")]
    if any(report.stat().st_size for report in reports):
        return _say(reports, b"training_iteration")
    return any(mark.suffix == ".pkl" for mark in marks)


def _say(marks: list[Path], word: bytes) -> bool:
    filled = (mark for mark in marks if mark.stat().st_size)
    return any(word in File(mark).start(2**16) for mark in islice(filled, 20))


def _any(headings: set[str], *prefixes: str) -> bool:
    return any(heading.startswith(prefixes) for heading in headings)
