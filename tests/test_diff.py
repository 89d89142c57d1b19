"""`opparity diff`."""

import shutil

import pytest
from helpers import TESTS, opparity
from opparity.reports.diff import Change, compare
from synthetic_runs import cell, finding, gap, run_of, stored, unchecked


def var(*findings, **fields):
    return run_of(cell("var", "float32", *findings, **fields))


def counts(diff):
    return len(diff.new), len(diff.fixed)


def test_each_sort_of_change_is_grouped_by_cause():
    halves, bug, other = ("float16", "bfloat16"), finding(), finding("shape")
    old = run_of(*(cell("var", d, bug) for d in halves), *(cell("pad", d) for d in halves))
    new = run_of(*(cell("var", d) for d in halves), *(cell("pad", d, other) for d in halves))
    diff = compare(old, new)
    assert [(c.op, c.dtypes) for c in diff.new] == [("pad", list(halves))]
    assert [(c.op, c.dtypes) for c in diff.fixed] == [("var", list(halves))]
    assert diff.newly_passing == [Change("var", list(halves), "was error")]
    assert diff.is_worse and not diff.no_longer_checked and not diff.caveats


@pytest.mark.parametrize(("kind", "worse"), [("value", 1), ("missing", 1), ("precision", 0)])
def test_a_new_warning_alone_is_no_worse(kind, worse):
    diff = compare(var(), var(finding(kind)))
    assert counts(diff) == (1, 0) and diff.is_worse == worse


@pytest.mark.parametrize(
    ("new", "how"),
    [
        (run_of(cell("pad", "float32")), "was error, now not run"),
        (run_of(not_run=[("var", "float32")]), "was error, now not run"),
        (run_of(gap("var", "float32")), "was error, now gap"),
        (run_of(unchecked("var", "float32")), "was error, now unchecked"),
        (var(forms={"method": 5}), "the function form, where the old run has a finding"),
        (var(decisive_gradients=None), "gradients, where the old run has a finding"),
    ],
)
def test_what_is_no_longer_checked_is_not_fixed(new, how):
    diff = compare(var(finding("gradient")), new)
    assert diff.no_longer_checked == [Change("var", ["float32"], how)]
    assert diff.is_worse and not diff.fixed


def test_a_gap_is_fixed_only_by_being_checked():
    old = run_of(gap("var", "float32"))
    assert counts(compare(old, var())) == (0, 1)
    for new in (run_of(unchecked("var", "float32")), run_of(cell("pad", "int8"))):
        diff = compare(old, new)
        assert counts(diff) == (0, 0) and not diff.is_worse


@pytest.mark.parametrize(
    ("fields", "same"),
    [
        ({"tag": "a1", "symptom": "other", "trigger": ["with inf"]}, True),
        ({"trigger": ["with NaN", "from length 33"]}, True),
        ({"trigger": ["from length 1,025"]}, True),
        ({"trigger": ["with NaN", "from length 32", "with dim=1"]}, True),
        ({"symptom": ""}, True),
        ({"trigger": ["with inf", "from length 32"]}, False),
        ({"symptom": "loses a NaN"}, False),
        ({"kind": "shape"}, False),
    ],
)
def test_matching(fields, same):
    old = var(finding(trigger=["with NaN", "from length 32"]))
    new = var(finding(**{"tag": "b2"} | fields))
    assert counts(compare(old, new)) == counts(compare(new, old)) == ((0, 0) if same else (1, 1))


@pytest.mark.parametrize(("need", "same"), [("from {} elements", True), ("with dim={}", False)])
def test_only_a_size_may_differ(need, same):
    old, new = (var(finding(tag=str(n), trigger=[need.format(n)])) for n in (1, 2))
    assert (counts(compare(old, new)) == (0, 0)) == same


def test_a_second_bug_does_not_hide_behind_the_first():
    first = finding()
    diff = compare(var(first), var(first, finding(tag="b2", trigger=["with NaN"])))
    assert [cause.finding.id for cause in diff.new] == ["var-float32-value-b2"]


@pytest.mark.parametrize("fields", [{"seed": 1}, {"cases_per_cell": 10}])
def test_other_cases_are_a_caveat(fields):
    [caveat] = compare(var(finding()), run_of(cell("var", "float32"), **fields)).caveats
    assert "may only not have been drawn" in caveat


def test_the_command(tmp_path):
    stored(var(), tmp_path / "good")
    stored(var(finding(trigger=["with NaN"])), tmp_path / "bad")
    worse = opparity("diff", "good", "bad", cwd=tmp_path)
    assert worse.returncode == 1
    assert "New (1)\n  var [error: value] in float32, only with NaN" in worse.stdout
    better = opparity("diff", "bad", "good", "--markdown", cwd=tmp_path)
    assert better.returncode == 0
    assert "### Fixed (1)" in better.stdout and "### Newly passing (1)" in better.stdout
    absent = opparity("diff", "good", "nowhere", cwd=tmp_path)
    assert absent.returncode == 2 and "nowhere is not an opparity run" in absent.stderr


def test_a_version_1_run_is_no_worse_than_itself(tmp_path):
    shutil.copytree(TESTS / "stored/run-v1", tmp_path / "old")
    result = opparity("diff", "old", "old", cwd=tmp_path)
    assert result.returncode == 0 and "0 new, 0 fixed" in result.stdout
