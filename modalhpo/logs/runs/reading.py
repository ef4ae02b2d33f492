"""From the runs that were found to a log with a row for each."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError
from modalhpo.base.text import counted, listed, quoted
from modalhpo.logic.arrays import Floats
from modalhpo.logs.contents import CUT_SHORT, MALFORMED, first_line, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log
from modalhpo.logs.records import Curve, curve_of
from modalhpo.logs.runs import events, extras, naming, tools, yaml_text
from modalhpo.logs.runs.finding import RunFinder
from modalhpo.logs.runs.merging import Cells, RunColumns
from modalhpo.logs.runs.naming import Role
from modalhpo.logs.runs.run import Run, RunFile
from modalhpo.logs.runs.tools import Contents
from modalhpo.logs.runs.values import Values, content_of
from modalhpo.logs.tools import plain
from modalhpo.logs.trials import Origin

_PATH = "path"
_ASSIGNMENT = re.compile(r"(?:^|[,;&\s]\s*|_)\+*([^\W\d_][\w.@-]*)=")
_ITERATIONS = frozenset({"iter", "iteration"})
_SCHEDULED = re.compile(r"lr|learning_rate|momentum")
_CHOSEN = re.compile(
    r"seed|batch_size|dropout|weight_decay|wd|optimi[sz]er|hidden_(size|dim|units)|max_depth"
    r"|n(um)?_(layers|estimators)|param_.*"
)
_NOT_TUNED = re.compile(
    # What is solved: as a parameter, it would let an audit pool data sets unasked.
    r"(.*_)?((data_?set|task|benchmark|workload)(_name|_id)?|data_name)"
    r"|(env|environment|problem|game)(_name|_id)?"
    # What the run is called, and where and when it ran.
    r"|(.*_)?(exp|experiment|run|job|wandb|logger)_(name|id|tags?|group|version)|name|expname"
    r"|tags?|comment|notes?|description|date|time|(start|end)_time|created(_at)?|status|state"
    r"|(.*_)?(device|cuda|gpu|gpu_ids?|local_rank|host|hostname|port|pid|num_workers)"
)


def log_of(runs: list[Run], finder: RunFinder, source: Path) -> Log:
    reader, gathered = _RunReader(finder), RunColumns()
    versions = {run: reader.of(run) for run in runs if run.tool == tools.LIGHTNING and run.place}
    if tests := extras.join_tests(versions):
        runs = [run for run in runs if run not in tests]
        reader.remarks.append(
            f"Joined to the earlier fit with the same settings: {counted(len(tests), 'version')} "
            "with only a test."
        )
    names: list[frozenset[str]] = []
    adaptive = np.zeros(len(runs), dtype=np.bool_)
    for row, run in enumerate(runs):
        check_time()
        columns = {f"{_PATH}.{depth}": name for depth, name in enumerate(run.place, 1)}
        gathered.add(row, "folders", columns, False)
        gathered.add(row, _PATH, assigned := _assignments(run.place), True)
        own: set[str] = set()
        for label, contents in (versions.pop(run, None) or reader.of(run)).items():
            gathered.add(row, label, contents.settings, True)
            gathered.add(row, label, contents.results, False)
            own.update(contents.settings, contents.results)
            adaptive[row] |= contents.is_adaptive
        for label, settings in reader.inherited(run):
            unset = {n: v for n, v in settings.items() if n not in own and n not in assigned}
            gathered.add(row, label, unset, True)
            own.update(settings)
        names.append(frozenset(own))
    notes = reader.notes(runs) + reader.remarks + _doubts(runs)
    rows = _like_runs(runs, names)
    runs, set_aside = [runs[row] for row in rows], finder.set_aside
    set_aside["with nothing in common with the runs"] += len(names) - len(rows)
    gathered.keep(set(rows))
    merged = gathered.merged(rows, str(source))
    places = ["/".join(run.place) or source.name for run in runs]
    data = merged.data if merged.data.width else pl.DataFrame({f"{_PATH}.1": places})
    frame = Frame(data, str(source), lambda row: f"run {places[row]}", +set_aside, merged.aliases)
    params = [h for h, cells in merged.settings.items() if _is_tuned(h, cells, rows, runs)]
    is_recorded = any("seed" not in naming.words(heading) for heading in params)
    finals = data.select(pl.exclude(pl.List(pl.Float64)))
    table = plain.read(replace(frame, data=finals), False)[0] if finals.width else None
    used = sorted({run.tool for run in runs if run.tool})
    order = _order(runs)
    return Log(
        frame,
        f"{listed(used)} runs" if used else "folder of runs",
        table.outcome if table else Log.outcome,
        np.where(adaptive[rows], Origin.ADAPTIVE, Origin.UNMARKED),
        table.order if table and order is None else order,
        params=tuple(params) if is_recorded else None,
        notes=(*notes, *(table.notes if table else ())),
    )


class _RunReader:
    """Reads each run's files. A kind of file that can never be read is taken for no log."""

    def __init__(self, finder: RunFinder) -> None:
        self._finder = finder
        self._shared: dict[str, Values] = {}
        self._errors: dict[str, InputError] = {}
        self._read: set[str] = set()
        self._scored = False
        self.remarks: list[str] = []
        self._has_tensorboard = events.can_be_read()

    def of(self, run: Run) -> dict[str, Contents]:
        found: dict[str, Contents] = {}
        has_state = any(file.name == tools.STATE for file in run.files)
        for file in sorted(run.files, key=lambda file: file.step):
            if file.role is Role.EVENTS and has_state:
                continue
            if (contents := self._contents(file, run)) is None:
                continue
            label = _label(file)
            if label in found and not _ITERATIONS.isdisjoint(naming.words(label)):
                _refuse_trials(found[label], contents, file, run)
            found[label] = _followed(found[label], contents, file) if label in found else contents
        if has_state and tools.STATE in found:
            _add_final_evaluation(found)
        if any(contents.settings for label, contents in found.items() if naming.suffix(label)):
            # TensorBoard's copy of the settings spells lists, None and nested keys otherwise.
            for label in [label for label in found if not naming.suffix(label)]:
                found[label] = replace(found[label], settings={})
        return found

    def inherited(self, run: Run) -> list[tuple[str, Values]]:
        for file in run.inherited:
            if file.path not in self._shared:
                self._shared[file.path] = (self._contents(file, run) or Contents()).settings
        return [(_label(file), self._shared[file.path]) for file in run.inherited]

    def _contents(self, file: RunFile, run: Run) -> Contents | None:
        try:
            if file.role is Role.EVENTS:
                read = self._finder.events(file.path)
                self._finder.set_aside[CUT_SHORT] += read.is_cut_short
                run.started = run.started or read.started
                contents = Contents(read.settings, {k: v for k, v in read.scalars.items() if v})
            else:
                content = content_of(file.path, self._finder.set_aside)
                contents = tools.contents_of(file, content)
        except InputError as error:
            self._errors.setdefault(file.name, error)
            return None
        except MALFORMED as error:
            why = first_line(error) if type(error) is ValueError else "its layout is unknown"
            hint = "if its rows are trials, give the file itself" if "its rows" in why else ""
            self._errors.setdefault(file.name, unreadable(file.path, why, hint))
            return None
        self._read.add(file.name)
        self._scored = self._scored or bool(contents.results)
        return contents

    def notes(self, runs: list[Run]) -> list[str]:
        """Raises if a run may owe its lack of a score or a setting to a file that was not read."""
        for name, error in self._errors.items():
            is_needed = any(run.results == {name} for run in runs) or not self._scored
            is_settings = naming.role_of(name.rpartition("/")[2]) is Role.SETTINGS
            is_damaged = name in self._read or (name == tools.EVENTS and self._has_tensorboard)
            if is_damaged or is_settings or is_needed or name in tools.READERS:
                raise error
        return [
            f"Files named {quoted(name)} are passed over: {error.message}."
            + (f" To read them, {events.INSTALL}." if name == tools.EVENTS else "")
            for name, error in self._errors.items()
        ]


def _label(file: RunFile) -> str:
    if file.role is Role.EVENTS:
        return "/".join(file.within) or file.name
    if not file.within or file.name == tools.STATE:
        return file.name
    return "/".join((*file.within, file.name))


def _followed(earlier: Contents, later: Contents, file: RunFile) -> Contents:
    """Two files of one series, such as the event files of a run that was resumed."""
    if file.name == tools.STATE:
        return later if later.step > earlier.step else earlier
    results = earlier.results | later.results
    if not file.name.endswith(tools.SUMMARY):
        for name in earlier.results.keys() & later.results.keys():
            pair = earlier.results[name], later.results[name]
            if all(type(value) in (int, float, Curve) for value in pair):
                results[name] = Curve(curve_of(pair[0]) + curve_of(pair[1]))
    return Contents(earlier.settings | later.settings, results)


def _refuse_trials(earlier: Contents, later: Contents, file: RunFile, run: Run) -> None:
    """An iteration may be a step of training or of a search. Settings that change leave it open."""
    # A schedule explains a changing rate if the run has settings and counts by the hundred.
    is_scheduled = bool(run.names(Role.SETTINGS)) and file.step >= 100
    before = earlier.settings | earlier.results
    for name, value in (later.settings | later.results).items():
        last = known[-1] if type(known := before.get(name, value)) is Curve and known else known
        key = "_".join(naming.words(name))
        is_setting = name in later.settings or _CHOSEN.fullmatch(key)
        is_rate = _SCHEDULED.fullmatch(key) and not is_scheduled
        if (is_setting or is_rate) and type(value) is not Curve and last != value:
            raise InputError(
                "ambiguous-runs",
                f"{file.path} differs from the iteration before it in {quoted(name)}, so each "
                "may be a trial, or a step of one run",
                hint="name trials like trial_1, and the steps of one run like step_1",
            )


def _doubts(runs: list[Run]) -> list[str]:
    names = {run.place[-1] for run in runs if run.place and naming.may_be_extra(run.place[-1])}
    doubted = sorted(name for name in names if naming.statistic(name) or naming.is_choice(name))
    return [
        f"{quoted(name)} is read as a run. If it only sums up others, leave it out by its path."
        for name in doubted
    ]


def _add_final_evaluation(found: dict[str, Contents]) -> None:
    """The Trainer's scripts evaluate once more after they have saved its state."""
    state = found[tools.STATE]
    final = found.get("eval_results.json") or found.get("all_results.json") or Contents()
    for name in state.unfinished & final.results.keys() & state.results.keys():
        if type(final.results[name]) in (int, float):
            state.results[name].append(final.results[name])


def _assignments(place: tuple[str, ...]) -> Values:
    """Of `lr=0.1,batch_size=32` or `lr=0.1_wd=0`, each key's value."""
    values: Values = {}
    for name in place:
        if "=" in name:
            _, *pieces = _ASSIGNMENT.split(name)
            values |= dict(zip(pieces[::2], map(yaml_text.scalar, pieces[1::2]), strict=True))
    return values


def _like_runs(runs: list[Run], names: list[frozenset[str]]) -> list[int]:
    """The rows of the runs, without folders of data or figures that happen to lie among them."""
    uses: dict[str, int] = defaultdict(int)
    for own, count in Counter(names).items():
        for name in own:
            uses[name] += count
    files = Counter(name for run in runs for name in run.names())
    marked = {name for run, own in zip(runs, names, strict=True) if run.tool for name in own}
    shared = marked or {name for name, count in uses.items() if count > 1}
    kept = {
        row
        for row, (run, own) in enumerate(zip(runs, names, strict=True))
        if run.tool
        or not (run.files and shared)
        or not shared.isdisjoint(own)
        or any(files[name] > 1 and naming.is_part(naming.stem(name)) for name in run.names())
    }
    if len(kept) < len(runs):  # one that is named like the rest, and saved only its error
        shapes = [(len(run.place), naming.pattern("".join(run.place[-1:]))) for run in runs]
        numbered = {shapes[row] for row in kept if "#" in shapes[row][1]}
        kept |= {row for row, shape in enumerate(shapes) if shape in numbered}
    return sorted(kept)


def _is_tuned(heading: str, cells: Cells, rows: list[int], runs: list[Run]) -> bool:
    own = naming.words(heading)
    if _NOT_TUNED.fullmatch("_".join(own[1:] if own[1:] and own[0] in naming.SETTINGS else own)):
        return False
    values = ((cells[row], run) for row, run in zip(rows, runs, strict=True) if row in cells)
    return not all(_is_own_path(value, run) for value, run in values)


def _is_own_path(value: object, run: Run) -> bool:
    steps = re.split(r"[/\\]", value) if isinstance(value, str) else []
    return len(steps) > 1 and bool(run.place) and run.place[-1] in steps


def _order(runs: list[Run]) -> Floats | None:
    """When each run started, or else its number, as in `version_3`."""
    if all(run.started for run in runs) and len({run.tool for run in runs}) == 1:
        return np.array([run.started for run in runs], dtype=np.float64)
    counts = [naming.count_in(run.place[-1]) if run.place else None for run in runs]
    return None if None in counts else np.array(counts, dtype=np.float64)
