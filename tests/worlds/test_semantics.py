from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings

from modalhpo import InputError, Model
from modalhpo.checking.models.judge import written_model_judge
from modalhpo.language.theories import parse_theory
from modalhpo.language.theory import Check
from modalhpo.logic.names import Name
from modalhpo.worlds.writing import model_block
from tests.worlds.reference import Reference, Undefined, random_formula, random_model, seeds

KRIPKE = (Path(__file__).parent / "kripke.mhpo").read_text()
LAB = Model.from_text(KRIPKE, "lab")
REVIEWERS = Model.from_text(KRIPKE, "reviewers")


@pytest.mark.parametrize("check", parse_theory(KRIPKE).statements, ids=lambda c: c.name.text)
def test_the_example_models_give_their_verdicts(check):
    assert written_model_judge(check.subject).check(check).verdict == check.expect


@settings(max_examples=400)
@given(seeds)
def test_verdicts_and_errors_agree_with_the_reference(seed):
    random = Random(seed)
    model, formula = random_model(random, 4), random_formula(random, random.randint(1, 4))
    reference, judge = Reference(model), written_model_judge(model)
    for world in model.worlds:
        check = Check(Name("c"), model, formula, Name(world))
        try:
            expected = reference.holds(formula, world)
        except (Undefined, InputError):
            with pytest.raises(InputError, match="undefined"):
                judge.check(check)
            continue
        finding = judge.check(check)
        assert finding.verdict == ("holds" if expected else "fails")
        if not expected:
            assert finding.story[0] == f"At world '{world}':"
            ends = {end for arrow in finding.sketch.arrows for end in arrow[:2]}
            assert ends | {finding.sketch.at_fault} == set(finding.sketch.worlds)


@given(seeds)
def test_a_printed_model_reads_back(seed):
    model = random_model(Random(seed))
    [read] = parse_theory(model_block(model)).declarations
    ours, theirs = Reference(model), Reference(read)
    assert (ours.values, ours.pairs) == (theirs.values, theirs.pairs)
    assert read.actions == list(model.actions)


@pytest.mark.parametrize(
    ("formula", "at", "words"),
    [
        ("dnoe", None, "no world has a flag or value 'dnoe'; did you mean 'done'?"),
        ("true or sdg > 1", None, "did you mean 'sgd'?"),
        ("[beleif] done", None, "did you mean 'belief'?"),
        ("<t> done", None, "no relation or constant 't'"),
        ("share[r](done) > 0", None, "no relation 'r'"),
        ("common[belief, r] done", None, "no relation 'r'"),
        ("done", "strat", "no world 'strat'; did you mean 'start'?"),
        ("sgd", None, "holds values other than true and false"),
        ("J beats K", None, "`beats` is about searches"),
        ("best(J) > 1", None, "`best` is about searches"),
        ("chance(done) > 0", None, "`chance` is about searches"),
        ("[! done] <1> done", None, "inside an announcement"),
        ("cost(done) - cost(done) == 0", None, "at world 'stuck', this is infinity minus infinity"),
        ("adam / sgd < 1", None, "at world 'start', this divides by zero"),
        ("[! not done] share[belief](done) > 0", "start", "a share of nothing"),
    ],
)
def test_a_mistake_is_an_error_that_says_what_to_do(formula, at, words):
    with pytest.raises(InputError) as error:
        LAB.check(formula, at)
    assert words in str(error.value)


def test_a_term_may_be_undefined_where_it_is_not_read():
    assert LAB.check("cost(done) - cost(done) == 0", "start")
    assert LAB.check("sgd != 0 -> adam / sgd < 1")


def test_belief_needs_a_successor_unless_the_model_is_in_k():
    block = "{ world a { p } world b relation belief { a -> a } }"
    with pytest.raises(InputError, match="leads nowhere from world 'b'"):
        Model.from_text(f"model m {block}")
    assert Model.from_text(f"model m in K {block}").check("B p and B not p", "b")
    with pytest.raises(InputError, match="B follows the relation 'belief'"):
        REVIEWERS.check("B a_ran")


def test_values_may_be_missing_text_or_mixed():
    model = Model.from_text(
        'model m { world a { x = 0.1, f = "sqrt", p } world b { f = 3 } world c { x = 1/3 } }'
    )
    assert model.truths("x + 0.2 == 0.3").tolist() == [True, False, False]
    assert model.truths("x != 0.1").tolist() == [False, False, True]
    assert model.truths('f == "sqrt" or f == 3').tolist() == [True, True, False]
    assert "`x` is missing" in str(model.check("x > 0"))
    bounds = model.show("x")
    assert (bounds.lower * 10, bounds.upper * 3) == (1, 1)
    assert bounds.notes == ("Left out: 1 world where the value is missing.",)
    with pytest.raises(InputError, match="no value at world 'b'"):
        model.show("x", "b")


def test_a_formula_may_nest_far_deeper_than_the_stack():
    answer = REVIEWERS.check("[ann] [! true] " * 1500 + "b_ran", "only_a")
    assert answer.story[-1] == "  `b_ran` is false."
    assert len(answer.story) < 30


@pytest.mark.parametrize(
    ("model", "formula", "at", "story"),
    [
        (
            LAB,
            "<10> B sgd > adam + 0.5",
            "start",
            """At world 'start':
  `<10> B sgd > adam + 0.5` is false, as the least expected cost, 40, exceeds the budget 10.
  To reach `B sgd > adam + 0.5` most cheaply:
    at world 'start', pay 10 to go to 'left' (chance 0.25) or 'right' (chance 0.75)
    at world 'right', pay 0 to go to 'start'""",
        ),
        (
            REVIEWERS,
            "common[ann, bob] (a_ran or b_ran)",
            "both",
            """At world 'both':
  `common[ann, bob] (a_ran or b_ran)` is false, as 'bob' leads to world 'only_a', then 'ann' \
leads to world 'neither', where `a_ran or b_ran` is false.
At world 'neither':
  `a_ran` is false.
  `b_ran` is false.""",
        ),
        (
            REVIEWERS,
            "a_ran -> share[ann](a_ran) > 0.5",
            None,
            """False at 2 of 4 worlds.
At world 'both':
  `a_ran` is true.
  `share[ann](a_ran) > 0.5` is false, as `share[ann](a_ran)` is 0.5.
  `a_ran` is true at 1 of the 2 worlds that 'ann' leads to.""",
        ),
    ],
)
def test_a_failure_is_told_down_to_its_cause(model, formula, at, story):
    assert "\n".join(model.check(formula, at).story) == story


def test_an_unsure_goal_names_the_dead_end():
    model = Model.from_text("model m { world a world b { p } world c action a -> 0.9 b + 0.1 c }")
    assert "risks a dead end, such as world 'c'" in str(model.check("<1000> p", "a"))


def test_close_numbers_are_told_apart():
    assert "13.3333333333, exceeds the budget 13.3333333." in str(
        LAB.check("<13.3333333> adam > 91", "start")
    )
