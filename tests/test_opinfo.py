"""The reference agrees with cases that no one here wrote."""

import pytest
from helpers import CHOSEN
from opinfo import AGREED, entries, is_disagreement, tally

each_op = pytest.mark.parametrize("op", CHOSEN, ids=lambda op: op.name)


def assert_agrees(op, counts):
    assert [key for key in counts if is_disagreement(key[1])] == []
    assert counts["sample", AGREED] or not entries()[op.name]


@each_op
def test_the_first_samples_and_all_error_inputs(op):
    assert_agrees(op, tally(op, [op.main_dtype], most=12))


@pytest.mark.slow
@each_op
def test_all_samples_in_all_dtypes(op):
    assert_agrees(op, tally(op, op.dtypes))
