"""Runs of the mock backend, and the processes that they start."""

import resource
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import warm
from helpers import COMMAND, environment, rows

BACKEND = "like-torch:mock_backends"
RUN = ["run", BACKEND, "--ops", "atleast_*", "--dtypes", "int8", "--cases", "40", "--out", "out"]


def start(folder, how, *options, largest_file=None):
    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if largest_file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    return subprocess.Popen(
        [COMMAND, *RUN, *map(str, options)],
        cwd=folder,
        env=environment(MISBEHAVIOUR=how, STARTED_IN=str(folder)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=prepare,
        process_group=0,
    )


def finish(process):
    output, _ = process.communicate(timeout=120)
    return _orderly(process.returncode, output)


def _orderly(code, output):
    assert "Traceback" not in output and "internal error" not in output, output
    return code, output


def run(folder, how, *options, largest_file=None):
    if largest_file:
        ending = finish(start(folder, how, *options, largest_file=largest_file))
    else:
        variables = environment(MISBEHAVIOUR=how, STARTED_IN=str(folder))
        result = warm.run([COMMAND, *RUN, *options], folder, variables, "opparity", timeout=120)
        ending = _orderly(result.returncode, result.stdout + result.stderr)
    assert processes_of(folder) == []
    return ending


def processes_of(folder):
    found = []
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            # A fork shows the variables that its parent was started with.
            if str(folder) in (process.environ().get("STARTED_IN"), process.cwd()):
                found.append(process)
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def errors(folder):
    return [f for f in rows(Path(folder, "out/findings.csv")) if f["severity"] == "error"]
