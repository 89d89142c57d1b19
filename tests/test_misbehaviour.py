"""Whatever a backend does, the run ends with a true verdict, and the machine is unharmed."""

import math
import subprocess
import sys
from contextlib import ExitStack, closing

import numpy as np
import psutil
import pytest
from helpers import FOUNDING, TESTS, array, environment, evaluate, rows, valid_plans
from mock_runs import BACKEND, errors, processes_of, run, wait_until
from opparity.cases.catalogue import OPS
from opparity.harness.backend import OUT_OF_MEMORY, WorkerBackend
from opparity.harness.errors import RunError
from opparity.harness.memory import default_memory, free_memory
from opparity.harness.settings import Settings
from opparity.protocol.arrays import named_arrays
from opparity.protocol.calls import MAX_ELEMENTS, MAX_EXPANSION, Call


def call_of(*values):
    op = OPS["atleast_2d"]
    return Call(op.signature, op.forms[0], {"tensors": (array(values, "int16"),)})


SMALL, LARGE = call_of(1, 2), call_of(*range(400))


@pytest.fixture
def backend(tmp_path, monkeypatch):
    with ExitStack() as backends:

        def start(how, **settings):
            monkeypatch.setenv("PYTHONPATH", str(TESTS))
            monkeypatch.setenv("MISBEHAVIOUR", how)
            monkeypatch.setenv("STARTED_IN", str(tmp_path))
            started = WorkerBackend(Settings(BACKEND, **{"memory": 0.1} | settings))
            return backends.enter_context(closing(started))

        yield start
    wait_until(lambda: not processes_of(tmp_path))


def faults(outcomes):
    return [outcome.fault for outcome in outcomes]


def script_exit_code(folder, finding, how):
    command = [sys.executable, folder / "out" / finding["repro"]]
    without_path = environment(MISBEHAVIOUR=how, PYTHONPATH="")
    script = subprocess.run(command, env=without_path, capture_output=True, text=True)
    assert how != "swell" or "too much memory" in script.stderr
    return script.returncode


def statuses(folder):
    return [row["status"] for row in rows(folder / "out/results.csv")]


@pytest.mark.parametrize(
    ("how", "kind", "message"),
    [
        ("crash", "crash", "SIGABRT"),
        ("hang", "timeout", "did not return"),
        ("swell", "crash", "too much memory"),
        ("vast", "shape", "(100000, 100000)"),
    ],
)
def test_a_runaway_call_is_a_finding_and_the_run_goes_on(tmp_path, how, kind, message):
    timeout = 0.5 if how == "hang" else 20
    assert run(tmp_path, how, "--timeout", timeout, "--memory", 0.1)[0] == 1
    assert statuses(tmp_path) == ["partial", "error", "partial"]  # The mock has no gradients.
    [finding] = errors(tmp_path)
    assert finding["kind"] == kind and message in finding["message"]
    assert script_exit_code(tmp_path, finding, "well") == 0
    if how == "hang":  # The script allows ten seconds for imports, and the mock's take none.
        script = tmp_path / "out" / finding["repro"]
        script.write_text(script.read_text().replace("timeout=10.5", "timeout=2"))
    assert script_exit_code(tmp_path, finding, how) == 1


def test_being_slow_noisy_or_leaky_is_no_fault(tmp_path):
    def counts():
        return [(row["cases"], row["checks"]) for row in rows(tmp_path / "out/results.csv")]

    run(tmp_path, "well")
    expected = counts()
    code, output = run(tmp_path, "noisy,leak,helpers,slow once", "--memory", 0.1)
    assert (code, counts(), errors(tmp_path)) == (0, expected, [])
    assert "xxx" not in output and (tmp_path / "slept").exists()


def test_an_absent_op_is_a_gap_and_never_a_pass(tmp_path):
    assert run(tmp_path, "absent", "--fail-on", "gap")[0] == 1
    assert statuses(tmp_path)[1] == "gap" and errors(tmp_path) == []
    [finding] = [f for f in rows(tmp_path / "out/findings.csv") if f["op"] == "atleast_2d"]
    assert script_exit_code(tmp_path, finding, "absent") == 1


def test_dying_on_import_is_not_a_finding(tmp_path):
    code, output = run(tmp_path, "dies on import")
    assert code == 2 and "SIGABRT while loading" in output
    assert not (tmp_path / "out").exists()


def test_a_backends_message_stays_text(tmp_path):
    code, output = run(tmp_path, "markup")
    assert code == 1 and "\x1b" not in output
    assert "<img" not in (tmp_path / "out/report.html").read_text()
    [finding] = errors(tmp_path)
    assert "{{ 7*7 }}" in finding["message"]
    assert script_exit_code(tmp_path, finding, "well") == 0


@pytest.mark.parametrize("threaded", ["", ",threaded"])
@pytest.mark.parametrize(
    ("how", "fault"),
    [
        ("crash,noisy", ("crash", "died with SIGABRT (last output: my last words)")),
        ("exit", ("crash", "exited with code 0")),
        ("hang,noisy", ("timeout", "did not return in time")),
        ("swell", OUT_OF_MEMORY),
    ],
    ids=str,
)
def test_the_exact_call_is_blamed_and_the_next_worker_is_sound(backend, how, fault, threaded):
    worker, limit = backend(f"{how},helpers{threaded}"), 0.5 if "hang" in how else 20
    before = psutil.Process().memory_info().rss
    assert faults(worker.perform([[SMALL], [SMALL, LARGE, SMALL]], limit)) == [None, None, fault]
    assert psutil.Process().memory_info().rss < before + 20e6
    assert faults(worker.perform([[SMALL]], 20)) == [None]
    assert worker.restarts_cheaply == (not threaded)


@pytest.mark.parametrize("how", ["leak", "leak,threaded"])
def test_a_leaking_worker_is_replaced_and_no_call_is_lost(backend, tmp_path, how):
    batch = [[call_of(case, k) for k in range(4)] for case in range(8)]
    outcomes = backend(how).perform(batch, 20)
    answers = [np.frombuffer(outcome.outputs[0].data, np.int16).tolist() for outcome in outcomes]
    assert answers == [[case, k] for case in range(8) for k in range(4)]
    # Together, these calls leaked 320 MB.
    assert max(process.memory_info().rss for process in processes_of(tmp_path)) < 280e6


def test_a_worker_that_swells_while_idle_is_stopped_and_no_call_is_blamed(backend, tmp_path):
    worker = backend("swell when idle")
    worker.describe()
    wait_until(lambda: not processes_of(tmp_path))
    assert faults(worker.perform([[SMALL]], 20)) == [None]


def test_a_fresh_worker_ends_the_children_of_the_last(backend, tmp_path):
    def sleepers():
        return sum(process.info["name"] == "sleep" for process in processes_of(tmp_path))

    worker = backend("helpers")
    worker.perform([[SMALL]], 20)
    wait_until(lambda: sleepers() == 2)
    worker.refresh()
    wait_until(lambda: sleepers() == 1)
    worker.close()
    assert processes_of(tmp_path) == []


def test_an_interpreter_may_be_a_wrapper(backend, tmp_path):
    wrapper = tmp_path / "python"
    wrapper.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    wrapper.chmod(0o755)
    assert faults(backend("well", python=str(wrapper)).perform([[SMALL]], 20)) == [None]


def test_a_long_message_is_cut(backend):
    [outcome] = backend("long message").perform([[LARGE]], 20)
    assert outcome.raised.message == "y" * 2000


@pytest.mark.parametrize("room", [0, 500])
def test_a_reply_that_does_not_fit_on_the_disk_is_no_outcome(backend, tmp_path, room):
    worker = backend("well")
    worker.describe()
    for process in processes_of(tmp_path):
        process.rlimit(psutil.RLIMIT_FSIZE, (room, room))
    with pytest.raises(RunError, match=r"temporary folder .* File too large"):
        worker.perform([[LARGE]], 20)


def test_the_backends_own_full_disk_is_no_finding(backend):
    with pytest.raises(RunError, match="No space left on device"):
        backend("full disk").perform([[LARGE]], 20)


@pytest.mark.parametrize("op", FOUNDING)
def test_no_right_result_is_so_large_that_workers_hold_it_back(op):
    for plan in valid_plans(op, "float32", 10):
        arguments = plan.checks[0].call.arguments
        inputs = sum(math.prod(x.shape) for x in named_arrays(arguments).values())
        outputs = sum(y.size for y in evaluate(op, **arguments).outputs)
        assert outputs < MAX_ELEMENTS / 8 + MAX_EXPANSION * inputs


@pytest.mark.parametrize(
    ("listed", "folder", "names"),
    [
        ("0::/ci/job", "", "memory.max memory.current inactive_file"),
        (
            "4:memory:/ci/job\n1:cpu:/",
            "memory",
            "memory.limit_in_bytes memory.usage_in_bytes total_inactive_file",
        ),
    ],
    ids=["v2", "v1"],
)
def test_a_cgroup_above_the_process_limits_free_memory(tmp_path, listed, folder, names):
    limit, use, cache = names.split()
    files = {
        "proc/self/cgroup": listed,
        f"sys/fs/cgroup/{folder}/ci/job/{limit}": "max",
        f"sys/fs/cgroup/{folder}/ci/{limit}": "9000",
        f"sys/fs/cgroup/{folder}/ci/{use}": "5000",
        f"sys/fs/cgroup/{folder}/ci/memory.stat": f"anon 4700\n{cache} 300",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert free_memory(tmp_path) == 4300


def test_jobs_share_half_of_the_free_memory(monkeypatch):
    monkeypatch.setattr("opparity.harness.memory.free_memory", lambda: 16e9)
    assert [default_memory(jobs) for jobs in (1, 4, 8, 256)] == [4, 2, 1, 0.25]
