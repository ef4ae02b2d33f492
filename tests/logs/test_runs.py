"""Folders with a folder or a file for each run."""

import argparse
import collections
import json
import math
import random

import numpy as np
import polars as pl
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

import modalhpo
from modalhpo.base.errors import InputError
from modalhpo.logs.frames import read_frame
from modalhpo.logs.runs import events, rows, values, yaml_text
from modalhpo.logs.tables.footer import without_footer
from tests.logs.made import write

LIGHTNING = "epoch,step,train_loss,val_acc\n0,9,2.0,\n0,9,,0.7\n1,19,1.0,\n1,19,,0.6\n2,29,0.5,\n"


def event_file(scalars=(), hparams=None, tensors=False):
    pytest.importorskip("tensorboard")
    from io import BytesIO

    from tensorboard.compat.proto.event_pb2 import Event
    from tensorboard.plugins.hparams.summary_v2 import hparams_pb
    from tensorboard.plugins.scalar.summary_v2 import scalar_pb
    from tensorboard.summary.writer.record_writer import RecordWriter

    written = [Event(wall_time=1e9, file_version="brain.Event:2")]
    written += [Event(summary=hparams_pb(hparams))] if hparams else []
    for step, (tag, value) in enumerate(scalars):
        simple = {"value": [{"tag": tag, "simple_value": value}]}
        written.append(Event(step=step, summary=scalar_pb(tag, value) if tensors else simple))
    writer = RecordWriter(stream := BytesIO())
    for event in written:
        writer.write(event.SerializeToString())
    return stream.getvalue()


@pytest.fixture
def folder(tmp_path):
    def fill(files):
        for name, content in files.items():
            if not isinstance(content, str | bytes):
                content = yaml.dump(content) if name.endswith("yaml") else json.dumps(content)
            write(tmp_path / "all" / name, content)
        return tmp_path / "all"

    return fill


def scores(source, name="acc", **options):
    """By the run's place. A failed run has None."""
    table = modalhpo.inspect(source, maximize=name, **options).table
    places = [table.place(row).rpartition(", run ")[2] for row in range(len(table))]
    return {p: None if math.isnan(s) else s for p, s in zip(places, table.score.low, strict=True)}


def refusal(source, name="acc", **options):
    with pytest.raises(InputError) as caught:
        modalhpo.inspect(source, maximize=name, **options)
    return f"{caught.value.message}; {caught.value.hint}"


def state(step, *accuracies, **more):
    history = [{"step": 10 * n, "eval_acc": a} for n, a in enumerate(accuracies, 1)]
    return {"global_step": step, "log_history": history, **more}


@pytest.mark.parametrize(
    ("name", "objective", "trials", "scored", "best"),
    [
        ("hf", {"maximize": "eval_accuracy"}, 16, 8, 0.8455882353),
        ("hf-checkpoints", {"minimize": "eval_loss"}, 1, 1, 0.8508255482),
        ("hf-checkpoints", {"minimize": "eval_loss", "step": "best"}, 1, 1, 0.8479371667),
        ("lightning", {"maximize": "val_acc"}, 20, 18, 0.9987999797),
        ("hydra", {"minimize": "mean_points.distortion"}, 14, 14, 0.1354279123),
        ("wandb", {"maximize": "val_accuracy"}, 34, 23, 86.17),
        ("plain", {"maximize": "metrics_val_last_weights.accuracy"}, 37, 34, 0.9209849684),
        ("plain", {"maximize": "metrics_val_best_weights.accuracy"}, 37, 34, 0.9417523734),
        ("tensorboard", {"maximize": "val_acc"}, 24, 8, 0.1529999971),
    ],
)
def test_public_folders(public_data, name, objective, trials, scored, best):
    [read] = modalhpo.inspect(public_data / f"runs-{name}", **objective).methods.values()
    assert (read.trials, read.trials - read.failed) == (trials, scored)
    assert read.best == pytest.approx(best, abs=1e-10)


ONE, TWO, LR = {"acc": 1}, {"acc": 2}, {"lr": 0.1}
LAYOUTS = {
    "Ray's file names": (
        {"a/params.json": LR, "a/result.json": ONE, "b/params.json": LR, "b/error.txt": "oom"},
        {"a": 1, "b": None},
    ),
    "progress.csv": ({"a/progress.csv": "epoch,acc\n0,3\n1,1\n"}, {"a": 1}),
    "Keras Tuner's file name": ({"a/trial.json": ONE, "b/trial.json": TWO}, {"a": 1, "b": 2}),
    "a file for each run": (
        {"m/seed0.json": ONE, "m/seed1.json": TWO},
        {"m/seed0": 1, "m/seed1": 2},
    ),
    "named files": ({"wide.json": ONE, "deep.json": TWO}, {"wide": 1, "deep": 2}),
    "named YAML files": ({"m/wide.yaml": ONE, "m/deep.yaml": TWO}, {"m/wide": 1, "m/deep": 2}),
    "numbered pairs of files": (
        {"config_1.json": LR, "results_1.json": ONE, "config_2.json": LR, "results_2.json": TWO},
        {"1": 1, "2": 2},
    ),
    "files named after the run": (
        {"a/a_results.json": ONE, "b/b_results.json": TWO},
        {"a": 1, "b": 2},
    ),
    "folders within a run": (
        {"a/config.yaml": LR, "a/logs/x.json": {"n": 1}, "a/metrics/final.json": ONE},
        {"a": 1},
    ),
    "seeds below shared settings": (
        {"a/config.yaml": LR, "a/results.json": {"acc": 1.5}}
        | {"a/seed_0/results.json": ONE, "a/seed_1/results.json": TWO},
        {"a/seed_0": 1, "a/seed_1": 2},
    ),
    "runs in runs": (
        {"a/params.json": LR, "a/m.json": ONE, "a/b/params.json": LR, "a/b/m.json": TWO},
        {"a": 1, "a/b": 2},
    ),
    "a folder for each epoch": ({"a/epoch_9/m.json": TWO, "a/epoch_10/m.json": ONE}, {"a": 1}),
    "a file for each epoch": ({"a/eval_step9.json": TWO, "a/eval_step10.json": ONE}, {"a": 1}),
    "two trees": (
        {
            "configs/a/c.yaml": LR,
            "configs/b/c.yaml": LR,
            "results/a/m.json": ONE,
            "results/b/m.json": TWO,
        },
        {"results/a": 1, "results/b": 2},
    ),
    "a tree of files of settings": (
        {"configs/a.yaml": LR, "configs/b.yaml": LR, "results/a.json": ONE, "results/b.json": TWO},
        {"results/a": 1, "results/b": 2},
    ),
    "other folders": (
        {"a/m.json": ONE, "b/m.json": TWO, "data/iris.csv": "x,y\n1,2\n", "plots/p.png": ""},
        {"a": 1, "b": 2},
    ),
    "a run that saved nothing": (
        {"run1/m.json": ONE, "run2/out.log": "oom"},
        {"run1": 1, "run2": None},
    ),
    "an empty file": ({"a/m.json": ONE, "b/m.json": ""}, {"a": 1, "b": None}),
    "a run called test": ({"test/m.json": ONE, "b/m.json": TWO}, {"test": 1, "b": 2}),
    "printed output on top": (
        {"a/m.json": ONE, "b/m.json": TWO, "x.log": "a\nb,c\n"},
        {"a": 1, "b": 2},
    ),
    "settings on top": ({"a/m.json": ONE, "b/m.json": TWO, "sweep.json": LR}, {"a": 1, "b": 2}),
    "the best on top": ({"a/m.json": ONE, "b/m.json": TWO, "best.json": TWO}, {"a": 1, "b": 2}),
    "another table on top": (
        {"a/m.json": ONE, "b/m.json": TWO, "t.csv": "x\n1\n2\n"},
        {"a": 1, "b": 2},
    ),
    "spellings": ({"a/m.json": ONE, "b/m.json": {"Acc": 2}}, {"a": 1, "b": 2}),
    "a status": (
        {"a/m.json": ONE | {"status": "crashed"}, "b/m.json": TWO | {"status": "ok"}},
        {"a": None, "b": 2},
    ),
    "one run": ({"config.json": LR, "history.json": {"acc": [3, 2, 1]}}, {"all": 1}),
    "one run's rows": ({"args.yaml": LR, "results.csv": "epoch,acc\n1,3\n2,1\n"}, {"all": 1}),
    "one Lightning run": ({"hparams.yaml": LR, "metrics.csv": "step,acc\n1,3\n2,1\n"}, {"all": 1}),
    "one run without settings": ({"log.csv": "epoch,acc\n1,3\n2,1\n"}, {"all": 1}),
    "one Hydra job": ({".hydra/config.yaml": LR, "points.csv": "acc\n3\n1\n"}, {"all": 1}),
    "Sacred": ({"1/metrics.json": {"acc": {"steps": [0, 1], "values": [3, 1]}}}, {"1": 1}),
    "a crash above the seeds": (
        {"run1/seed_0/m.json": ONE, "run2/seed_0/train.log": "", "run2/seed_1/model.pt": ""},
        {"run1/seed_0": 1, "run2/seed_0": None, "run2/seed_1": None},
    ),
    "a crash of all seeds": (
        {"a/seed_0/m.json": ONE, "b/c.yaml": LR, "b/seed_0/x.log": "", "b/seed_1/x.log": ""},
        {"a/seed_0": 1, "b/seed_0": None, "b/seed_1": None},
    ),
    "a crash among hashes": (
        {"a3f9c2/m.json": ONE, "9d1e4b/model.pt": ""},
        {"a3f9c2": 1, "9d1e4b": None},
    ),
    "a crash among names": (
        {"wide/m.json": ONE, "deep/slurm-1.out": "", "slurm_logs/1.out": "", "misc/a.png": ""},
        {"wide": 1, "deep": None},
    ),
    "a crash among files": (
        {"m/seed0.json": ONE, "m/seed0.log": "", "m/seed1.log": "", "m/seed1.err": ""}
        | {"m/seed2.json": TWO},
        {"m/seed0": 1, "m/seed1": None, "m/seed2": 2},
    ),
    "a crash that saved its error": (
        {"run1/m.json": ONE, "run2/m.json": TWO, "run3/error.json": {"error": "oom"}},
        {"run1": 1, "run2": 2, "run3": None},
    ),
    "a crash in another tree": (
        {"results/r1/m.json": ONE, "results/r2/m.json": TWO}
        | {f"logs/r{n}/train.log": "" for n in (1, 2, 3)},
        {"results/r1": 1, "results/r2": 2, "logs/r3": None},
    ),
    "a crash in one of two like trees": (
        {"best/r1/m.json": ONE, "best/r2/c.yaml": LR}
        | {"final/r1/m.json": TWO, "final/r2/m.json": TWO},
        {"best/r1": 1, "best/r2": None, "final/r1": 2, "final/r2": 2},
    ),
    "tasks with and without numbers": (
        {"m/config.yaml": LR, "m/cifar10.json": ONE, "m/cifar100.json": ONE, "m/mnist.json": TWO},
        {"m/cifar10": 1, "m/cifar100": 1, "m/mnist": 2},
    ),
    "files that sum up": (
        {"m/seed0.json": ONE, "m/seed1.json": ONE, "m/mean.json": TWO, "m/std.json": TWO},
        {"m/seed0": 1, "m/seed1": 1},
    ),
    "folders that sum up": (
        {f"m/{name}/m.json": ONE for name in ("run_0", "run_1")}
        | {"m/config.yaml": LR, "m/average/m.json": TWO, "m/best/m.json": TWO},
        {"m/run_0": 1, "m/run_1": 1},
    ),
    "a copy": ({"a/m.json": ONE, "b/m.json": TWO, "best/m.json": TWO}, {"a": 1, "b": 2}),
    "methods named like summaries": (
        {"add/m.json": ONE, "mean/m.json": TWO, "ema/m.json": TWO},
        {"add": 1, "mean": 2, "ema": 2},
    ),
    "a row for each fold": ({"a/cv.csv": "fold,acc\n0,1\n1,3\n"}, {"a": 2}),
    "classes beside the whole": (
        {"a/metrics.json": ONE, "a/classes.csv": "class,acc\n0,0\n1,2\n"},
        {"a": 1},
    ),
    "a level that rises": ({"a/h.csv": "epoch,level,acc\n0,1,3\n1,2,1\n"}, {"a": 1}),
    "a scheduled rate": (
        {"a/c.yaml": {"n": 1}, "a/iter_100.json": TWO | LR, "a/iter_200.json": ONE | {"lr": 0}},
        {"a": 1},
    ),
    "predictions": ({"a/m.json": ONE, "a/test_predictions.csv": "acc\n0\n0\n"}, {"a": 1}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_home_made_layouts(folder, layout):
    files, expected = LAYOUTS[layout]
    assert scores(folder(files)) == expected


@pytest.mark.parametrize(
    ("name", "text", "objective"),
    [
        ("h.json", '{"acc": [0.5, 0.9, 0.7]}', "acc"),
        ("h.json", '[{"acc": 0.5}, {"acc": 0.9}, {"loss": 1}, {"acc": 0.7}]', "acc"),
        ("h.json", '{"acc": 0.5}\n{"acc": 0.9}\n{"acc": 0.7}\n{"ac', "acc"),
        ("h.json", '{"history": [{"acc": 0.9}, {"acc": 0.7}]}', "acc"),
        ("h.json", '{"0": {"acc": 0.5}, "1": {"acc": 0.9}, "2": {"acc": 0.7}}', "acc"),
        ("h.json", '{"acc": {"2": 0.9, "10": 0.7}}', "acc"),
        ("h.jsonl", '{"acc": "n/a"}\n{"acc": "0.9"}\n{"acc": "0.7"}\n', "acc"),
        ("log.yaml", "acc: 0.9\n---\nacc: 0.7\n", "acc"),
        ("h.csv", "Run 1\n\nepoch;acc\r\n1;0,9\r\n2;0,7\r\n", "acc"),
        ("h.csv", "epoch,acc\n3,0.7\n2,0.9\n1,0.5\n", "acc"),
        ("h.csv", "epoch,acc\n1,0.5\n2,0.9\n3,0.6\n2,0.7\n", "acc"),
        ("h.csv", "epoch,acc,test\n1,0.9,\n2,0.7,\n3,,0.1\n", "acc"),
        ("h.csv", "epoch,phase,acc\n1,val,0.9\n2,val,0.7\n2,train,1\n", "val.acc"),
        ("h.csv", "step,tag,value\n1,acc,0.9\n2,acc,0.7\n2,loss,1\n", "acc"),
    ],
)
def test_curves_are_rows_or_lists(folder, name, text, objective):
    root = folder({f"a/{name}": text})
    assert scores(root, objective) == {"a": 0.7}
    assert scores(root, objective, step="best") == {"a": 0.9}


@pytest.mark.parametrize("end", ["nan", ""])
def test_a_run_that_diverged_has_failed(folder, end):
    root = folder({"a/h.csv": f"epoch,acc\n1,0.5\n2,0.9\n3,{end}\n", "b/m.json": ONE})
    assert scores(root) == {"a": None, "b": 1}


def test_files_that_disagree_must_be_chosen_between(folder):
    root = folder({"a/val.json": {"acc": 1, "n": 5}, "a/test.json": {"acc": 2, "n": 5}})
    assert "'test.acc' or 'val.acc'" in refusal(root)
    assert (scores(root, "val.acc"), scores(root, "test.acc")) == ({"a": 1}, {"a": 2})
    assert scores(root, "n") == scores(root, "val.n") == {"a": 5}


def test_a_final_value_agrees_with_the_curve_that_ends_in_it(folder):
    root = folder({"a/history.json": {"acc": [3, 1]}, "a/final.json": ONE})
    assert scores(root, step="best") == {"a": 3}


def test_what_cannot_be_read_is_named(folder):
    root = folder({"a/m.json": ONE, "a/classes.csv": "animal,f1\ncat,1\ndog,2\n"})
    assert "'classes.csv' are passed over" in modalhpo.inspect(root, maximize="acc").table.notes[0]
    assert "b/m.json: it is not valid JSON" in refusal(folder({"b/m.json": '{"acc": 0.'}))
    assert "line 2 is not valid YAML" in refusal(folder({"b/m.json": TWO, "b/c.yaml": "a: [\n"}))


@pytest.mark.parametrize("column", ["lr", "seed"])
def test_tables_of_trials_in_folders_are_not_taken_for_curves(folder, column):
    root = folder({f"{name}/trials.csv": f"{column},acc\n0.1,1\n0.2,2\n" for name in "ab"})
    assert "if its rows are trials" in refusal(root)


def test_tables_are_read_whatever_lies_beside_them(folder):
    table = "lr,acc\n0.1,1\n0.2,2\n"
    root = folder({"a.csv": table, "b.csv": table, "c.yaml": LR, "x/m.json": ONE, "y/m.json": TWO})
    read = modalhpo.inspect(root, maximize="acc").methods
    assert {name: method.trials for name, method in read.items()} == {"a": 2, "b": 2}
    assert "b.csv, row 3" in refusal(folder({"b.csv": "lr,acc\n0.1,1\n0.2,2,3,4\n0.3,1\n"}))


@pytest.mark.parametrize("header", ["iteration,lr", "seed,epoch", "trial,step"])
def test_a_table_of_trials_beside_settings_stays_one(folder, header):
    root = folder({"config.yaml": LR, "results.csv": f"{header},acc\n1,1,1\n2,2,2\n"})
    assert len(modalhpo.inspect(root, maximize="acc").table) == 2


def test_a_table_may_have_the_name_of_a_tools_file(folder):
    root = folder({"all_results.json": [ONE, TWO], "events.out.tfevents.csv": "acc\n1\n2\n"})
    assert len(modalhpo.inspect(root, maximize="acc").table) == 4


def test_links_are_followed_once(folder, tmp_path):
    root = folder({"in/a/m.json": ONE, "out/m.json": TWO}) / "in"
    for name, target in {"latest": root / "a", "up": tmp_path, "b": root.parent / "out"}.items():
        (root / name).symlink_to(target)
    assert scores(root) == {"a": 1, "b": 2}


def test_paths_give_columns_and_parameters(folder):
    names = ["sgd/lr=1e-3,batch_size=8/seed=0", "adam/lr=0.1_batch_size=16/seed=0"]
    root = folder({f"{name}/m.json": ONE for name in names})
    read = modalhpo.inspect(root, maximize="acc", method="path.1", where="lr < 0.01")
    assert list(read.methods) == ["sgd"]
    assert {"lr", "batch_size"} <= set(read.table.params)
    assert list(modalhpo.inspect(root, maximize="acc").methods) == ["all"]


def test_a_condition_can_name_a_folder(folder):
    assert scores(folder({"a/m.json": ONE, "b/m.json": TWO}), where='path.1 == "b"') == {"b": 2}


def test_runs_can_be_given_one_by_one(folder):
    root = folder({"a/config.yaml": LR, "a/m.json": ONE, "b/config.yaml": LR})
    assert scores([root / "a", root / "b"], method="lr") == {"a": 1, "b": None}


@pytest.mark.parametrize("pattern", ["*/*", "*/*/metrics.json", "*/*/history.csv"])
@pytest.mark.parametrize("method", ["path.1", "optimizer"])
def test_a_pattern_gives_what_its_folder_gives(folder, pattern, method):
    files = {
        "sgd/run_2/config.json": {"optimizer": "sgd"},
        "adam/run_2/config.json": {"optimizer": "adam"},
    }
    for name in ("adam", "sgd"):
        for n in range(2):
            run = f"{name}/run_{n}"
            files[f"{run}/config.json"] = {"optimizer": name, "lr": n, "out": f"all/{run}"}
            files[f"{run}/metrics.json"] = {"acc": n}
            files[f"{run}/history.csv"] = f"epoch,acc\n0,5\n1,{n}\n"
    root = folder(files)
    given = sorted(root.glob(pattern))
    assert scores(given, method=method) == scores(root, method=method)
    read = modalhpo.inspect(given, maximize="acc", method=method)
    assert [(own.trials, own.failed) for own in read.methods.values()] == [(3, 1), (3, 1)]
    assert "out" not in read.table.params


def test_a_short_history_does_not_turn_the_others_into_tables(folder):
    root = folder({"a/log.csv": "epoch,acc\n0,1\n", "b/log.csv": "epoch,acc\n0,5\n1,2\n"})
    assert scores(sorted(root.glob("*/*"))) == {"a": 1, "b": 2}


def test_chosen_files_bring_no_other_runs(folder):
    root = folder({f"r{n}/metrics.json": {"acc": n} for n in range(3)} | {"r3/train.log": ""})
    given = sorted(root.glob("*/metrics.json"))
    assert scores(given) == {"r0": 0, "r1": 1, "r2": 2, "r3": None}
    assert scores(given[:2]) == {"r0": 0, "r1": 1}


def test_tables_given_from_several_folders_stay_tables(folder):
    root = folder({f"{name}/results.csv": "lr,acc\n0.1,1\n0.2,2\n" for name in "ab"})
    assert len(modalhpo.inspect(sorted(root.glob("*/*")), maximize="acc").table) == 4


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a/r.csv": "class,acc\n0,1\n1,2\n"}, "'class0.acc' or 'class1.acc'"),
        ({"a/r.csv": "epoch,label,acc\n0,0,1\n0,1,2\n"}, "'label0.acc' or 'label1.acc'"),
        ({f"a/iteration_{n}.json": {"lr": n, "acc": n} for n in (1, 2)}, "in 'lr'"),
        ({f"a/iter_{n}/m.json": {"dropout": n, "acc": n} for n in (1, 2)}, "like trial_1"),
        ({"a/m.json": ONE, "a/ema/m.json": TWO}, "'ema/m.acc'"),
        ({"a/c.yaml": LR, "a/m.json": ONE, "a/teacher/m.json": TWO}, "'teacher/m.acc'"),
    ],
)
def test_an_ambiguous_layout_is_refused(folder, files, cause):
    assert cause in refusal(folder(files))


def test_what_may_be_a_run_is_never_dropped_in_silence(folder):
    root = folder({"a/m.json": ONE, "mean/m.json": TWO, "misc/model.pt": ""})
    table = modalhpo.inspect(root, maximize="acc").table
    assert sum(table.set_aside.values()) == 1
    assert "'mean' is read as a run" in table.notes[0]


def test_a_lightning_test_joins_its_fit(folder):
    tested, died = "epoch,step,acc\n0,0,{}\n".format, "epoch,step,train_loss\n0,9,2.0\n"
    logs = {8: (1, LIGHTNING), 9: (2, LIGHTNING), 10: (1, tested(3)), 11: (2, tested(4))}
    files = {}
    for number, (rate, log) in (logs | {12: (2, died)}).items():
        files |= {f"version_{number}/hparams.yaml": {"lr": rate}}
        files |= {f"version_{number}/metrics.csv": log}
    root = folder(files)
    assert scores(root) == {"version_8": 3, "version_9": 4, "version_12": None}
    assert scores(root, "val_acc") == {"version_8": 0.6, "version_9": 0.6, "version_12": None}


def test_trainer_takes_the_furthest_state_and_the_final_evaluation(folder):
    root = folder(
        {
            "a/checkpoint-20/trainer_state.json": state(20, 1, 9),
            "a/checkpoint-100/trainer_state.json": state(100, 1, 9, 2),
            "a/checkpoint-100/tokenizer.json": "{",
            "a/runs/Jan01_host/events.out.tfevents.1.host": "never read",
            "b/trainer_state.json": state(25, 1, 2),
            "b/checkpoint-10/trainer_state.json": state(10, 1),
            "b/best_model/config.json": {"dropout": 0.1},
            "b/all_results.json": {"eval_acc": 3},
            "b/eval_results.json": {"eval_acc": 3},
        }
    )
    assert scores(root, "eval_acc") == {"a": 2, "b": 3}
    assert scores(root / "a", "eval_acc", step="best") == {"a": 9}
    assert scores(root / "b/trainer_state.json", "eval_acc") == {"trainer_state.json": 2}


def test_a_reloaded_best_model_is_not_taken_for_the_last_step(folder):
    root = folder({"trainer_state.json": state(20, 9, 2), "all_results.json": {"eval_acc": 9}})
    assert "'all_results.eval_acc' or 'trainer_state.eval_acc'" in refusal(root, "eval_acc")


@pytest.mark.parametrize("name", ["version_0/metrics.csv", "metrics.csv", "adam.csv"])
def test_a_lightning_log_is_one_trial(folder, name):
    path = folder({name: LIGHTNING}) / name
    assert list(scores(path, "val_acc").values()) == [0.6]
    assert list(scores(path.parent, "val_acc").values()) == [0.6]


def test_trials_numbered_by_step_stay_trials(folder):
    root = folder({"t.csv": "step,momentum,beta,acc\n1,0.9,,1\n2,,0.9,2\n3,0.5,,3\n"})
    assert len(modalhpo.inspect(root / "t.csv", maximize="acc").table) == 3


def test_a_hydra_job_holds_its_loggers(folder):
    job = {"mode": "MULTIRUN", "runtime": {"choices": {"optimizer": "sgd"}}}
    job["sweeper"] = {"_target_": "hydra_optuna_sweeper", "sampler": {"_target_": "TPESampler"}}
    files = {"multirun.yaml": {"lr": 5}}
    for number in "01":
        files |= {
            f"{number}/.hydra/config.yaml": {"lr": 0.1, "rate": "${lr}"},
            f"{number}/.hydra/hydra.yaml": {"hydra": job},
            f"{number}/csv/version_0/metrics.csv": LIGHTNING,
            f"{number}/csv/version_0/hparams.yaml": LR,
            f"{number}/wandb/run-20240101_000000-x{number}/files/wandb-summary.json": {
                "val_acc": 0.6
            },
        }
    read = modalhpo.inspect(folder(files), maximize="val_acc", method="optimizer", where="rate < 1")
    assert read.to_dict()["methods"] == {
        "sgd": {"trials": 2, "failed": 0, "best": 0.6, "independent": 0, "adaptive": 2}
    }


def test_wandb_counts_each_run_once(folder):
    config = {"lr": {"value": 0.1}, "_wandb": {"value": {"t": 1}}, "wandb_version": 1}
    files = {
        "run-20240101_000000-a/files/config.yaml": config,
        "run-20240101_000000-a/files/wandb-summary.json": TWO,
        "run-20240101_000000-a/files/media/table/t.json": TWO,
        "run-20240102_000000-a/files/wandb-summary.json": ONE,
        "run-20240103_000000-b/files/config.yaml": config,
        "offline-run-20240104_000000-c/run-c.wandb": "",
        "latest-run/files/wandb-summary.json": ONE,
        "sweep-x/config-a.yaml": config,
        "debug.log": "started",
    }
    root = folder({f"wandb/{name}": content for name, content in files.items()})
    assert list(scores(root / "wandb").values()) == [1, None]
    read = modalhpo.inspect(root, maximize="acc").to_dict()
    assert (read["params"], sum(read["set_aside"].values())) == (["lr"], 1)
    assert "may be the same" in refusal(
        folder({"logs/version_0/hparams.yaml": LR, "logs/version_0/metrics.csv": LIGHTNING})
    )


def test_tensorboard_layouts(folder):
    name = "events.out.tfevents.{}.host".format
    root = folder(
        {
            f"resumed/{name(1)}": event_file([("acc", 9)], LR),
            f"resumed/{name(2)}": event_file([("acc", 1), ("acc", 5)])[:-3],
            f"torch/{name(1)}": event_file(),
            f"torch/1700000000.5/{name(2)}": event_file([("acc", 2)], LR),
            f"torch/loss_val/{name(2)}": event_file([("loss", 7)]),
            f"torch/loss_train/{name(2)}": event_file([("loss", 6)]),
            f"torch/top1/train/{name(2)}": event_file([("top1", 6)]),
            f"torch/top1/val/{name(2)}": event_file([("top1", 8)]),
            f"loop/{name(1)}": event_file(),
            f"loop/1.5/{name(2)}": event_file([("acc", 3)], {"lr": 1}),
            f"loop/2.5/{name(2)}": event_file([("acc", 4)], {"lr": 2}),
            f"keras/train/{name(1)}": event_file([("epoch_acc", 8)], tensors=True),
            f"keras/validation/{name(1)}": event_file([("epoch_acc", 5)], tensors=True),
        }
    )
    assert scores(root) == {"resumed": 1, "torch": 2, "loop/1.5": 3, "loop/2.5": 4, "keras": None}
    assert scores(root, "loss/val")["torch"] == 7
    assert scores(root, "top1/val")["torch"] == 8
    assert scores(root, "validation.epoch_acc")["keras"] == 5
    assert modalhpo.inspect(root, maximize="acc").to_dict()["params"] == ["lr"]


def test_damaged_events_and_a_missing_library_are_errors(folder, monkeypatch):
    data = event_file([("acc", 1)])
    root = folder({"a/events.out.tfevents.1": data[:-5] + b"\x40" + data[-4:]})
    assert "damaged" in refusal(root)
    monkeypatch.setattr(events, "can_be_read", lambda: False)
    assert "pip install tensorboard" in refusal(root)
    assert scores(folder({"a/m.json": TWO})) == {"a": 2}


def searches(folder, settings):
    draw, files = random.Random(0), {}
    for method, lead in (("adam", 1), ("sgd", 0)):
        for number in range(40):
            run = f"{method}/run_{number}"
            files[f"{run}/config.yaml"] = settings(draw, number) | {
                "seed": number,
                "save": f"out/{run}",
                "exp_name": f"{method}{number}",
                "gpu": number % 8,
            }
            files[f"{run}/metrics.json"] = {"acc": lead + draw.random()}
    return folder(files)


@pytest.mark.parametrize(
    ("settings", "about", "verdict"),
    [
        (lambda draw, _: {"lr": draw.random()}, "searches", "defended"),
        (lambda draw, _: LR, "configurations", "fragile"),
    ],
)
def test_an_audit_tells_a_search_from_reseeding(folder, cli, settings, about, verdict):
    result = cli("audit", searches(folder, settings), "--method=path.1", "--maximize=acc", "--json")
    [pair] = json.loads(result.output)["pairs"]
    assert (pair["about"], pair["verdict"]) == (about, verdict)


def test_an_audit_does_not_pool_data_sets(folder, cli):
    root = searches(folder, lambda draw, n: {"lr": draw.random(), "dataset": "ab"[n % 2]})
    assert "2 data sets" in cli("audit", root, "--method=path.1", "--maximize=acc").output


def test_yaml_objects_are_read_and_never_run(tmp_path):
    saved = argparse.Namespace(lr=np.float64(0.25), sizes=(1, 2), more=collections.OrderedDict(a=1))
    expected = {"lr": 0.25, "sizes": [1, 2], "more": {"a": 1}}
    assert yaml_text.documents(yaml.dump(saved)) == [expected]
    yaml_text.documents(f"a: !!python/object/apply:os.mkdir ['{tmp_path}/made']")
    assert not (tmp_path / "made").exists()
    assert yaml_text.documents("a: &x {b: 1e-3}\nc: {<<: *x, d: no}")[0]["c"] == {
        "b": 1e-3,
        "d": "no",
    }


def test_yaml_that_stands_for_too_much_is_refused():
    lines = [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]" for n in range(20)]
    for text, why in (("\n".join(["a0: &a0 [1]", *lines]), "values"), ("[" * 10**5, "depth")):
        with pytest.raises(ValueError, match=why):
            yaml_text.documents(text)


WORDS = st.text("abc /:#-", max_size=5)
LEAVES = st.none() | st.booleans() | st.integers(-99, 10**9) | st.floats(allow_nan=False) | WORDS


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner)))
def test_yaml_is_read_as_pyyaml_reads_it(value):
    text = yaml.safe_dump(value)
    assert yaml_text.documents(text) == [yaml.safe_load(text)]


CELLS = st.just("") | st.floats(-1e20, 1e20).map(repr) | st.integers(0, 9999).map(str)


WORDS = st.sampled_from(["train", "train", "val", "mean", "phase", "NA", "nan", "inf", "e5", ""])


@given(st.lists(st.tuples(st.integers(0, 99).map(str), CELLS, CELLS), min_size=1, max_size=6))
def test_plain_tables_are_read_as_any_table_is(tmp_path_factory, cells):
    text = "step,val/acc,loss\n" + "".join(",".join(row) + "\n" for row in cells)
    path = tmp_path_factory.getbasetemp() / "plain.csv"
    path.write_text(text)
    assert values.plain_columns(text) == rows.columns_in(read_frame(path))


@given(st.lists(st.tuples(WORDS, st.sampled_from(["1", "2", "3"])), min_size=1, max_size=3))
@example([("train", "1"), ("val", "3"), ("mean", "2")])
@example([("train", "1"), ("val", "3"), ("val", "2")])
def test_so_are_those_with_a_column_of_words(tmp_path_factory, cells):
    text = "phase,acc\n" + "".join(",".join(row) + "\n" for row in cells)
    if (quick := values.plain_columns(text)) is not None:
        path = tmp_path_factory.getbasetemp() / "words.csv"
        path.write_text(text)
        assert repr(quick) == repr(rows.columns_in(without_footer(read_frame(path))))


def test_lists_of_fold_scores_raise_the_same_doubt_as_in_a_table(folder):
    scores = {"A": [0.7, 0.7, 0.7, 0.9], "B": [0.8, 0.8, 0.8, 0.8]}
    runs = {
        f"{m}/run_{n}/metrics.json": {"lr": n * 7 % 20, "acc": [s + n * 3 % 20 / 1e4 for s in own]}
        for m, own in scores.items()
        for n in range(20)
    }
    root = folder(runs)
    waiting = pl.DataFrame({"status": ["running"], "lr": [1]})  # a log that lacks the column
    for others in ({}, {"C": waiting}):
        methods = {"A": root / "A", "B": root / "B", **others}
        audit = modalhpo.audit(methods, maximize="acc", params="lr", sampler="random")
        assert "holds lists" in str(audit)
    folder({"B/run_20/metrics.json": {"lr": 3.5, "acc": "out of memory", "status": "failed"}})
    options = {"method": "path.1", "maximize": "acc", "params": "lr"}
    assert "holds lists" in str(modalhpo.audit(root, **options, sampler="random"))
    folder({"B/run_21/metrics.json": {"lr": 4.5, "acc": "oops"}})
    assert "run B/run_21: 'acc' holds 'oops'" in refusal(root)
