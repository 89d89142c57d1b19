"""At default settings, planted bugs are caught and correct implementations raise no error."""

from itertools import product

import pytest
from opparity.protocol.dtypes import DTYPES
from opparity.reports.model import SEVERITIES
from planted import BUGS, CORRECT
from trials import Trials, dtypes_of

SMALL = 16
# The bugs that no small case shows, and the most elements that their examples may have.
NEEDS_SIZE = {
    "clamp_vector_tail_forgets_max": 17,
    "special_digamma_launches_too_few_blocks": 1025,
    "cdist_matmul_path_takes_root_of_negative": 26 * 6,
    "cdist_manhattan_drops_last_partial_block": 33,
    "pairwise_distance_half_kernel_stops_at_1024": 1040,
    "var_counts_elements_in_half": 2064,
    "var_merges_blocks_without_their_means": 513,
    # These add up rounding errors, and so have no sharp threshold.
    "dist_accumulates_in_half": 256,
    "dist_stores_sum_of_squares_in_float16": 64,
    "cosine_similarity_accumulates_norms_in_half": 512,
    "var_accumulates_in_half": 64,
}


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    trials = Trials(tmp_path_factory.mktemp("trials"))
    yield trials
    trials.backend.close()


def test_the_bugs_cover_every_kind():
    # A fallback needs a device or a graph: test_devices.py and test_graph_mode.py plant those.
    assert {kind for bug in BUGS.values() for kind in bug.kinds} == set(SEVERITIES) - {"fallback"}


# Neighbours in one cell share its cases.
@pytest.mark.parametrize("name", sorted(BUGS, key=lambda x: (BUGS[x].op, dtypes_of(BUGS[x])[0])))
def test_bug_is_caught_and_shrunk_and_its_script_shows_it(trials, name):
    draft = trials.first_catch(BUGS[name])
    assert draft, "not caught"
    assert draft.finding.elements <= NEEDS_SIZE.get(name, SMALL)
    if draft.example.kind not in ("crash", "timeout") and draft.finding.example:
        assert trials.script_exit_code(draft, name) == 1
        assert trials.script_exit_code(draft, "") == 0


def correct_cells():
    """CI tries each in float32 and in one more dtype, which differs from op to op."""
    for turn, op in enumerate(sorted({plant.op for plant in CORRECT.values()})):
        plants = [plant for plant in CORRECT.values() if plant.op == op]
        first, *others = dtypes = dtypes_of(plants[0])
        inexact = [dtype for dtype in others if DTYPES[dtype].inexact]
        for dtype, plant in product(dtypes, plants):
            in_ci = dtype in (first, inexact[turn % len(inexact)])
            yield pytest.param(plant.name, dtype, marks=[] if in_ci else pytest.mark.slow)


@pytest.mark.parametrize(("name", "dtype"), list(correct_cells()))
def test_correct_implementation_raises_no_error(trials, name, dtype):
    alarms = [draft.finding for draft in trials.false_alarms(CORRECT[name], [dtype])]
    assert [(finding.id, finding.call, finding.message) for finding in alarms] == []
