"""At default settings, planted bugs are caught and correct implementations raise no error."""

import pytest
from opparity.reports.model import SEVERITIES
from planted import BUGS, CORRECT
from trials import Trials


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    trials = Trials(tmp_path_factory.mktemp("trials"))
    yield trials
    trials.backend.close()


def test_the_bugs_cover_every_kind():
    # Only an adapter that knows of a fallback can report one, and none does.
    assert {kind for bug in BUGS.values() for kind in bug.kinds} == set(SEVERITIES) - {"fallback"}


@pytest.mark.parametrize("name", BUGS)
def test_bug_is_caught_and_its_script_shows_it(trials, name):
    draft = trials.first_catch(BUGS[name])
    assert draft, "not caught"
    if draft.example.kind not in ("crash", "timeout") and draft.is_repeatable:
        assert trials.script_exit_code(draft, name) == 1
        assert trials.script_exit_code(draft, "") == 0


@pytest.mark.parametrize("name", CORRECT)
def test_correct_implementation_raises_no_error(trials, name):
    alarms = trials.false_alarms(CORRECT[name])
    assert [
        (dtype, draft.example.call_text, draft.example.message) for dtype, draft in alarms
    ] == []
