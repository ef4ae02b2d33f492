"""Reading a folder for each run, against the loop that people write for it."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import yaml

import modalhpo
from benchmarks import measure
from benchmarks.bench_logs import agreeing, best_of, trials
from benchmarks.measure import Row

LOOP = """
import json, sys, pandas, yaml
from pathlib import Path

def best(root):
    rows = []
    for run in Path(root).glob("*/*"):
        with open(run / "config.yaml") as config, open(run / "metrics.json") as metrics:
            rows.append({"method": run.parent.name, **yaml.safe_load(config), **json.load(metrics)})
    return pandas.DataFrame(rows).groupby("method")["accuracy"].max().max()
"""


def write_runs(root: Path, count: int, kind: str) -> None:
    """Each has ten settings and three results."""
    for number, trial in enumerate(trials(count).iter_rows(named=True)):
        run = root / trial.pop("method") / f"run_{number}"
        run.mkdir(parents=True)
        results = {name: trial.pop(name) for name in ("accuracy", "seconds")}
        results["loss"] = 1 - results["accuracy"]
        trial |= {"model": "resnet18", "epochs": 90, "augment": True, "seed": number}
        trial["output_dir"] = str(run.relative_to(root.parent))
        dump = yaml.safe_dump if kind == "yaml" else json.dumps
        (run / f"config.{kind}").write_text(dump(trial))
        (run / "metrics.json").write_text(json.dumps(results, indent=2))


def folder_rows(root: Path, count: int, kind: str = "yaml") -> Iterator[Row]:
    write_runs(root, count, kind)
    script, peer = LOOP, "`json.load` and `yaml.safe_load` into pandas"
    if kind == "json":
        script = LOOP.replace("config.yaml", "config.json").replace("yaml.safe_load", "json.load")
        peer = "`json.load` into pandas"
    folders = f"{count:,} run folders{' with only JSON' * (kind == 'json')}"
    loop: dict = {}
    exec(script, loop)

    def with_params() -> float:
        inspection = modalhpo.inspect(root, method="path.1", maximize="accuracy")
        dict(inspection.table.params)  # which are read on first use
        return best_of(inspection.to_dict())

    ours, theirs = measure.call(with_params), measure.call(lambda: loop["best"](root))
    row = Row(f"Inspect {folders} in Python", ours, peer, theirs)
    yield agreeing(row, ours.answer, theirs.answer)
    ours = measure.modalhpo("inspect", root, "--method=path.1", "--maximize=accuracy", "--json")
    theirs = measure.process(["-c", f"{script}\nprint(best(sys.argv[1]))", root])
    row = Row(f"`inspect` {folders}", ours, "the same loop, as a script", theirs)
    yield agreeing(row, best_of(json.loads(ours.answer)), float(theirs.answer))


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    if not find_spec("pandas"):
        yield Row("Run folders", measure.Timing(0.0, None), note="skipped: pandas is not installed")
        return
    for count in (100, 10_000):
        yield from folder_rows(scratch / str(count), count)
    yield from folder_rows(scratch / "json", 10_000, "json")
