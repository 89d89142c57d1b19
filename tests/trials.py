"""Runs plants through real workers at default settings, and tells what each adds to plain torch."""

import copy
import itertools
import multiprocessing
import os
import pickle
import runpy
from collections import Counter
from pathlib import Path
from unittest import mock

import torch.fx.experimental.symbolic_shapes  # noqa: F401 (else each script's backward pass does)
from opparity.cases.catalogue import OPS
from opparity.harness import cell
from opparity.harness.backend import WorkerBackend
from opparity.harness.cell import batches_of, check_batch
from opparity.harness.execution import Executor
from opparity.harness.known.accepting import accept
from opparity.harness.known.entries import FORMAT_VERSION, Contents, Known
from opparity.harness.run import new_run
from opparity.harness.scripts import script_for
from opparity.harness.settings import DEFAULT_SEED, DEFAULT_TIMEOUT, Settings
from opparity.reports.model import SEVERITIES
from planted import switchboard

TESTS = Path(__file__).parent
SETTINGS = Settings("like-torch:planted.switchboard")
_ROUNDS_KEPT = 3


def _checks_by_symptom(drafts):
    checks = Counter()
    for finding in (draft.finding for draft in drafts.values()):
        checks[finding.kind, finding.symptom] += finding.checks
    return checks


def dtypes_of(plant):
    dtypes = plant.dtypes or [dtype.name for dtype in OPS[plant.op].dtypes]
    return sorted(dtypes, key=lambda name: name != "float32")


class Trials:
    def __init__(self, folder, seed=DEFAULT_SEED):
        self.seed = seed
        self.plant_file = folder / "plant"
        self.plant_file.write_text("")
        with mock.patch.dict(os.environ, PLANT_FILE=str(self.plant_file), PYTHONPATH=str(TESTS)):
            self.backend = WorkerBackend(SETTINGS)
        self._baselines, self._rounds = {}, {}

    def _sharing_plans(self, *key):
        """A cell's cases and expected results are the same for every plant, and half the work."""
        draw, numbers = cell._plans, itertools.count()

        def plans(*arguments):
            own = *key, next(numbers)
            self._rounds[own] = self._rounds.pop(own, None) or draw(*arguments)
            if len(self._rounds) > _ROUNDS_KEPT:
                del self._rounds[next(iter(self._rounds))]
            return [copy.copy(plan) for plan in self._rounds[own]]

        return mock.patch.object(cell, "_plans", plans)

    def tally(self, plants, op, dtype, seed=None, known=None, shrinks_warnings=True):
        self.plant_file.write_text(" ".join(plant.name for plant in plants))
        # A planted hang is an endless loop, so waiting out the default timeout would add nothing.
        self.backend.refresh()
        timeout = 1.0 if any("timeout" in plant.kinds for plant in plants) else DEFAULT_TIMEOUT
        executor = Executor(self.backend, timeout, shrinks_warnings)
        seed = self.seed if seed is None else seed
        [batch] = batches_of(op, dtype, seed, OPS[op].default_cases, known)
        with self._sharing_plans(op, dtype, seed):
            return check_batch(batch, executor)

    def run(self, plants, op, dtypes, seed=None, known=None):
        """As `opparity run` stores it."""
        settings = Settings(SETTINGS.backend, seed=self.seed if seed is None else seed)
        run = new_run(settings, [(op, dtype) for dtype in dtypes], [], known)
        run.cells = [self.tally(plants, op, dtype, seed, known).finished() for dtype in dtypes]
        return run

    def added(self, plant, kinds, dtypes):
        """Yields the drafts of these kinds that torch lacks, or has in fewer checks."""
        shrinks_warnings = any(SEVERITIES[kind] == "warning" for kind in kinds)
        for dtype in dtypes:
            found = self.tally([plant], plant.op, dtype, shrinks_warnings=shrinks_warnings).drafts
            drafts = {name: draft for name, draft in found.items() if draft.finding.kind in kinds}
            if not drafts:
                continue
            if (key := (plant.op, dtype, shrinks_warnings)) not in self._baselines:
                plain = self.tally([], plant.op, dtype, shrinks_warnings=shrinks_warnings)
                self._baselines[key] = plain.drafts
            own = self._baselines[key]
            more = _checks_by_symptom(drafts) - _checks_by_symptom(own)
            before = Counter({name: draft.finding.checks for name, draft in own.items()})
            for name in sorted(drafts, key=lambda name: before[name] - drafts[name].finding.checks):
                if (drafts[name].finding.kind, drafts[name].finding.symptom) in more:
                    yield drafts[name]

    def first_catch(self, bug):
        return next(self.added(bug, bug.kinds, dtypes_of(bug)), None)

    def script_exit_code(self, draft, plant_name):
        """Runs the finding's script in a fork, which saves importing torch for each."""
        backend = self.backend.describe()
        script = self.plant_file.with_name("script.py")
        # In a run, a draft reaches the script writer from another process.
        script.write_text(script_for(pickle.loads(pickle.dumps(draft)), backend, SETTINGS, ""))
        self.plant_file.write_text(plant_name)
        child = multiprocessing.get_context("fork").Process(target=self._run, args=(script,))
        child.start()
        child.join()
        return child.exitcode

    def _run(self, script):
        os.environ["PLANT_FILE"] = str(self.plant_file)
        switchboard.set_num_threads(1)
        runpy.run_path(script)

    def false_alarms(self, plant, dtypes):
        errors = [kind for kind, severity in SEVERITIES.items() if severity == "error"]
        return list(self.added(plant, errors, dtypes))


def accepted(run, known=None):
    old = known.contents if known else Contents(format_version=FORMAT_VERSION)
    return Known(Path("known.toml"), accept(run, old, "").contents)


def failing(run):
    return [finding for cell in run.cells for finding in cell.findings if run.fails(finding)]
