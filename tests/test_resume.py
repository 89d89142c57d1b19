"""However a run is stopped, what finished is kept, nothing lives on, and it can be resumed."""

import json
import os
import resource
import shutil
import signal
import time
from dataclasses import replace
from unittest.mock import ANY

import pytest
from helpers import TESTS, rows
from mock_runs import BACKEND, finish, processes_of, run, start, wait_until
from opparity.harness.errors import RunError
from opparity.harness.resume import resumed
from opparity.harness.settings import Settings
from opparity.reports.errors import StoreError
from opparity.reports.ledger import LEDGER
from opparity.reports.model import KnownFile
from opparity.reports.store import RunFolder

HOW = "wrong 1d,helpers"


def outcome(folder):
    results = [row | {"seconds": ""} for row in rows(folder / "out/results.csv")]
    scripts = sorted(path.name for path in (folder / "out/repro").iterdir())
    return results, rows(folder / "out/findings.csv"), scripts


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """An uninterrupted run. With nothing stored, --resume starts afresh."""
    folder = tmp_path_factory.mktemp("whole")
    assert run(folder, HOW, "--resume")[0] == 1
    return folder


@pytest.fixture
def copy(whole, tmp_path):
    return shutil.copytree(whole / "out", tmp_path / "out")


def start_and_hold(folder):
    """Returns once the first of three cells is stored, and the second is under way."""
    process = start(folder, f"{HOW},wait")
    header = folder / "out/run.json"
    wait_until(lambda: (folder / "waiting").exists() and header.exists())
    wait_until(lambda: json.loads(header.read_text())["cases"])
    return process


@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stopped_run_resumes_to_the_same_results(tmp_path, whole, stop):
    process = start_and_hold(tmp_path)
    assert "sleep" in [started.name() for started in processes_of(tmp_path)]
    while process.poll() is None:  # An impatient user, whose signals reach the jobs too.
        os.killpg(process.pid, signal.Signals[stop])
        time.sleep(0.01)
    code, output = finish(process)
    if stop == "SIGKILL":
        wait_until(lambda: not processes_of(tmp_path))
    else:
        assert code == 2 and "INCOMPLETE" in output and f"interrupted by {stop}" in output
        assert processes_of(tmp_path) == []
        assert rows(tmp_path / "out/results.csv")[0]["op"] == "atleast_1d"
    folder = RunFolder.open(tmp_path / "out")
    before = folder.load()
    assert (len(before.cells), before.exit_code) == (1, 2) and before.seconds > 0
    if stop == "SIGINT":
        return  # It leaves the same folder as SIGTERM.

    before.seconds += 1000
    folder.save(before)
    assert run(tmp_path, HOW, "--resume")[0] == 1
    assert outcome(tmp_path) == outcome(whole)
    after = folder.load()
    assert after.cells[0] == before.cells[0] and after.seconds > before.seconds


def test_a_second_run_in_the_folder_is_refused_until_the_first_is_killed(tmp_path):
    first = start_and_hold(tmp_path)
    code, output = finish(start(tmp_path, "well"))
    assert code == 2 and "another opparity run is writing to out" in output
    others = [process for process in processes_of(tmp_path) if process.pid != first.pid]
    folder = RunFolder(tmp_path / "out")
    first.kill()
    first.wait()
    with folder.locked():
        assert others and len(folder.load().cells) == 1
    finish(first)
    wait_until(lambda: not processes_of(tmp_path))


def test_resuming_a_complete_run_only_rewrites_its_reports(tmp_path, whole, copy):
    expected = contents(copy)
    (copy / "results.csv").unlink()
    assert run(tmp_path, "crash", "--resume")[0] == 1
    # The page names its folder, which is now another.
    assert contents(copy) == expected | {copy / "report.html": ANY, copy / LEDGER: ANY}


def test_a_cell_whose_scripts_are_gone_is_run_again(tmp_path, whole, copy):
    folder = RunFolder(copy)
    folder.script(folder.load().cells[0].findings[0]).unlink()
    assert run(tmp_path, HOW, "--resume")[0] == 1
    assert outcome(tmp_path) == outcome(whole)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"backend": "torch"}, f"the backend was {BACKEND}, and is torch now"),
        ({"device": "cuda"}, "--device was cpu, and is cuda now"),
        ({"seed": 1}, "--seed was 0, and is 1 now"),
        ({"cases_per_cell": None}, "--cases was 40, and is the default now"),
        ({"timeout": 5.0}, "--timeout was 20.0, and is 5.0 now"),
        ({"planned": [["var", "float32"]]}, "3 cells with atleast_1d in int8, and is 1 cell with"),
        ({"fail_on": ["gap"]}, "--fail-on was not given, and is gap now"),
        ({"known": KnownFile("k.toml", "abc", [])}, "--known was not given, and is a file"),
        ({"opparity_version": "99"}, "opparity's version was"),
        ({}, "the framework's version was 1.0, and is 2.0 now"),
    ],
)
def test_another_run_is_not_resumed(copy, monkeypatch, change, said):
    for name, value in {"PYTHONPATH": TESTS, "MISBEHAVIOUR": "", "MOCK_VERSION": "2.0"}.items():
        monkeypatch.setenv(name, str(value))
    folder, before = RunFolder(copy), contents(copy)
    with pytest.raises(RunError) as refusal:
        resumed(replace(folder.load(), cells=[], **change), Settings(BACKEND), folder)
    assert said in str(refusal.value) and str(refusal.value).count(" was ") == 1
    assert contents(copy) == before


def test_an_older_or_a_damaged_run_is_not_resumed(tmp_path):
    folder = RunFolder(shutil.copytree(TESTS / "stored/run-v1", tmp_path / "out"))
    asked = replace(folder.load(), cells=[])
    with pytest.raises(RunError, match="the stored format was 1"):
        resumed(asked, Settings("numpy"), folder)
    (folder.path / "cells.jsonl").write_text("junk\n")
    with pytest.raises(StoreError, match="line 1"):
        resumed(asked, Settings("numpy"), folder)


def test_a_full_disk_under_out_loses_only_the_cell_at_hand(tmp_path, whole):
    process = start_and_hold(tmp_path)
    size = (tmp_path / "out/cells.jsonl").stat().st_size
    # Only the main process is limited, which is the one that writes to --out.
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size + 100, size + 100))
    (tmp_path / "go").touch()
    code, output = finish(process)
    assert code == 2 and "cannot write out/" in output and "File too large" in output
    assert processes_of(tmp_path) == [] and list((tmp_path / "out").glob(".*")) == []
    assert len(RunFolder.open(tmp_path / "out").load().cells) == 1
    assert run(tmp_path, HOW, "--resume")[0] == 1
    assert outcome(tmp_path) == outcome(whole)


def test_a_full_temporary_folder_ends_the_run_and_blames_no_one(tmp_path):
    code, output = run(tmp_path, "well", largest_file=2000)
    assert code == 2 and "temporary folder" in output and "File too large" in output
    assert not (tmp_path / "out").exists()
