"""Cells as tests."""

import subprocess
import sys

from helpers import opparity

TESTS = """
import pytest

@pytest.mark.opparity(ops=["clamp_min", "dist", "digamma"])
def test_cells(opparity_cell):
    opparity_cell.check()
"""
CONFIG = """
[tool.opparity]
backend = "numpy"
cases = 30
dtypes = ["float32"]
supports.invalid_calls = false
"""


def pytest_in(folder, *arguments):
    command = [sys.executable, "-m", "pytest", "-rA", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_new_and_known_errors_and_gaps_under_xdist(tmp_path):
    (tmp_path / "test_cells.py").write_text(TESTS)
    (tmp_path / "pyproject.toml").write_text(CONFIG)
    said = pytest_in(tmp_path).stdout
    assert "FAILED test_cells.py::test_cells[clamp_min-float32]" in said and "np.clip(" in said
    assert "1 failed, 1 passed, 1 skipped" in said

    opparity("run", "--ops", "clamp_min,dist,digamma", cwd=tmp_path)
    opparity("accept", "opparity-run", "--known", "known.toml", "--reason", "old", cwd=tmp_path)
    (tmp_path / "pyproject.toml").write_text(CONFIG + "known = 'known.toml'")
    result = pytest_in(tmp_path, "-n", "2")
    assert result.returncode == 0 and "1 passed, 1 skipped, 1 xfailed" in result.stdout

    only_a_gap = pytest_in(tmp_path, "-n", "1", "-k", "dist")
    assert only_a_gap.returncode == 1 and "no cell was checked" in only_a_gap.stdout


def test_another_run_imports_next_to_nothing(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\n"
        "def test_modules():\n"
        "    ours = {name for name in sys.modules if name.startswith(('opparity', 'numpy'))}\n"
        "    assert ours == {'opparity', 'opparity.harness', 'opparity.harness.pytest_plugin'}\n"
    )
    assert pytest_in(tmp_path).returncode == 0
