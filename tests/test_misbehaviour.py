"""Whatever a backend does, the run ends with a true verdict and intact reports."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import COMMAND, environment, opparity, rows

RUN = ["run", "like-torch:mock_backends", "--ops", "vstack,atleast_1d", "--dtypes", "float32"]


def run(folder, how, *options):
    result = opparity(*RUN, "--out", "out", *options, cwd=folder, MISBEHAVIOUR=how)
    assert "Traceback" not in result.stdout + result.stderr
    return result


def script_exit_code(folder, finding, how):
    command = [sys.executable, folder / "out" / finding["repro"]]
    without_path = environment(MISBEHAVIOUR=how, PYTHONPATH="")
    return subprocess.run(command, env=without_path, capture_output=True).returncode


def statuses(folder):
    return {row["op"]: row["status"] for row in rows(folder / "out/results.csv")}


@pytest.mark.parametrize(
    ("how", "kind", "message"),
    [
        ("crash", "crash", "SIGABRT"),
        ("threaded crash", "crash", "SIGABRT"),
        ("exit", "crash", "exited with code"),
        ("hang", "timeout", "did not return"),
    ],
)
def test_a_death_or_a_hang_is_a_finding_and_the_run_goes_on(tmp_path, how, kind, message):
    assert run(tmp_path, how, "--timeout", 1).returncode == 1
    assert statuses(tmp_path) == {"vstack": "error", "atleast_1d": "pass"}
    [finding] = rows(tmp_path / "out/findings.csv")
    assert finding["kind"] == kind and message in finding["message"]
    assert script_exit_code(tmp_path, finding, how) == 1
    assert script_exit_code(tmp_path, finding, "well") == 0


@pytest.mark.parametrize("how", ["slow once", "noisy"])
def test_being_slow_or_noisy_is_no_fault(tmp_path, how):
    result = run(tmp_path, how)
    assert (result.returncode, set(statuses(tmp_path).values())) == (0, {"pass"})
    assert len(result.stdout + result.stderr) < 1000


def test_an_absent_op_is_a_gap_and_never_a_pass(tmp_path):
    assert run(tmp_path, "absent").returncode == 0
    assert statuses(tmp_path)["vstack"] == "partial"  # Its alias row_stack is still there.
    [finding] = rows(tmp_path / "out/findings.csv")
    assert (finding["kind"], finding["severity"]) == ("missing", "gap")
    assert script_exit_code(tmp_path, finding, "absent") == 1
    assert run(tmp_path, "absent", "--fail-on", "gap").returncode == 1


def test_dying_on_import_is_not_a_finding(tmp_path):
    result = run(tmp_path, "dies on import")
    assert result.returncode == 2 and "SIGABRT while loading" in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_backends_message_stays_text(tmp_path):
    result = run(tmp_path, "markup")
    assert result.returncode == 1 and "\x1b" not in result.stdout
    page = (tmp_path / "out/report.html").read_text()
    assert "<img" not in page and "&lt;img" in page and page.count("</script>") == 1
    [finding] = rows(tmp_path / "out/findings.csv")
    assert "{{ 7*7 }}" in finding["message"]
    assert script_exit_code(tmp_path, finding, "well") == 0


def workers_of(marker):
    def has_marker(path):
        try:
            return marker.encode() in path.read_bytes()
        except OSError:
            return False

    return [path for path in Path("/proc").glob("[0-9]*/environ") if has_marker(path)]


@pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_stopping_a_run_keeps_what_finished_and_leaves_no_worker(tmp_path, stop):
    marker, cells = f"marker-{os.getpid()}-{stop}", tmp_path / "out/cells.jsonl"
    command = [
        COMMAND,
        *RUN[:2],
        "--ops",
        "column_stack,vstack",
        "--dtypes",
        "int8",
        "--out",
        "out",
    ]
    process = subprocess.Popen(
        command,
        cwd=tmp_path,
        env=environment(MISBEHAVIOUR="hang", MARKER=marker),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (cells.exists() and cells.read_text()):
        assert process.poll() is None
        time.sleep(0.1)
    process.send_signal(stop)
    output, _ = process.communicate()
    for _ in range(100):
        time.sleep(0.1 * bool(workers_of(marker)))
    assert workers_of(marker) == []
    assert json.loads((tmp_path / "out/run.json").read_text())["complete"] is False
    assert json.loads(cells.read_text())["op"] == "column_stack"
    if stop == signal.SIGINT:
        assert process.returncode == 2 and "INCOMPLETE" in output and "Traceback" not in output
        assert statuses(tmp_path) == {"column_stack": "pass"}
