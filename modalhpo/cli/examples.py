"""The examples at the end of each command's help."""

_LOG = "runs.csv --method optimizer --maximize accuracy"
_PREDICTIONS = "predictions.csv --model seed --individual id --prediction guess"

EXAMPLES = {
    "": ("demo", "audit optuna.db", "check claims.mhpo", "audit --help"),
    "audit": (
        "audit optuna.db",
        f"audit {_LOG} --params lr,momentum",
        "audit results.csv --method model --maximize accuracy --task dataset",
        "audit table.csv --columns methods --maximize accuracy",
        'audit optuna.db --claim "SGD beats Adam" --margin 0.005',
    ),
    "check": (
        "check claims.mhpo",
        "check claims.mhpo --const budget=5000 --data trials=new.csv",
        "check theories/ --timeout 60 --junit report.xml",
    ),
    "completion": ("completion bash",),
    "demo": ("demo", "demo example/"),
    "init": ("init optuna.db", f"init {_LOG} --params lr -o claims.mhpo"),
    "inspect": ("inspect optuna.db", f"inspect {_LOG}"),
    "lsp": ("lsp", "lsp --timeout 60"),
    "multiplicity": (f"multiplicity {_PREDICTIONS}",),
    "plan": (
        "plan --trials 6 --ratio 1.1 --budget 10000",
        "plan --trials 6 --ratio 1.1 --budget 10000 --chance 0.9 --power 80%",
    ),
    "reuse": ("reuse --test-size 10000 --queries 500",),
    "run": ("run compare.toml", 'run compare.toml --workers 4 --claim "new beats old"'),
}

_EXIT_STATUS = """\b
Exit status:
  0  as expected                      2  bad input
  1  a verdict against expectation    3  undecided"""


def epilog(command: str) -> str:
    """The mark \\b keeps a paragraph from being rewrapped."""
    examples = "".join(f"\n  modalhpo {example}" for example in EXAMPLES.get(command, ()))
    paragraphs = [f"\b\nExamples:{examples}"] if examples else []
    return "\n\n".join([*paragraphs, *([_EXIT_STATUS] if command in ("", "check", "run") else [])])
