"""Shards and a Dask cluster give the findings of a single process."""

import json
import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from distributed import LocalCluster
from helpers import COMMAND, opparity, rows

RUN = "run", "numpy", "--ops", "clamp_min,std,atleast_1d", "--dtypes", "int8,float*", "--cases", 40


def contents(folder):
    cells = [cell | {"seconds": 0} for cell in rows(folder / "results.csv")]
    scripts = {path.name for path in (folder / "repro").iterdir()}
    return cells, rows(folder / "findings.csv"), scripts


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    assert opparity(*RUN, "--jobs", 1, "--out", "whole", cwd=folder, cold=True).returncode == 1
    for index in (1, 2):
        opparity(*RUN, "--shard", f"{index}/2", "--out", index, cwd=folder)
    return folder


def test_merged_shards_are_the_whole_run(folder):
    assert opparity("merge", 2, 1, "--out", "merged", cwd=folder).returncode == 1
    assert contents(folder / "merged") == contents(folder / "whole")
    assert "--shard" not in json.loads((folder / "merged/run.json").read_text())["command"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"seed": 1}, "--seed: 0, and 1"),
        ({"accuracy": {"flush_subnormals": True}}, "accuracy"),
        ({"framework": {"version": "0"}}, "the framework's version"),
        ({"shard": None}, "not made with --shard"),
        ({"complete": False}, "is incomplete"),
        (None, "are both shard 1/2"),
    ],
)
def test_a_shard_that_does_not_belong_is_refused(folder, tmp_path, changes, words):
    other = shutil.copytree(folder / ("2" if changes else "1"), tmp_path / "other")
    header = json.loads((other / "run.json").read_text()) | (changes or {})
    (other / "run.json").write_text(json.dumps(header))
    if not header["complete"]:
        (other / "cells.jsonl").write_text("")
    result = opparity("merge", folder / "1", other, cwd=tmp_path)
    assert result.returncode == 2 and words in result.stderr
    assert not (tmp_path / "opparity-run").exists()


@pytest.mark.parametrize(("shard", "words"), [("0/2", "from 1 to N"), ("1/99", "too many")])
def test_a_bad_shard(tmp_path, shard, words):
    result = opparity(*RUN, "--shard", shard, cwd=tmp_path)
    assert result.returncode == 2 and words in result.stderr


def test_a_cluster_that_loses_a_worker_midway(folder):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    loopback["worker_dashboard_address"] = "127.0.0.1:0"
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        command = [COMMAND, *map(str, RUN), "--scheduler", cluster.scheduler_address]
        run = subprocess.Popen([*command, "--out", "spread"], cwd=folder)
        while run.poll() is None and not (folder / "spread/run.json").exists():
            time.sleep(0.005)
        busy = next(worker for worker in cluster.scheduler.workers.values() if worker.processing)
        os.kill(cluster.workers[busy.name].pid, signal.SIGKILL)
        assert run.wait(120) == 1
        commands = [" ".join(p.cmdline()) for p in psutil.Process().children(recursive=True)]
        assert not [command for command in commands if '"backend": "numpy"' in command]
    assert contents(folder / "spread") == contents(folder / "whole")
