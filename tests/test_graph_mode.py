"""`--mode graph` with torch.compile, and the cases of backends that compile."""

import json

import pytest
from helpers import (
    TORCH,
    assert_script_shows,
    each_op,
    each_operator,
    findings_of,
    opparity,
    run_script,
    statuses,
    the,
)
from opparity.cases.case import seeded_case
from opparity.cases.values import MAKERS
from opparity.harness.planning import plan_case
from opparity.protocol.arrays import named_arrays
from opparity.protocol.dialect import Limits
from opparity.protocol.dtypes import float32
from opparity.protocol.programs import program_of
from test_cases import sizes_of

# Dynamo traces all the same, and a C++ compiler would only add minutes.
MODULE = """
import functools, os
import torch

compile = functools.partial(torch.compile, backend="eager")

def digamma(input, *, out=None):
    if os.environ["PLANT"] == "break":
        torch._dynamo.graph_break()
    result = torch.digamma(input, out=out)
    if os.environ["PLANT"] == "unknown" and torch.compiler.is_compiling():
        from torch.fx.experimental.symbolic_shapes import has_static_value
        if not all([has_static_value(n) for n in input.shape]):
            return result + 1
    return result

def __getattr__(name):
    return getattr(torch, name)
"""
DIGAMMA = "like-torch:mine", "--ops", "digamma", "--dtypes", "float32", "--mode", "graph"


def plans(op, limits):
    cases = (seeded_case(op, float32, 0, index, limits) for index in range(100))
    return [plan for plan in map(plan_case, cases) if plan.oracle]


@each_op
def test_few_shapes_keep_every_size_and_kind_of_values(op):
    made = plans(op, Limits(shapes=12))
    shapes = {repr([x[:2] for x in named_arrays(p.case.arguments).values()]) for p in made}
    # A mistake in another dtype becomes a valid case of its own.
    assert len(shapes) <= 13 + 12 * (op.dtypes[0].inexact or op.name.startswith("atleast"))
    assert set().union(*(plan.case.draw.triggers for plan in made)) >= sizes_of(op) | set(MAKERS)


@each_operator
def test_cases_share_graphs_and_one_with_unknown_axes_meets_two_sizes(op):
    sizes = {}
    for plan in plans(op, Limits(12, compiled=True, unknown_axes=True)):
        call = plan.checks[0].call
        program = program_of(call, repr(list(call.arguments)).replace("'", ""))
        shapes = tuple(x.shape for x in program.tensors.values())
        sizes.setdefault((program.key, bool(call.unknown)), set()).add(shapes)
    assert len(sizes) <= 13
    assert all(len(seen) == 1 + is_unknown for (_, is_unknown), seen in sizes.items())


@pytest.mark.slow
def test_inductor_wraps_a_limit_outside_the_dtype(tmp_path):
    selection = "--ops", "clamp", "--dtypes", "int8", "--mode", "graph"
    findings = findings_of("torch", *selection, cwd=tmp_path)
    assert_script_shows(the(findings, "clamp", "value"), "expected", tmp_path)
    assert json.loads((tmp_path / "opparity-run/run.json").read_text())["mode"] == "graph"
    assert opparity("replay", "opparity-run", cwd=tmp_path).returncode == 1


@pytest.mark.slow
def test_a_bug_that_needs_unknown_dimensions(tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    findings = findings_of(*DIGAMMA, cwd=tmp_path, PLANT="unknown")
    finding = the(findings, "digamma", "value", "with unknown dimensions")
    assert_script_shows(finding, "expected", tmp_path, imported=TORCH, PLANT="unknown")
    assert run_script(finding, tmp_path, imported=TORCH, PLANT="").returncode == 0


@pytest.mark.parametrize(
    "variables",
    [
        {"PLANT": "break"},
        pytest.param({"PLANT": "", "TORCHDYNAMO_DISABLE": "1"}, marks=pytest.mark.slow),
    ],
)
def test_a_fall_back_to_eager_is_a_gap(tmp_path, variables):
    (tmp_path / "mine.py").write_text(MODULE)
    assert the(findings_of(*DIGAMMA, cwd=tmp_path, **variables), "digamma", "fallback")
    assert statuses(tmp_path)["digamma", "float32"] in ("gap", "partial")


@pytest.mark.slow
def test_without_a_compiler_no_op_is_blamed(tmp_path):
    variables = {"CXX": "no-such-compiler", "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    result = opparity("run", "torch", *DIGAMMA[1:], cwd=tmp_path, **variables)
    assert result.returncode == 2 and "compiler" in result.stderr
