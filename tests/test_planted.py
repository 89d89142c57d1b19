"""At default settings, planted bugs are caught and correct implementations raise no error."""

import pytest
from opparity.reports.model import SEVERITIES
from planted import BUGS, CORRECT
from trials import Trials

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


@pytest.mark.parametrize("name", BUGS)
def test_bug_is_caught_and_shrunk_and_its_script_shows_it(trials, name):
    draft = trials.first_catch(BUGS[name])
    assert draft, "not caught"
    assert draft.finding.elements <= NEEDS_SIZE.get(name, SMALL)
    if draft.example.kind not in ("crash", "timeout") and draft.finding.example:
        assert trials.script_exit_code(draft, name) == 1
        assert trials.script_exit_code(draft, "") == 0


@pytest.mark.parametrize("name", CORRECT)
def test_correct_implementation_raises_no_error(trials, name):
    alarms = [draft.finding for _, draft in trials.false_alarms(CORRECT[name])]
    assert [(finding.id, finding.call, finding.message) for finding in alarms] == []
