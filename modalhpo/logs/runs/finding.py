"""Which folders and files are runs, and which are only parts of one."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from modalhpo.base.errors import InputError
from modalhpo.logs.headings import plain
from modalhpo.logs.log import SET_ASIDE, Outcome
from modalhpo.logs.runs import crashes, events, extras, naming, tools
from modalhpo.logs.runs.naming import Role
from modalhpo.logs.runs.run import Place, Run, RunFile
from modalhpo.logs.runs.tree import Folder
from modalhpo.logs.runs.values import content_of


class RunFinder:
    """Works from the deepest folders up. Names decide wherever they can, so few files are read."""

    def __init__(self) -> None:
        self.set_aside: Counter[str] = Counter()
        self.events: Callable[[str], events.Events] = cache(events.read)

    def runs(self, root: Folder) -> list[Run]:
        return _joined(self._runs(root, ()))

    def _runs(self, folder: Folder, place: Place) -> list[Run]:
        if run := tools.wandb_run(folder, place):
            return [run]
        own, in_files = own_run(folder, place)
        if not folder.folders and not in_files:
            return [own] if own.files else []
        branches = {
            inner.name: self._runs(inner, (*place, inner.name)) for inner in _branches(folder)
        }
        siblings = branches | {run.place[-1]: [run] for run in in_files}
        for name, why in extras.among(siblings).items():
            self.set_aside[why] += 1
            if siblings[name][0] in in_files:
                in_files.remove(siblings[name][0])
            else:
                del branches[name]
        self._absorb(own, branches)
        _refuse_two_trackers(folder, branches)
        runs = self._without_wandb_repeats([run for found in branches.values() for run in found])
        runs += [*in_files, *crashes.in_files(folder, in_files)]
        runs += crashes.in_folders(folder, own, branches, self.set_aside)
        if not runs or _is_run_among(own, runs):
            return [own, *runs] if own.files else []
        settings = [file for file in own.files if file.role is Role.SETTINGS]
        for run in runs:
            run.inherited += [r for r in settings if not r.within or own.tool]
        if own.results:
            self.set_aside[SET_ASIDE[Outcome.SUMMARY]] += 1
        return runs

    def _absorb(self, own: Run, branches: dict[str, list[Run]]) -> None:
        """Takes out of the branches whatever belongs to the folder's own run."""
        _absorb_checkpoints(own, branches)
        if tools.EVENTS in own.names() or tools.STATE in own.names():
            self._absorb_writers(own, branches)
        filled = {name: found for name, found in branches.items() if found}
        single = {name: found[0] for name, found in filled.items() if len(found) == 1}
        if own.files:
            uses = Counter(n for found in filled.values() for run in found for n in run.names())
            uses.update(own.names())
            parts = [name for name, run in single.items() if _is_part(own, name, run, uses)]
        elif len(single) == len(filled) and all(map(naming.is_part, single)):
            is_chain = len(single) == 1 and all(run.place[-1] != n for n, run in single.items())
            parts = [] if is_chain else list(single)
        else:
            parts = []
        for name in parts:
            run = branches.pop(name)[0]
            own.absorb(run, () if run.tool == tools.WANDB else run.place[len(own.place) :])
            own.tool = own.tool or run.tool

    def _absorb_writers(self, own: Run, branches: dict[str, list[Run]]) -> None:
        """PyTorch's `add_scalars` and `add_hparams` each write in a folder below the run's."""
        below = [r for found in branches.values() for r in found if r.names() == {tools.EVENTS}]
        if tools.STATE in own.names() or not events.can_be_read():
            taken = set(below)  # the Trainer's state holds all that it sends to TensorBoard
        else:
            settings = {run: self.events(run.files[0].path).settings for run in below}
            is_one_trial = len({str(found) for found in settings.values() if found}) == 1
            taken = set()
            for run in below:
                within = run.place[len(own.place) :]
                if all(self._name_scalar(file, within) for file in run.files):
                    own.absorb(run, within)
                elif is_one_trial and settings[run]:
                    own.absorb(run, ("hparams",))
                else:
                    continue
                taken.add(run)
        for name, found_runs in list(branches.items()):
            branches[name] = [run for run in found_runs if run not in taken]
            if found_runs and not branches[name]:
                del branches[name]

    def _name_scalar(self, file: RunFile, within: Place) -> bool:
        """`add_scalars` logs `loss` alone in `loss_val` or `loss/val`, which is its full name."""
        found, name = self.events(file.path), "/".join(within + file.within)
        if len(found.scalars) != 1 or not plain(name).startswith(f"{plain(*found.scalars)}_"):
            return False
        found.scalars = {name: found.scalars.popitem()[1]}
        return True

    def _without_wandb_repeats(self, runs: list[Run]) -> list[Run]:
        """A resumed run has a folder for each start. An offline one may have only a binary log."""
        kept: dict[object, Run] = {}
        for run in runs:
            named = tools.WANDB_RUN.fullmatch(run.place[-1]) if run.tool == tools.WANDB else None
            if named and named[1] and not run.results:
                self.set_aside["offline and without a summary"] += 1
            elif (
                first := kept.setdefault((run.place[:-1], named[4]) if named else run, run)
            ) != run:
                first.absorb(run, ())
        return list(kept.values())


def own_run(folder: Folder, place: Place) -> tuple[Run, list[Run]]:
    """The run that the folder's files make up, and the files that are runs by themselves."""
    own = Run(place, [])
    files = [name for name in folder.files if naming.role_of(name)]
    for inner in folder.folders:
        if inner.name == ".hydra":
            own.files, own.tool = tools.hydra_files(inner), tools.HYDRA
    for name in files:
        own.tool = own.tool or tools.MARKS.get(name)
    in_files: dict[str, Run] = {}
    separate = _runs_in_files(folder, files) if len(files) > 1 and not own.tool else set()
    for name in files:
        file = run_file(folder, name)
        if name in separate:
            key, contents = naming.split_stem(name)
            file = file._replace(name=f"{contents}.{naming.suffix(name)}")
            in_files.setdefault(key, Run((*place, key), [])).files.append(file)
        else:
            own.files.append(file)
            if file.role is Role.EVENTS:
                own.tool = own.tool or tools.TENSORBOARD
    return own, list(in_files.values())


def run_file(folder: Folder, name: str) -> RunFile:
    path, role = f"{folder.path}{os.sep}{name}", naming.role_of(name) or Role.RESULTS
    if role is Role.EVENTS:
        return RunFile(path, tools.EVENTS, role)
    if naming.is_part(naming.stem(name)) or name in tools.NAMES:
        return RunFile(path, name, role)
    stem, step = naming.without_step(naming.stem(name))
    if f"_{folder.name}_" in f"_{stem}_" and not naming.is_part(folder.name):
        stem = f"_{stem}_".replace(f"_{folder.name}_", "_").strip("_") or "file"
    return RunFile(path, f"{stem}.{naming.suffix(name)}", role, step=step or 0)


def _runs_in_files(folder: Folder, files: list[str]) -> set[str]:
    """Files that differ only in a number, or that have names of their own and the same keys."""
    named = [
        name
        for name in files
        if naming.role_of(name) is not Role.EVENTS
        and not naming.is_part(naming.stem(name))
        and naming.without_step(naming.stem(name))[1] is None
    ]
    if not named:
        return set()
    results = [name for name in named if naming.role_of(name) is Role.RESULTS]
    has_settings = any(naming.SETTINGS.intersection(naming.words(name)) for name in files)
    if len(named) == len(files) and not has_settings:
        results = results or named  # YAML files, which elsewhere hold settings
    shapes = Counter(map(naming.shape, results))
    keys = {
        naming.split_stem(name)[0]
        for name in results
        if shapes[naming.shape(name)] > 1 or naming.is_repeat(naming.stem(name))
    }
    # Beside a file such as `metrics.json`, numbered files are details of that run.
    if any(naming.role_of(name) is not Role.SETTINGS for name in set(files) - set(named)):
        keys = set(filter(naming.is_numbered, keys))
    elif len(results) > max(len(keys), 1) and not has_settings and _are_alike(folder, results):
        keys = {naming.split_stem(name)[0] for name in results}
    elif not all(map(naming.is_numbered, keys)):
        # `mnist.json` is a run if `cifar10.json` and `cifar100.json` are.
        model = next(name for name in results if naming.split_stem(name)[0] in keys)
        keys |= {
            key
            for name in results
            if (key := naming.split_stem(name)[0]) not in keys
            and not naming.statistic(key)
            and _are_alike(folder, [model, name])
        }
    return {name for name in named if naming.split_stem(name)[0] in keys}


def _are_alike(folder: Folder, files: list[str]) -> bool:
    try:
        ends = [content_of(os.path.join(folder.path, files[at])) for at in (0, -1)]
    except (ValueError, RecursionError, InputError):  # reported when the file is read
        return False
    first, last = (end[0] if isinstance(end, list | tuple) and end else end for end in ends)
    if not (isinstance(first, dict) and isinstance(last, dict)):
        return False
    return 2 * len(first.keys() & last.keys()) > min(len(first), len(last))


def _branches(folder: Folder) -> Iterator[Folder]:
    is_wandb = folder.name == "wandb" or any(
        tools.WANDB_RUN.fullmatch(inner.name) for inner in folder.folders
    )
    for inner in folder.folders:
        repeats = is_wandb and inner.name.startswith(("latest-run", "sweep-"))
        if not (repeats or inner.name.startswith(".")):
            yield inner


def _absorb_checkpoints(own: Run, branches: dict[str, list[Run]]) -> None:
    states = []
    for name, found in list(branches.items()):
        kind, step = naming.without_step(name)
        if step is None or len(found) != 1 or not naming.is_checkpoint(kind):
            continue
        run = found[0]
        # A folder such as `epoch_10` with settings of its own may be a run of that length.
        if naming.is_part(kind) or tools.STATE in run.names() or not run.names(Role.SETTINGS):
            del branches[name]
            if tools.STATE in run.names():
                states.append((step, run))
            else:
                own.absorb(run, (kind,), step)
    if states:  # each repeats the history so far
        own.absorb(max(states, key=lambda state: state[0])[1], ())
        own.tool = own.tool if own.tool == tools.HYDRA else tools.TRAINER


def _is_part(own: Run, name: str, run: Run, uses: Counter[str]) -> bool:
    """A folder is a run of its own if its files are like those beside it or above it."""
    if run.tool == tools.HYDRA or naming.is_repeat(name) or "=" in name:
        return False
    is_whole = run.names(Role.SETTINGS) and run.names(Role.RESULTS) & own.results
    if naming.is_part(name) or (own.results and naming.is_other_weights(name)):
        return not is_whole or bool(own.tool)
    # With no settings of its own, it holds another evaluation of the run that has them.
    is_run = own.place and own.names(Role.SETTINGS) and own.results & run.results
    if is_run and not run.names(Role.SETTINGS) and "#" not in naming.pattern(name):
        return True
    if own.tool == tools.TRAINER and not run.results:
        return True  # a saved model
    return all(uses[kind] == 1 for kind in run.names())


def _is_run_among(own: Run, runs: list[Run]) -> bool:
    """Whether a folder that holds runs is one too, rather than their summary or shared settings."""
    if not own.files or all(naming.is_repeat(run.place[-1]) for run in runs):
        return False
    if own.tool in (tools.HYDRA, tools.TRAINER) and own.results:
        return True
    theirs = set().union(*(run.names() for run in runs))
    if not own.results:
        return bool(own.place and own.names() & theirs)
    if own.names(Role.SETTINGS):
        return bool(own.results & theirs)
    are_bare = not any(run.names(Role.SETTINGS) for run in runs)
    return bool(own.place and are_bare and own.names(Role.RESULTS) & theirs)


def _refuse_two_trackers(folder: Folder, branches: dict[str, list[Run]]) -> None:
    """Nothing says which of W&B's runs is which of the others, so each would count twice."""
    if branches.get("wandb"):
        others = [run for name, found in branches.items() if name != "wandb" for run in found]
        others = [run for run in others if run.results and run.tool != tools.WANDB]
        uses = Counter(name for run in others for name in run.results)
        for run in others:
            if run.tool or any(uses[name] > 1 for name in run.results):
                other = next(name for name, found in branches.items() if run in found)
                message = f"{folder.path} has runs in wandb and in {other}, which may be the same"
                hint = (
                    f"give the folders of only one kind, such as {os.path.join(folder.path, other)}"
                )
                raise InputError("repeated-log", message, hint=hint)


def _joined(runs: list[Run]) -> list[Run]:
    """`configs/a` and `results/a` are one run, as are `csv/version_0` and `tb/version_0`."""
    named: dict[Place, list[Run]] = defaultdict(list)
    kept = []
    # Trees with the same files, such as `best/` and `final/`, hold different runs, failed or not.
    trees = {run: tuple(filter(naming.is_part, run.place)) for run in runs}
    saved: dict[Place, set[str]] = defaultdict(set)
    if not any(trees.values()):
        return runs
    for run, tree in trees.items():
        saved[tree] |= run.results
    for run, tree in trees.items():
        key = tuple(name for name in run.place if name not in tree)
        apart = (o for o in named[key] if saved[trees[o]].isdisjoint(saved[tree]))
        first = next((other for other in apart if not other.results & run.results), None)
        if key and first and "wandb" not in run.place:
            if not first.results:
                first.place = run.place
            first.absorb(run, tree)
        else:
            named[key].append(run)
            kept.append(run)
    return kept
