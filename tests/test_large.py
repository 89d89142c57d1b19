"""`--large`. Most of these let a smaller number stand for 2^31."""

import sys
from functools import partial

import numpy as np
import psutil
import pytest
import warm
from helpers import (
    FOUNDING_OPERATORS,
    TESTS,
    TORCH,
    environment,
    findings_of,
    switched_backends,
    the,
)
from opparity.candidate_backends import stretched
from opparity.cases.catalogue import OPS
from opparity.harness.cell import Tally, batches_of
from opparity.harness.execution import Executor
from opparity.harness.known.accepting import accept
from opparity.harness.known.entries import FORMAT_VERSION, Contents, Known
from opparity.harness.large import long_axes, stretching
from opparity.harness.large.checking import check_large
from opparity.harness.large.lengthening import ways_of
from opparity.harness.planning import Terms
from opparity.harness.run import new_run
from opparity.harness.scripts import script_for
from opparity.harness.settings import Settings
from opparity.protocol.arrays import Stretch, named_arrays
from opparity.protocol.dtypes import float32
from opparity.reports.diff import compare
from opparity.reports.model import BEYOND, LONG_AXIS, Cell
from opparity.reports.summary import headline

LIMIT = 2**20
BACKEND = "like-torch:large_bugs"


class Scaled:
    """Its bug is on until the next one is made."""

    def __init__(self, switched, bug, memory=None):
        self.settings = Settings(BACKEND, folders=(str(TESTS),), large=True, memory=memory)
        self.executor = Executor(switched(bug, self.settings), 20.0)

    def tally(self, op, dtype="float32", known=None):
        tally = Tally(Cell(op, dtype, decisive=1.0))
        tally.absorb(check_large(batches_of(op, dtype, 0, 1, known)[0], self.executor))
        tally.add_shares(False, 1.0, 1)
        tally.finished()
        return tally

    def run(self, op, known=None):
        run = new_run(self.settings, [(op, "float32")], [], known)
        run.cells = [self.tally(op, known=known).cell]
        return run


@pytest.fixture(scope="module")
def switched(tmp_path_factory):
    with switched_backends(tmp_path_factory.mktemp("bugs"), LIMIT=str(LIMIT)) as switched:
        yield switched


@pytest.fixture
def scaled(switched, monkeypatch):
    monkeypatch.setattr(stretching, "ELEMENTS", LIMIT + LIMIT // 32)
    monkeypatch.setattr(long_axes, "LENGTH", 300)
    return partial(Scaled, switched)


def errors_of(tally):
    return [draft for draft in tally.drafts.values() if draft.finding.severity == "error"]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "float16", "float64", "complex64"])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_folding_keeps_each_extreme_and_its_repeat(dtype, axis, monkeypatch):
    monkeypatch.setitem(stretched._BLOCK, False, 500)
    random, stretch = np.random.default_rng(axis), Stretch(7, 40)
    shape = [2, 3, 2]
    shape[axis] = 7
    tile = (random.normal(size=shape) * 20).astype(dtype)
    whole = np.tile(tile, stretch.counts(shape))
    assert stretched.folded(whole, axis, stretch, dtype, np) == (tile.tobytes(), [])
    whole.flat[random.choice(whole.size, 60)] = (random.normal(size=60) * 20).astype(dtype)
    folds = stretched.folded(whole, axis, stretch, dtype, np)[1]
    repeats = np.stack(np.split(whole, 40, axis)).reshape(40, -1).view(tile.real.dtype)
    extremes = np.stack([np.frombuffer(fold.data, repeats.dtype) for fold in folds])
    assert (extremes.min(0) == repeats.min(0)).all() and (extremes.max(0) == repeats.max(0)).all()
    for fold, values in zip(folds, extremes, strict=True):
        places = np.frombuffer(fold.repeats, np.int64)
        assert (repeats[places, np.arange(len(places))] == values).all()


@pytest.mark.slow
def test_every_op_gets_both_sorts_of_case_and_pytorch_passes_them(scaled):
    torch = scaled("")
    for op in FOUNDING_OPERATORS:
        cell = torch.tally(op).cell
        assert cell.triggers[BEYOND] and cell.triggers[LONG_AXIS] >= 5 and not cell.skipped, op
        assert not [f for f in cell.findings if f.severity == "error" and "2^31" in f.only]


def test_the_cases_are_as_large_as_promised():
    ways = list(ways_of(OPS["softmax"], float32, 0, Terms()))
    sorts = stretching.stretched_cases(ways, Terms())
    assert [next(cases).trial(Terms(), False).elements > 2**31 for cases in sorts] == [True] * 2
    trials = long_axes.long_trials(ways, Terms(), 2**25, lambda _: True)
    shapes = [x.shape for trial in trials for x in named_arrays(trial.call.arguments).values()]
    long = {(len(shape), shape.index(max(shape))) for shape in shapes if max(shape) > 65535}
    assert long == {(rank, axis) for rank in range(1, 5) for axis in range(rank)}


@pytest.mark.parametrize(
    ("op", "bug", "kinds"),
    [
        ("softmax", "gradient", {"gradient"}),
        pytest.param("dist", "stops", {"value"}, marks=pytest.mark.slow),
    ],
)
def test_a_fault_past_the_limit_has_a_script(op, bug, kinds, scaled, tmp_path):
    backend = scaled(bug)
    drafts = [d for d in errors_of(backend.tally(op)) if "2^31" in d.finding.only]
    assert {draft.finding.kind for draft in drafts} == kinds
    script = tmp_path / "script.py"
    description = backend.executor.backend.describe()
    script.write_text(script_for(drafts[0], description, backend.settings, "float32"))
    for planted, code in ((bug, 1), ("", 0)):
        variables = environment(BUG=planted, LIMIT=str(LIMIT))
        assert warm.run([sys.executable, script], tmp_path, variables, TORCH).returncode == code


def test_a_grid_limit_is_shrunk_to_its_length(scaled, monkeypatch):
    monkeypatch.setattr(long_axes, "LENGTH", 2**16 + 3)
    [draft] = errors_of(scaled("grid").tally("softmax"))
    assert draft.finding.kind == "raised" and "(1, 65536, 1)" in draft.finding.inputs[0]


@pytest.mark.parametrize(
    ("bug", "memory", "why"), [("", 0.1, "the budget is 0.1"), ("runs out", None, "ran out")]
)
def test_what_does_not_fit_is_not_checked(bug, memory, why, scaled, monkeypatch):
    monkeypatch.setattr(stretching, "ELEMENTS", 2**31 if memory else 2 * LIMIT)
    run = scaled(bug, memory).run("softmax")
    [cell] = run.cells
    assert BEYOND not in cell.triggers and all(why in line for line in cell.skipped)
    assert cell.skipped and cell.status not in ("pass", "error")
    assert "checked only in part" in headline(run)


def test_an_allocation_of_an_overflowed_size_is_an_error(scaled):
    assert [draft.finding.kind for draft in errors_of(scaled("size").tally("softmax"))] == [
        "raised"
    ]


def test_a_large_fault_can_be_known_and_is_seen_to_go(scaled, tmp_path):
    faulty, empty = scaled("wraps"), Contents(format_version=FORMAT_VERSION)
    known = Known(tmp_path, accept(faulty.run("clamp_min"), empty, "").contents)
    [entry] = known.contents.finding
    assert faulty.run("clamp_min", known).cells[0].status == "known"
    before, after = faulty.run("clamp_min"), scaled("").run("clamp_min", known)
    assert after.cells[0].gone == [entry.id]
    after.cells[0].forms = {"function": 1}
    assert len(compare(before, after).fixed) == 1
    del after.cells[0].triggers[BEYOND]
    assert compare(before, after).no_longer_checked and not compare(before, after).fixed


@pytest.mark.skipif(psutil.virtual_memory().available < 14e9, reason="it takes 9 GB")
@pytest.mark.slow
def test_an_index_that_wraps_at_2_to_the_31(tmp_path):
    options = ["--ops", "clamp_min", "--dtypes", "int8", "--cases", "1", "--large"]
    findings = findings_of(BACKEND, *options, cwd=tmp_path, BUG="wraps")
    finding = the(findings, "clamp_min", "value", "only with more than 2^31 elements")
    assert int(finding["elements"]) > 2**31
