"""Backends under an interpreter that has NumPy 1, the MLX plug-in, and no opparity."""

import json
import shutil
import site
import sys

import pytest
from helpers import ROOT, assert_script_shows, findings_of, new_environment, opparity, statuses, the

SPY = """
import importlib.util, json, os, shutil
found = {name: importlib.util.find_spec(name) for name in ("numba", "typer", "mine")}
facts = [sorted(name for name in found if found[name]), os.environ.get("VIRTUAL_ENV")]
json.dump([*facts, shutil.which("python")], open("seen.json", "w"))
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("other")
    plug_in = shutil.copytree(ROOT / "examples/mlx", folder / "mlx")
    return new_environment(folder / "venv", "numpy<2", "mlx==0.32.5", plug_in)


def test_nothing_of_the_harness_leaks_into_it(python, tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/mine.py").write_text("")
    (tmp_path / "spy.py").write_text(SPY)
    assert opparity("new-backend", "plain", cwd=tmp_path).returncode == 0
    leaks = {"PYTHONPATH": f"{site.getsitepackages()[0]}:own", "VIRTUAL_ENV": sys.prefix}
    selection = "--ops", "atleast_2d", "--dtypes", "int8", "--import", "spy"
    findings_of("plain_backend.py", "--python", python, *selection, cwd=tmp_path, **leaks)
    run = json.loads((tmp_path / "opparity-run/run.json").read_text())
    assert run["framework"]["version"].startswith("1.") and run["checks"] > 50
    assert json.loads((tmp_path / "seen.json").read_text()) == [["mine"], None, str(python)]


def test_the_mlx_plug_in_is_found_and_sound(python, tmp_path):
    result = opparity("backends", "--check", "mlx", "--python", python, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


def test_mlx_is_checked_with_gradients(python, tmp_path):
    selection = "--ops", "clamp_min,digamma,atleast_2d", "--dtypes", "float32,bfloat16"
    findings = findings_of("mlx", "--python", python, *selection, cwd=tmp_path)
    assert statuses(tmp_path)["digamma", "float32"] == "gap"
    assert_script_shows(the(findings, "clamp_min", "gradient"), "expected", tmp_path, python)


def test_what_is_not_installed_there_is_named(python, tmp_path):
    for backend, words in (("torch", "pip install torch"), ("nothing", "has no backend 'nothing'")):
        result = opparity("run", backend, "--ops", "digamma", "--python", python, cwd=tmp_path)
        assert result.returncode == 2 and words in result.stderr and str(python) in result.stderr
