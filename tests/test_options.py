"""`[tool.opparity]`."""

import json

import pytest
from helpers import opparity, statuses
from opparity.harness.errors import RunError
from opparity.harness.options import chosen, nearest_config

ADAPTER = """
from opparity.candidate_backends.api import Supports
from plain_backend import PlainBackend


class Mine(PlainBackend):
    supports = Supports(dtypes=["int8", "float32"], invalid_calls=False, gradient_order=0)
    accuracy = {"flush_subnormals": True}
"""


def config(folder, text):
    (folder / "pyproject.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return nearest_config(folder)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("dtype = 'float32'", "unknown key 'dtype'. Did you mean 'dtypes'"),
        ("dtypes = ['fp16']", "dtypes: unknown dtype 'fp16'. Did you mean 'float16'"),
        ("ops = 'digama'", "Did you mean 'digamma'"),
        ("mode = 'grpah'", "mode: unknown value 'grpah'. Did you mean 'graph'"),
        ("cases = '50'", "cases: '50' will not do.* Did you mean 50"),
        ("cases = 0", "cases: 0 will not do"),
        ("timeout = nan", "timeout"),
        ("fail-on = ['warnings']", "Did you mean 'warning'"),
        ("supports = 3", "supports: this must be a table"),
        ("supports.layout = ['contiguous']", "Did you mean 'layouts'"),
        ("supports.layouts = ['contigous']", "Did you mean 'contiguous'"),
        ("supports.layouts = ['strided']", "must have 'contiguous' or 'aligned'"),
        ("supports.multiple_of = 8", "Did you mean 'multiples'"),
        ("supports.multiples = [1024, 1024]", "at most 65,536"),
        ("supports.invalid_calls = 'false'", "Did you mean false"),
        ("supports.fixed.mode = 'reflection'", "Did you mean 'reflect'"),
        ("supports.fixed.diim = 0", "Did you mean 'dim'"),
        ("supports.ops.cdist.fixed.p = 'two'", "p: 'two' will not do"),
        ("supports.fixed.x1 = 1", "it is a tensor"),
        ("supports.ops.cdsit.ranks = [2]", "Did you mean 'cdist'"),
        ("supports.ops.cdist.fixed.dim = 0", "cdist: fixed: unknown parameter 'dim'"),
        ("accuracy.flush_subnormal = true", "Did you mean 'flush_subnormals'"),
        ("accuracy.ulps.expp = 2", "Did you mean 'exp'"),
        ("accuracy.ulps.exp = -1", "0 or more"),
        ("accuracy.ulps.exp = 1e9", "next to nothing would be checked"),
        ("accuracy.ulps.exp.int8 = 1", "unknown floating-point dtype 'int8'"),
        ("accuracy.matrix_precision = 'TF32'", "Did you mean 'tf32'"),
        ("seed = one", "not TOML.*line 2"),
    ],
)
def test_a_mistake_is_named_with_what_was_meant(tmp_path, line, words):
    with pytest.raises(RunError, match=f"pyproject.toml.*{words}"):
        config(tmp_path, f"[tool.opparity]\n{line}")


@pytest.mark.parametrize("heading", ["tool.oparity", "opparity", "tools.opparity", "tool.OpParity"])
def test_a_mistyped_heading_is_not_ignored(tmp_path, heading):
    with pytest.raises(RunError, match=r"Did you mean \[tool.opparity\]"):
        config(tmp_path, f"[{heading}]\nseed = 1")


def test_a_file_as_windows_saves_it(tmp_path):
    text = "[tool.opparity]\r\nfail_on = 'gap, warning'\r\nbackend = 'numpy'\r\n"
    assert chosen(config(tmp_path, text.encode("utf-8-sig")), {}).gates == ["gap", "warning"]


def test_what_is_said_of_one_backend_is_not_held_of_another(tmp_path):
    stored = config(tmp_path, "[tool.opparity]\nbackend='torch'\nseed=3\naccuracy.ulps.exp=99")
    same, other = (chosen(stored, {"backend": name}).settings for name in ("torch", "numpy"))
    assert same.accuracy and not other.accuracy and other.seed == 3


def test_the_command_line_overrides_the_file_which_overrides_the_adapter(tmp_path):
    opparity("new-backend", "plain", cwd=tmp_path)
    (tmp_path / "mine.py").write_text(ADAPTER)
    lines = "backend='mine.py'", "ops='atleast_2d'", "cases=20", "seed=5", "out='opparity-run'"
    config(tmp_path, "\n".join(["[tool.opparity]", *lines, "supports.dtypes=['int8', 'bool']"]))
    (tmp_path / "below").mkdir()
    result = opparity("run", "--seed", 6, cwd=tmp_path / "below")
    run = json.loads((tmp_path / "opparity-run/run.json").read_text())
    assert (result.stderr, run["seed"], run["cases"]) == ("", 6, 40)
    assert run["accuracy"] == {"flush_subnormals": True} and not run["supports"]["invalid_calls"]
    checked = [dtype for (_, dtype), status in statuses(tmp_path).items() if status != "left out"]
    assert checked == ["bool", "int8"]
