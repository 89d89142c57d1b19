"""Installed from a built wheel, outside the checkout, and with no torch."""

import shutil
import subprocess
import sys

from helpers import ROOT, new_environment, rows


def test_the_wheel_runs_numpy_without_torch(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info"))
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True)
    shutil.rmtree(source)
    [wheel] = tmp_path.glob("*.whl")
    new_environment(tmp_path / "venv", wheel)

    def opparity(*arguments):
        command = [tmp_path / "venv/bin/opparity", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert opparity("run", "numpy", "--ops", "digamma", "--dtypes", "float64").returncode == 0
    [row] = rows(tmp_path / "opparity-run/results.csv")
    assert int(row["checks"]) > 100 and (tmp_path / "opparity-run/report.html").exists()
    absent = opparity("run", "torch", "--ops", "digamma")
    assert absent.returncode == 2 and "pip install torch" in absent.stderr
    assert "absent: pip install torch" in opparity("backends").stdout
