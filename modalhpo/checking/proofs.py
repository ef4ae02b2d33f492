"""`prove`: runs the logic's prover, and lets no countermodel through unconfirmed."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from modalhpo.base.errors import InputError, Undecided
from modalhpo.base.text import counted, quoted
from modalhpo.checking.countermodels import refutation, sketch_of, successors_in, theory_lines
from modalhpo.checking.findings import Finding
from modalhpo.checking.models.judge import written_model_judge
from modalhpo.language.printing import written
from modalhpo.language.theory import Check, Prove, Verdict, WrittenModel
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Logic
from modalhpo.solver.kripke.normal import FRAMES, FrameConditions
from modalhpo.solver.kripke.prover import KripkeProver
from modalhpo.solver.kripke.structures import meets
from modalhpo.solver.outcomes import Countermodel, Proof
from modalhpo.solver.rewriting import Rewriter

_MOST_WORLDS_TOLD = 40
_LONGEST_LINE_TOLD = 2000


def validate(statement: Prove) -> None:
    """Raises `InputError` for a form that makes no sense in the statement's logic."""
    kinds: dict[str, type] = {}
    in_demon = statement.logic == "demon"
    for node in f.walk(statement.formula, statement.assuming or statement.formula):
        match node:
            case f.Atom(name) | f.Variable(name):
                if kinds.setdefault(name, type(node)) is not type(node):
                    message = f"{quoted(name)} is used both as a proposition and as a value"
                    raise InputError("type", message, node.span, "give them different names")
            case f.Chance():
                message = "chance(...) needs a search, and a proof has none"
                raise InputError("misplaced", message, node.span, "check it on a procedure")
            case f.Within() | f.Cost() if not in_demon:
                message = f"{statement.logic} has no budgets or costs"
                raise InputError("misplaced", message, node.span, "prove it in demon")
            case f.Box() | f.Diamond() | f.Share() | f.Common() | f.Announce() if in_demon:
                message = "the demon's logic has no relations or announcements"
                hint = "prove it in K, KD, KT, S4, KD45 or S5"
                raise InputError("misplaced", message, node.span, hint)
            case _:
                pass


def prove(statement: Prove) -> Finding:
    """Raises `Undecided` with neither a proof nor a countermodel."""
    statement = _with_plain_contests(statement)
    outcome = _settled(statement, statement.formula)
    if isinstance(outcome, Countermodel):
        return _refuted(statement, outcome)
    notes = (*outcome.notes, *_doubts_about_assumption(statement))
    return Finding(Verdict.HOLDS, notes=notes, obligation=outcome.obligation)


def _with_plain_contests(statement: Prove) -> Prove:
    """Contests between unrelated methods are just propositions, and the others compare scores."""
    nodes = list(f.walk(statement.formula, statement.assuming or statement.formula))
    contests = {written(node): node for node in nodes if isinstance(node, f.Beats)}
    if not contests or any(isinstance(node, f.Best) for node in nodes):
        return statement
    methods = [method for node in contests.values() for method in (node.winner, node.loser)]
    related = len(set(methods)) < len(methods)
    # A failure is like a very low score, but for this: of two failures neither wins by any margin.
    if related and any(node.margin < 0 for node in contests.values()):
        return statement
    taken = {node.name for node in nodes if isinstance(node, f.Atom | f.Variable)}
    if not taken.isdisjoint([*contests, *(_score(method).name for method in methods)]):
        return statement

    def plain(node: f.Expression) -> Formula | None:
        if not isinstance(node, f.Beats):
            return None
        if not related:
            return f.Atom(written(node))
        bar: f.Term = _score(node.loser)
        bar = f.Arithmetic("+", bar, f.Number(node.margin)) if node.margin else bar
        # As a claim, so that the scores are not taken for budgets.
        return f.Claim(written(node), f.Compare(">", _score(node.winner), bar))

    rewritten = Rewriter(plain)
    assuming = statement.assuming and rewritten(statement.assuming)
    return replace(statement, formula=rewritten(statement.formula), assuming=assuming)


def _score(method: str) -> f.Variable:
    return f.Variable(f"score of {method}")


def _settled(statement: Prove, formula: Formula) -> Proof | Countermodel:
    for attempt in _attempts(statement.logic, formula, statement.assuming):
        if isinstance(attempt, Proof) or _is_confirmed(statement, attempt):
            return attempt
    raise Undecided(
        "the model checker did not confirm the countermodel that was found; "
        "it may call for an irrational number, or for a term that has no value"
    )


def _attempts(
    logic: Logic, formula: Formula, assuming: Formula | None
) -> Iterator[Proof | Countermodel]:
    if logic != "demon":
        return KripkeProver(logic, formula, assuming).attempts()
    from modalhpo.solver.demon.prover import attempts

    return attempts(formula, assuming)


def _doubts_about_assumption(statement: Prove) -> tuple[str, ...]:
    """Anything follows from an assumption without a model, so a proof from one is refused."""
    if statement.assuming is None:
        return ()
    try:
        outcome = _settled(statement, f.Truth(False))
    except Undecided:
        return ("No model of the assumption was found. If it has none, the proof is vacuous.",)
    if isinstance(outcome, Proof):
        message = f"this cannot hold in every world of any model of {statement.logic}"
        hint = "anything would follow from it"
        raise InputError("impossible", message, statement.assuming.span, hint)
    return ()


def _is_confirmed(statement: Prove, counter: Countermodel) -> bool:
    model, name = counter.model, statement.name
    checks = [Check(name, model, f.Not(counter.formula), model.first_world)]
    if counter.assuming is not None:
        checks.append(Check(name, model, counter.assuming))
    try:
        judge = written_model_judge(model)
        if any(judge.check(check).verdict != Verdict.HOLDS for check in checks):
            return False
    except InputError:
        # Such as a share of nothing: the formula has no value there, so it is not false.
        return False
    return _belongs(model, statement.logic)


def _belongs(model: WrittenModel, logic: Logic) -> bool:
    """Whether the model, as written, is one of the logic's."""
    if logic == "demon":
        free = {a.world for a in model.actions if not a.cost and set(a.targets) == {0}}
        if len(free | {0}) < len(model.worlds):
            return False
    return all(meets(_frame(logic), rows) for rows in successors_in(model).values())


def _frame(logic: Logic) -> FrameConditions:
    return FRAMES["KD" if logic == "demon" else logic]


def _refuted(statement: Prove, counter: Countermodel) -> Finding:
    lines = theory_lines(statement.name.text, counter)
    model, start = counter.model, counter.model.first_world
    found = f"It is false at {start.text} in a model with {counted(len(model.worlds), 'world')}."
    if len(model.worlds) > _MOST_WORLDS_TOLD or max(map(len, lines)) > _LONGEST_LINE_TOLD:
        story = [found, "The countermodel is too long to print here. --json gives it in full."]
    else:
        why = written_model_judge(model).check(Check(statement.name, model, counter.formula, start))
        story = [found, *why.story, "To explore it, paste this into a theory:", *lines]
    return Finding(
        Verdict.FAILS,
        (*counter.remarks, *story),
        details={"countermodel": "\n".join(lines) + "\n"},
        obligation=partial(refutation, counter, _frame(statement.logic)),
        sketch=sketch_of(counter.model),
    )
