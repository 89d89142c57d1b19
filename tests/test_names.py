"""The tables of the backends with NumPy's API."""

import jax
import numpy as np
import pytest
import scipy
from opparity.candidate_backends import jax_names
from opparity.candidate_backends.api import Inexpressible, Spelling, numpy_names
from opparity.candidate_backends.spelling import spell
from opparity.cases.catalogue import OPS
from opparity.protocol.calls import Call

NUMPY = numpy_names("np", "scipy")
MODULES = {"np": np, "scipy": scipy, "jax": jax, "jnp": jax.numpy}
NUMPY_HOMES = np, np.ndarray, np.linalg, np.fft, scipy.special, scipy.linalg, scipy.fft
JAX_HOMES = jax.numpy, jax.nn, jax.lax, jax.lax.linalg, jax.scipy.special, jax.scipy.linalg
UNLIKE = """
    cummax cummin nn.functional.kl_div polar put scatter_add select sort split tril_indices
    triu_indices linalg.lu_factor linalg.lu_solve lu_solve svd triangular_solve
"""
"""The ops whose namesakes are other operations, or give other outputs."""


def spellings(line):
    return line if isinstance(line, list) else [line]


def main_form(op, names, **arguments):
    return spell(Call(OPS[op].signature, OPS[op].forms[0], arguments), "np", names)


def test_each_line_is_for_a_name_in_the_catalogue():
    assert jax_names.NAMES.keys() <= {form.path for op in OPS.values() for form in op.forms}


@pytest.mark.parametrize("table", [NUMPY, jax_names.OWN], ids=["numpy", "jax"])
def test_each_path_exists(table):
    variables = MODULES | {"input": jax.numpy.zeros(1), "indices": [0]}
    for line in table.values():
        for spelling in spellings(line):
            assert eval(spelling.path, variables), spelling.path


@pytest.mark.parametrize(
    ("table", "homes"), [(NUMPY, NUMPY_HOMES), (jax_names.NAMES, JAX_HOMES)], ids=["numpy", "jax"]
)
def test_each_namesake_has_been_looked_at(table, homes):
    left_out = [op for op in OPS.values() if op.name not in table and "__" not in op.name]
    namesakes = {
        op.name
        for op in left_out
        for name in (op.name, *op.aliases)
        if any(hasattr(home, name.rpartition(".")[2]) for home in homes)
    }
    assert sorted(namesakes - set(UNLIKE.split())) == []


def test_a_table_that_is_added_to_still_calls_no_namesake():
    names = NUMPY | {"dist": "np.distance", "sum": Spelling("np.total", "input, axis=dim?")}
    assert main_form("dist", names, input=0, other=0) == "np.distance(input, other)"
    assert main_form("sum", names, input=0) == "np.total(input)"
    assert main_form("sum", names, input=0, dim=0) == "np.total(input, axis=dim)"
    for op, arguments in ("select", {}), ("sum", {"keepdim": True}), ("max", {"dim": 0}):
        with pytest.raises(Inexpressible):
            main_form(op, names, input=0, **arguments)
