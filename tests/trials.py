"""Runs plants through real workers at default settings, and tells what each adds to plain torch."""

import multiprocessing
import os
import pickle
import runpy
from collections import Counter
from pathlib import Path
from unittest import mock

from opparity.cases.catalogue import OPS
from opparity.harness.backend import WorkerBackend
from opparity.harness.cell import batches_of, check_batch
from opparity.harness.execution import Executor
from opparity.harness.scripts import script_for
from opparity.harness.settings import DEFAULT_SEED, DEFAULT_TIMEOUT, Settings
from opparity.reports.model import SEVERITIES
from planted import switchboard

TESTS = Path(__file__).parent
SETTINGS = Settings("like-torch:planted.switchboard")


def _checks_by_symptom(drafts):
    checks = Counter()
    for key, draft in drafts.items():
        checks[key[:2]] += draft.checks
    return checks


class Trials:
    def __init__(self, folder, seed=DEFAULT_SEED):
        self.seed = seed
        self.plant_file = folder / "plant"
        self.plant_file.write_text("")
        with mock.patch.dict(os.environ, PLANT_FILE=str(self.plant_file), PYTHONPATH=str(TESTS)):
            self.backend = WorkerBackend(SETTINGS)
        self._baselines = {}

    def tally(self, plant, op, dtype):
        self.plant_file.write_text(plant.name if plant else "")
        # A planted hang is an endless loop, so waiting out the default timeout would add nothing.
        timeout = 1.0 if plant and "timeout" in plant.kinds else DEFAULT_TIMEOUT
        executor = Executor(self.backend, timeout)
        batches = batches_of(op, dtype, self.seed, OPS[op].default_cases)
        first, *rest = [check_batch(batch, executor) for batch in batches]
        for tally in rest:
            first.absorb(tally)
        return first

    def added(self, plant):
        """Yields (dtype, draft) for each finding that torch lacks, or has in fewer checks."""
        dtypes = plant.dtypes or [dtype.name for dtype in OPS[plant.op].dtypes]
        for dtype in sorted(dtypes, key=lambda name: name != "float32"):
            if (plant.op, dtype) not in self._baselines:
                self._baselines[plant.op, dtype] = self.tally(None, plant.op, dtype).drafts
            baseline = _checks_by_symptom(self._baselines[plant.op, dtype])
            drafts = self.tally(plant, plant.op, dtype).drafts
            checks = _checks_by_symptom(drafts)
            yield from (
                (dtype, d) for key, d in drafts.items() if checks[key[:2]] > baseline[key[:2]]
            )

    def first_catch(self, bug):
        drafts = (draft for _, draft in self.added(bug) if draft.kind in bug.kinds)
        return next(drafts, None)

    def script_exit_code(self, draft, plant_name):
        """Runs the finding's script in a fork, which saves importing torch for each."""
        dialect = self.backend.describe().dialect
        script = self.plant_file.with_name("script.py")
        # In a run, a draft reaches the script writer from another process.
        script.write_text(
            script_for(pickle.loads(pickle.dumps(draft)), "id", dialect, SETTINGS, "")
        )
        self.plant_file.write_text(plant_name)
        child = multiprocessing.get_context("fork").Process(target=self._run, args=(script,))
        child.start()
        child.join()
        return child.exitcode

    def _run(self, script):
        os.environ["PLANT_FILE"] = str(self.plant_file)
        switchboard.set_num_threads(1)
        runpy.run_path(script)

    def false_alarms(self, plant):
        return [pair for pair in self.added(plant) if SEVERITIES[pair[1].kind] == "error"]
