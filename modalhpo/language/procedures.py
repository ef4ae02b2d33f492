"""Declarations of data, searches and procedures."""

from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, get_args

from modalhpo.base.addresses import Address, place_of
from modalhpo.base.errors import InputError, unknown_name
from modalhpo.language.clauses import by_name, declared, once_each, one_of
from modalhpo.language.expressions import Expressions
from modalhpo.language.syntax import Syntax
from modalhpo.language.theory import (
    Belief,
    Data,
    DataFile,
    DataSearch,
    Demon,
    Draw,
    Procedure,
    RatioSearch,
    Stopping,
)
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.selection import About, Layout, Sampler, Selection, StepChoice

MOST_GROUPS = 1_000_000
MOST_LOOKS = 5_000
MOST_TRIALS = 10_000_000
DEFAULT_CONFIDENCE = Fraction(95, 100)

_COUNTS = ("wins", "losses", "groups")
_FREEDOMS: tuple[Literal["box", "weighting"], ...] = ("box", "weighting")


def data(syntax: Syntax, expressions: Expressions, paths: Mapping[str, Path | Address]) -> Data:
    kind, head, files, block = syntax.parts
    name, settings = head.name(), once_each(block.parts if block else ())
    if "maximize" in settings and "minimize" in settings:
        raise InputError("duplicate", "a log has one objective", settings["minimize"].span)

    def column(setting: str) -> Name | None:
        return settings[setting].parts[0].name() if setting in settings else None

    def condition(setting: str) -> Formula | None:
        return expressions.formula(settings[setting].parts[-1]) if setting in settings else None

    def word(setting: str, choices: object) -> Any:
        stated = settings.get(setting)
        return stated and one_of(stated.parts[0], setting, get_args(choices))

    confidence = None if kind.text == "table" else DEFAULT_CONFIDENCE
    if stated := settings.get("confidence"):
        if confidence is None:
            hint = "declare it with 'log' to treat its rows as a sample"
            raise InputError("misplaced", "a table needs no confidence", stated.span, hint)
        confidence = expressions.finite(stated.parts[0])
        if not 0 < confidence < 1:
            raise InputError("range", "confidence lies between 0 and 100%", stated.span)
    params = None
    if stated := settings.get("params"):
        params = () if stated.parts[0].text == "none" else stated.parts[0].names()
    objective = column("maximize") or column("minimize")
    selection = Selection(
        method=column("method"),
        objective=objective,
        maximize="maximize" in settings if objective else None,
        params=params,
        cost=column("cost"),
        where=condition("where"),
        failed=condition("failed"),
        step=word("step", StepChoice),
        study=column("study"),
        average_repeats="average" in settings,
        paired=column("paired"),
        sampler=word("sampler", Sampler),
        about=word("about", About),
        trust=settings["trust"].parts[0].names() if "trust" in settings else (),
        task=settings["task"].parts[0].names() if "task" in settings else (),
        minimize_where=condition("minimize_where"),
        columns=word("layout", Layout),
        sheet=settings["sheet"].parts[0].unquoted if "sheet" in settings else None,
        span=name.span,
    )
    sources = tuple(_file(file, name.text, len(files.parts), paths) for file in files.parts)
    return Data(name, sources, selection, confidence)


def path_keys(syntax: Syntax) -> list[str]:
    """The names by which `--data` can replace this declaration's paths."""
    name, files = syntax.parts[1].unquoted, syntax.parts[2].parts
    return [key for file in files for key in _keys(file, name, len(files))]


def _keys(file: Syntax, data_name: str, files: int) -> list[str]:
    keys = [data_name] if files == 1 else []
    if method := file.parts[1]:
        keys.append(f"{data_name}.{method.unquoted}")
    return keys


def _file(
    file: Syntax, data_name: str, files: int, paths: Mapping[str, Path | Address]
) -> DataFile:
    string, method = file.parts
    replacements = [paths[key] for key in _keys(file, data_name, files) if key in paths]
    path = place_of(string.unquoted, Path(file.span.source.path).parent, string.span)
    label = method.unquoted if method else None
    return DataFile(replacements[0] if replacements else path, label, string.span)


def search(
    syntax: Syntax, expressions: Expressions, datasets: Mapping[str, Data]
) -> DataSearch | RatioSearch:
    head, *rest = syntax.parts
    if syntax.kind == "ratio_search":
        ratio = expressions.finite(rest[1])
        if ratio < 1:
            raise InputError("range", "a ratio is at least 1", rest[1].span)
        return RatioSearch(head.name(), _trials(rest[0], expressions), ratio)
    source, kept, *draws = rest
    by_name(method for draw in draws for method in draw.parts[0].parts)
    lines = tuple(_draw(draw, expressions) for draw in draws)
    data = declared(source, "table or log", datasets)
    has_tasks = data.selection.task or data.selection.columns in ("methods", "tasks")
    if has_tasks and (free := next((line for line in lines if line.freedom), None)):
        hint = "let the demon choose among them with 'keeping 90% of tasks'"
        raise InputError(
            "misplaced", "the trials of a task stand as they were run", free.methods[0].span, hint
        )
    if kept is None:
        return DataSearch(head.name(), data, lines)
    if not has_tasks:
        message = f"'{data.name.text}' has no tasks"
        raise InputError("misplaced", message, kept.span, "add 'task COLUMN' to its block")
    return DataSearch(head.name(), data, lines, _share_kept(kept.parts[0], expressions))


def _share_kept(share: Syntax, expressions: Expressions) -> Fraction:
    keeping = expressions.finite(share)
    if not 0 < keeping <= 1:
        hint = "write 90% or 0.9 to keep nine tenths"
        raise InputError("range", "the share kept is above 0 and at most 1", share.span, hint)
    return keeping


def _trials(count: Syntax, expressions: Expressions) -> int:
    return expressions.whole(count, "the number of trials", MOST_TRIALS)


def _draw(syntax: Syntax, expressions: Expressions) -> Draw:
    methods, form, *rest = syntax.parts
    counts, clauses = None, once_each(rest)
    if form.kind == "random":
        least, most = (_trials(end or form.parts[0], expressions) for end in form.parts)
        if least > most:
            raise InputError("range", "this range is empty", form.span, "put the smaller first")
        counts = range(least, most + 1)
    where = expressions.formula(clauses["where"].parts[0]) if "where" in clauses else None
    if "freedom" not in clauses:
        return Draw(methods.names(), counts, where)
    word, share = clauses["freedom"].parts
    freedom, keeping = one_of(word, "freedom", _FREEDOMS), _share_kept(share, expressions)
    if counts is None and freedom == "weighting":
        message = "a grid runs each configuration once, so it has no weights"
        raise InputError("misplaced", message, word.span, "use 'random' or 'any box'")
    return Draw(methods.names(), counts, where, freedom, keeping)


def procedure(
    syntax: Syntax, expressions: Expressions, searches: Mapping[str, DataSearch | RatioSearch]
) -> Procedure:
    head, *rest = syntax.parts
    clauses = once_each(rest)
    if "choose" not in clauses:
        raise InputError("missing", "this procedure has no search", head.span, "add 'choose NAME'")
    names = clauses["choose"].parts[0].parts
    chosen: Any = tuple(declared(name, "search", searches) for name in by_name(names).values())
    if len({type(search) for search in chosen}) > 1:
        message = "a procedure cannot mix searches over data with 'with ratio' searches"
        raise InputError("type", message, clauses["choose"].span)
    belief = _belief(clauses["believe"], expressions) if "believe" in clauses else Belief()
    demon: Demon = "reruns"
    if "demon" in clauses:
        demon = one_of(clauses["demon"].parts[0], "demon", get_args(Demon))
    return Procedure(head.name(), chosen, belief, demon)


def _belief(syntax: Syntax, expressions: Expressions) -> Belief | Stopping:
    first, second, *level = syntax.parts
    if second.kind == "when":
        _require_counts_free(second, expressions)
        within = expressions.whole(level[0], "the number of groups", MOST_LOOKS)
        return Stopping(_of_counts(expressions.formula(second.parts[0])), within, bool(first))
    groups = agree = expressions.whole(second, "the number of groups", MOST_GROUPS)
    if first.kind != "all":
        agree = expressions.whole(first, "the number of groups", MOST_GROUPS)
    if level:
        if agree % 2 == 0:
            raise InputError("range", "a vote needs an odd number of groups", first.span)
        chance = expressions.finite(level[0])
        if not Fraction(1, 2) < chance <= 1:
            raise InputError("range", "a vote's level is above 50%, up to 100%", level[0].span)
        return Belief(agree, groups, chance)
    if agree > groups:
        raise InputError("range", f"{agree:,} of {groups:,} groups can never agree", first.span)
    if 2 * agree <= groups:
        message = (
            f"{agree:,} of {groups:,} is no majority: it could believe a claim and its opposite"
        )
        raise InputError(
            "no-majority", message, syntax.span, f"ask for at least {groups // 2 + 1:,}"
        )
    return Belief(agree, groups)


def _require_counts_free(rule: Syntax, expressions: Expressions) -> None:
    """A constant called `groups` would silently make the rule another one."""
    spans = (part.span for part in rule.descendants() if part.spelling)
    looped = {source.text[start:end] for source, start, end in spans}
    for name in _COUNTS:
        if name in looped or expressions.is_defined(name):
            message = f"a stopping rule counts '{name}' itself, but the theory also declares it"
            raise InputError("name-taken", message, rule.span, "give yours another name")


def _of_counts(condition: Formula) -> Formula:
    for node in f.walk(condition):
        if isinstance(node, f.Variable):
            if node.name not in _COUNTS:
                raise unknown_name("count or constant", node.name, _COUNTS, node.span)
        elif isinstance(node, f.Measure | f.Modal) and not isinstance(node, f.Tail):
            message = "a stopping rule can only compare 'wins', 'losses' and 'groups' with numbers"
            raise InputError("misplaced", message, node.span)
    return condition
