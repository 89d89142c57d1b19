"""Shorthand for calling the reference and the command."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
from opparity.cases.case import seeded_case
from opparity.cases.catalogue import OPS
from opparity.harness.planning import plan_case
from opparity.protocol.arrays import Array
from opparity.protocol.dtypes import DTYPES
from opparity.reference_impls.elements import packed
from opparity.reference_impls.evaluation import Evaluation

TESTS = Path(__file__).parent
ROOT = TESTS.parent
COMMAND = str(Path(sys.executable).with_name("opparity"))


def array(values, dtype="float32"):
    values = np.asarray(values)
    return Array(dtype, values.shape, packed(values, DTYPES[dtype]))


def evaluate(op, differentiate=(), **arguments):
    return Evaluation(OPS[op].signature, arguments, differentiate)


def values_of(op, **arguments):
    [output] = evaluate(op, **arguments).outputs
    return output.values.reshape(output.shape)


def valid_plans(op, dtype, count, seed=0):
    cases = (seeded_case(OPS[op], DTYPES[dtype], seed, index) for index in range(count))
    return [plan for plan in map(plan_case, cases) if plan.oracle]


def environment(**extra):
    return os.environ | {"PYTHONPATH": str(TESTS)} | extra


def opparity(*arguments, cwd, **extra):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment(**extra), capture_output=True, text=True
    )


def rows(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
