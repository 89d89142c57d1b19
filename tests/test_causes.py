"""Grouping by cause, and holding a run against known findings, through real workers."""

from functools import cache

import pytest
from opparity.reports.summary import fixed
from planted import BUGS, STAGES
from trials import Trials, accepted, failing

NEGATIVE = "with a negative value"


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    trials = Trials(tmp_path_factory.mktemp("trials"))
    yield trials
    trials.backend.close()


@pytest.fixture(scope="module")
def run(trials):
    def run(stage, known=None, seed=0, dtypes=("float32",)):
        return trials.run([STAGES[stage]] if stage else [], "digamma", dtypes, seed, known)

    return run


@pytest.fixture(scope="module")
def first_run(run):
    """With nothing known. Many tests start from the same one."""
    return cache(run)


def triggers(run):
    return sorted(finding.trigger for finding in failing(run))


@pytest.mark.parametrize(
    ("stage", "expected"),
    [
        ("slightly_off", [[]]),
        ("negative", [[NEGATIVE]]),
        ("long", [["from 32 elements"]]),
        ("negative_and_nan", [["with NaN"], [NEGATIVE]]),
        ("negative_and_long", [["from 32 elements"], [NEGATIVE]]),
        ("negative_and_strided", [["when non-contiguous"], [NEGATIVE]]),
        ("slightly_off_and_nan", [[], ["with NaN"]]),
    ],
)
def test_each_bug_is_one_finding_with_its_trigger(first_run, stage, expected):
    assert triggers(first_run(stage)) == expected


def test_an_id_outlasts_the_seed_and_another_bug(first_run):
    def ids(run):
        return {finding.id for finding in failing(run) if finding.trigger == [NEGATIVE]}

    alone = ids(first_run("negative"))
    assert alone == ids(first_run("negative", seed=3)) == ids(first_run("negative_and_nan"))
    assert len(alone) == 1


def on_two_seeds(rows):
    """The one that was accepted, and another. CI tries the former on the first row only."""
    repeats = [pytest.param(*row, 0, marks=pytest.mark.slow) for row in rows[1:]]
    return [(*rows[0], 0), *repeats, *((*row, 5) for row in rows)]


@pytest.mark.parametrize(
    ("old", "new", "trigger", "seed"),
    on_two_seeds(
        [
            ("negative", "negative_and_nan", "with NaN"),
            ("negative", "negative_and_long", "from 32 elements"),
            ("negative", "negative_and_strided", "when non-contiguous"),
            ("slightly_off", "slightly_off_and_nan", "with NaN"),
            ("far_below_zero", "far_from_zero", "with a magnitude of 10 or more"),
            ("negative", "long", "from 32 elements"),
        ]
    ),
)
def test_a_known_bug_passes_and_another_fails(run, first_run, old, new, trigger, seed):
    known = accepted(first_run(old))
    assert run(old, known, seed).exit_code == 0
    assert any(trigger in finding.trigger for finding in failing(run(new, known, seed)))


@pytest.mark.parametrize(
    ("old", "new", "seed"),
    on_two_seeds([("slightly_off", "ten_times_more_off"), ("shifted", "shifted_further")]),
)
def test_an_error_that_has_grown_fails_and_one_that_shrank_passes(run, first_run, old, new, seed):
    [finding] = failing(run(new, accepted(first_run(old)), seed))
    assert "its example is off by" in finding.grown
    assert run(old, accepted(first_run(new)), seed).exit_code == 0


def test_a_bug_that_spreads_to_a_dtype_fails_and_one_that_leaves_it_is_announced(run):
    both = ("bfloat16", "float32")
    spread = run("negative", accepted(run("negative_in_float32", dtypes=both)), 5, both)
    assert [finding.id.split("-")[1] for finding in failing(spread)] == ["bfloat16"]
    known = accepted(run("negative", dtypes=both))
    mended = run("negative_in_float32", known, 5, both)
    [gone] = [item for item in fixed(mended) if item.entry.kind == "value"]
    assert (mended.exit_code, gone.dtypes, gone.can_go) == (0, ["bfloat16"], False)
    entries = accepted(mended, known).contents.finding
    assert [entry.dtypes for entry in entries if entry.kind == "value"] == [["float32"]]


def test_accepting_again_changes_nothing(run, first_run):
    known = accepted(first_run("negative_and_nan"))
    assert accepted(run("negative_and_nan", known), known).contents == known.contents
    assert accepted(run("negative_and_nan"), known).contents == known.contents


@pytest.mark.parametrize(
    "name",
    [
        "cdist_reads_first_row_of_none",
        "clamp_min_bakes_scalar_into_cached_kernel",
        "pad_lacks_circular_mode",
        "pairwise_distance_has_another_default_eps",
        "dstack_crops_inputs_that_do_not_match",
        "hstack_returns_new_tensor_and_leaves_out_alone",
        "var_merges_blocks_without_their_means",
    ],
)
def test_every_sort_of_finding_can_be_known_and_then_fixed(trials, name):
    bug = BUGS[name]

    def run(plants, known=None, seed=0):
        return trials.run(plants, bug.op, ["float32"], seed, known)

    known = accepted(run([bug]))
    entries = {entry.id for entry in known.contents.finding if entry.kind in bug.kinds}
    assert entries
    for seed in (0, 5):
        again = run([bug], known, seed)
        assert not [f for f in again.cells[0].findings if f.kind in bug.kinds and not f.known]
        assert not entries & set(again.cells[0].gone)
    assert entries & set(run([], known, 5).cells[0].gone)
