"""`prove`: the Logics Workbench formulas, random formulas beside Z3, and the demon's logic.

The clock on a formula runs from its theory text to its verdict: parsing, deciding and, for a
refutation, shrinking, confirming and printing the countermodel. Imports come before it.
"""

import lzma
import re
import time
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from random import Random

import z3

from benchmarks import measure
from benchmarks.measure import Row, Timing
from modalhpo.base.deadline import time_limit
from modalhpo.base.errors import OutOfTime, Undecided
from modalhpo.checking.proofs import prove, validate
from modalhpo.language.theories import parse_theory
from modalhpo.logic import formulas as f

LIMIT = 2
CEGARBOX = {"K": 359, "S4": 275}
SPELLING = {"~": "not ", "&": "and", "v": "or", "box": "[r] ", "dia": "<r> "}
DEMON = """
def skeptic(p, t) = B p and not <t> B not p
prove budgets_add in demon: <t> <s> p -> <t + s> p
prove skeptic_is_defended in demon: not (<t> skeptic(p, t) and <t> skeptic(not p, t))
prove belief_is_not in demon: defended(p, t) expect fails
prove not_over_or in demon: <t> (p or q) -> <t> p or <t> q expect fails
"""


def verdict(text: str) -> str:
    """`unknown` stands for anything later than the limit."""
    start = time.perf_counter()
    try:
        with time_limit(LIMIT):
            statement = parse_theory(text).statements[0]
            validate(statement)
            found = prove(statement).verdict
    except (OutOfTime, Undecided):
        return "unknown"
    return found if time.perf_counter() - start <= LIMIT else "unknown"


def theory_of(formula: str, logic: str) -> str:
    text = re.sub(r"~|&|\b(v|box|dia)\b", lambda word: SPELLING[word[0]], formula)
    return f"prove it in {logic}: {text}"


def workbench(folder: Path, logic: str) -> Row:
    missed: Counter[str] = Counter()
    total = 0
    start = time.perf_counter()
    for path in sorted(folder.glob(f"{logic.lower()}_*.txt.xz")):
        family = path.name.removesuffix(".txt.xz")
        expected = "holds" if family.endswith("_p") else "fails"
        for number, formula in re.findall(
            r"(\d+): (.*)", lzma.decompress(path.read_bytes()).decode()
        ):
            found = verdict(theory_of(formula, logic))
            if found not in (expected, "unknown"):
                raise AssertionError(f"{family} {number} {found}")
            total += 1
            missed[family] += found == "unknown"
    note = (
        f"{total - missed.total()} of {total} solved, text to verdict; CEGARBox++ solved "
        f"{CEGARBOX[logic]} in a separate run; missed: "
        + (", ".join(f"{count} of {family}" for family, count in (+missed).items()) or "none")
    )
    timing = Timing(time.perf_counter() - start, None)
    return Row(f"LWB in {logic}, {LIMIT} s a formula", timing, note=note)


def random_clause(random: Random, depth: int) -> str:
    literals = (
        random.choice(["", "not "])
        + (f"[r] {random_clause(random, depth - 1)}" if boxed else f"p{random.randrange(4)}")
        for boxed in (depth > 0 and random.random() < 0.5 for _ in range(3))
    )
    return f"({' or '.join(literals)})"


def first_order_verdict(text: str) -> str:
    """The standard translation, decided by Z3."""
    worlds = z3.DeclareSort("world")
    sees = z3.Function("r", worlds, worlds, z3.BoolSort())

    def at(world: z3.ExprRef, node: f.Formula) -> z3.BoolRef:
        match node:
            case f.Atom(name):
                return z3.Function(name, worlds, z3.BoolSort())(world)
            case f.Not(body):
                return z3.Not(at(world, body))
            case f.And(parts) | f.Or(parts):
                return (z3.And if isinstance(node, f.And) else z3.Or)([at(world, p) for p in parts])
            case _:
                other = z3.FreshConst(worlds)
                return z3.ForAll(other, z3.Implies(sees(world, other), at(other, node.body)))

    solver = z3.Solver()
    solver.set(timeout=1000 * LIMIT)
    solver.add(z3.Not(at(z3.Const("start", worlds), parse_theory(text).statements[0].formula)))
    return {"unsat": "holds", "sat": "fails"}.get(str(solver.check()), "unknown")


def hard_clause(random: Random) -> str:
    """With 4.26 of these for each name, a formula is hardest. They are why worlds go to Z3."""
    names = random.sample(range(120), 3)
    return f"({' or '.join(random.choice(['', 'not ']) + f'p{name}' for name in names)})"


def random_formulas(clauses: int, depth: int = 2) -> Row:
    random = Random(clauses)
    clause = partial(random_clause, depth=depth) if depth else hard_clause
    texts = [
        f"prove it in K: not ({' and '.join(clause(random) for _ in range(clauses))})"
        for _ in range(10)
    ]
    ours, theirs = (
        measure.call(partial(lambda decide: [*map(decide, texts)], decide), repeats=1)
        for decide in (verdict, first_order_verdict)
    )
    if any({*pair} == {"holds", "fails"} for pair in zip(ours.answer, theirs.answer, strict=True)):
        raise AssertionError(f"{ours.answer} against {theirs.answer}")
    late, peer_late = (timing.answer.count("unknown") for timing in (ours, theirs))
    note = f"undecided in {LIMIT} s: {late}, and {peer_late} by the peer"
    job = f"10 random formulas of K, {clauses} clauses of depth {depth}"
    return Row(job, ours, "Z3 on the first-order translation", theirs, note)


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    theories = {
        "one proof in KD45": "prove conceit in KD45: B (B p -> p)",
        "one refutation in KD45": "prove truth in KD45: B p -> p expect fails",
        "four statements in demon": DEMON,
    }
    for job, text in theories.items():
        (scratch / "proofs.mhpo").write_text(text)
        yield Row(f"{job}, whole process", measure.modalhpo("check", scratch / "proofs.mhpo"))
    verdict("prove imports in K: x > 1")
    yield from map(random_formulas, (10, 50, 500))
    yield random_formulas(511, depth=0)
    if data is not None:
        yield from (workbench(data / "lwb", logic) for logic in CEGARBOX)
