"""Runs Python scripts in forks of a process that has done their slow imports.

Starting `opparity run` takes two seconds, which is longer than most tests' runs do.
"""

import atexit
import gc
import importlib
import os
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from functools import cache, partialmethod
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

_READ_AT_IMPORT = ("PYTHON", "LD_", "OMP_", "NUMBA", "CUDA", "CUPY", "TORCH", "FLAGS_")
_VARIABLES = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}


def run(command, cwd, variables, imported=None, timeout=None):
    """As `subprocess.run` with captured text. Only with `imported`, a package, can it be a fork."""
    command = [str(word) for word in command]
    if not imported or _read_at_import(variables) != _read_at_import(_VARIABLES):
        return subprocess.run(
            command, cwd=cwd, env=variables, capture_output=True, text=True, timeout=timeout
        )
    argv = command[1:] if command[0] == sys.executable else command
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        server, _ = _server(imported)
        server.send((argv, cwd, variables, outputs, timeout))
        code = server.recv()
        return subprocess.CompletedProcess(command, code, *(path.read_text() for path in outputs))


def _read_at_import(variables):
    return {name: value for name, value in variables.items() if name.startswith(_READ_AT_IMPORT)}


@cache
def _server(package):
    """It ends when this process does."""
    ours, theirs = Pipe()
    with theirs:
        return ours, subprocess.Popen(
            [sys.executable, __file__, package, str(theirs.fileno())],
            env=_VARIABLES | {"OPENBLAS_NUM_THREADS": "1"},  # Threads do not survive a fork.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )


def _prepare_opparity(scratch):
    for name in ("cli", "options", "run", "sampling", "terminal"):
        importlib.import_module(f"opparity.harness.{name}")
    importlib.import_module("hypothesis")
    importlib.import_module("opparity.reference_impls.kernels.cpu").load_compiler()
    # Each report would compile its templates anew.
    jinja2 = importlib.import_module("jinja2")
    compiled = jinja2.FileSystemBytecodeCache(scratch)
    jinja2.Environment.__init__ = partialmethod(
        jinja2.Environment.__init__, bytecode_cache=compiled
    )


def _serve(package, client):
    importlib.import_module(package)
    scratch = tempfile.mkdtemp()
    if package == "opparity":
        _prepare_opparity(scratch)
    gc.freeze()
    while True:
        try:
            request = client.recv()
        except EOFError:
            shutil.rmtree(scratch)
            os._exit(0)
        if (child := os.fork()) == 0:
            client.close()
            os._exit(_exit_code(*request))
        client.send(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _exit_code(argv, cwd, variables, outputs, timeout):
    signal.alarm(timeout or 0)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.argv, sys.path[0], code = argv, os.path.dirname(argv[0]), None
    try:
        runpy.run_path(argv[0], run_name="__main__")
    except SystemExit as ending:
        code = ending.code
    except BaseException:
        code = traceback.format_exc()
    if not isinstance(code, int | None):
        print(code, file=sys.stderr)
        code = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return code or 0


if __name__ == "__main__":
    _serve(sys.argv[1], Connection(int(sys.argv[2])))
