"""The commands, their outputs and their exit codes."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import COMMAND, environment, opparity, rows
from opparity.cases.catalogue import OPS
from opparity.harness.selection import select_cells
from opparity.reports.render import write_reports
from opparity.reports.store import RunFolder
from opparity.reports.tables import findings_csv

QUICK = ["run", "numpy", "--ops", "atleast_2d", "--dtypes", "int8", "--cases", 20]


@pytest.fixture(scope="module")
def numpy_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numpy")
    selection = ["--ops", "clip,var,dist", "--dtypes", "float32,bfloat16,int8", "--seed", 5]
    return opparity("run", "numpy", *selection, "--jobs", 2, cwd=folder), folder / "opparity-run"


def test_the_outputs_keep_their_contract(numpy_run):
    result, out = numpy_run
    assert result.returncode == 1 and "report.html" in result.stdout
    results, findings = rows(out / "results.csv"), rows(out / "findings.csv")
    assert ",".join(results[0]).startswith(
        "backend,device,op,dtype,status,cases,checks,failed,warned"
    )
    assert ",".join(findings[0]).startswith(
        "id,backend,device,op,dtype,form,kind,severity,known,message,repro"
    )
    run = json.loads((out / "run.json").read_text())
    assert (run["format_version"], run["seed"], run["command"][:3]) == (
        2,
        5,
        ["opparity", "run", "numpy"],
    )
    assert run["checks"] == sum(int(row["checks"]) for row in results) >= run["cases"] > 0
    assert all(run["framework"][fact] for fact in ("version", "commit", "path", "instruction_set"))
    assert len({finding["id"] for finding in findings}) == len(findings)
    assert all((out / finding["repro"]).is_file() for finding in findings)
    gaps = {(row["op"], row["dtype"]) for row in results if row["status"] == "gap"}
    assert gaps == {("dist", "float32"), *((op, "bfloat16") for op in ("clamp", "var", "dist"))}


def test_numpy_scripts_fail_for_the_reason_found(numpy_run):
    _, out = numpy_run
    by_kind = {finding["kind"]: finding for finding in rows(out / "findings.csv")}
    assert {"dtype", "accepted", "message", "missing"} <= set(by_kind)
    for finding in by_kind.values():
        path = f"{Path(COMMAND).parent}:{os.environ['PATH']}"
        command = [sys.executable, out / finding["repro"]]
        script = subprocess.run(command, env=environment(PATH=path), capture_output=True, text=True)
        assert script.returncode == 1
        assert finding["kind"] == "raised" or "Traceback" not in script.stderr


def test_jobs_and_other_ops_change_no_finding(numpy_run, tmp_path):
    selection = "--ops", "var", "--dtypes", "float", "--seed", 5
    opparity("run", "numpy", *selection, "--jobs", 1, cwd=tmp_path, cold=True)
    alone = rows(tmp_path / "opparity-run/findings.csv")
    together = rows(numpy_run[1] / "findings.csv")
    assert alone and alone == [f for f in together if (f["op"], f["dtype"]) == ("var", "float32")]


def test_the_stored_run_holds_all_that_the_reports_show(numpy_run):
    folder = RunFolder(numpy_run[1])
    names = ("report.html", "results.csv", "findings.csv")
    before = [(folder.path / name).read_bytes() for name in names]
    write_reports(folder.load(), folder)
    assert [(folder.path / name).read_bytes() for name in names] == before


def test_a_formula_stays_text_in_csv(numpy_run):
    run = RunFolder(numpy_run[1]).load()
    run.cells[0].findings[0].message = "=HYPERLINK(1)"
    assert ",'=HYPERLINK(1)," in findings_csv(run)


def test_checking_nothing_exits_2(tmp_path):
    result = opparity("run", "numpy", "--ops", "dist", "--cases", 5, cwd=tmp_path)
    assert result.returncode == 2 and "NOTHING CHECKED" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["torhc"], "Did you mean 'torch'?"),
        (["liketorch:mine"], "Did you mean 'like-torch:mine'?"),
        (["numpy", "--ops", "digama"], "Did you mean 'digamma'?"),
        (["numpy", "--ops", "pad"], "Did you mean 'nn.functional.pad'?"),
        (["numpy", "--ops", ""], "--ops is empty"),
        (["numpy", "--dtypes", "bf16"], "Did you mean 'bfloat16'?"),
        (["numpy", "--ops", "cdist", "--dtypes", "int8"], "cdist is defined in float16"),
        (["numpy", "--fail-on", "warnings"], "Did you mean 'warning'?"),
        (["numpy", "--cases", "0"], "--cases"),
        (["numpy", "--device", "cuda"], "'cpu' only"),
        (["numpy", "--python", "nowhere/python"], "cannot start nowhere/python"),
        (["torch", "--device", "cdua"], "cannot use device 'cdua'"),
        (["like-torch:absent_module"], "absent_module is not installed"),
        (["like-torch:json"], "does not mirror torch's API"),
        (["like-torch:my/file.py"], "takes a module's name"),
    ],
)
def test_a_mistake_is_named(tmp_path, arguments, said):
    ops = [] if "--ops" in arguments else ["--ops", "digamma"]
    result = opparity("run", *arguments, *ops, cwd=tmp_path)
    assert result.returncode == 2
    assert said in result.stderr and "Traceback" not in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_names_patterns_and_aliases():
    def ops(text):
        return {op for op, _ in select_cells(text, None)}

    assert ops("row_stack, torch.special.psi") == {"vstack", "digamma"}
    assert ops("atleast_*") == {"atleast_1d", "atleast_2d", "atleast_3d"}
    assert select_cells("cdist", "half,int8") == [("cdist", "float16")]


def test_out_replaces_only_its_own_files(tmp_path):
    assert opparity(*QUICK, "--out", "out", cwd=tmp_path).returncode == 0
    old_scripts = list((tmp_path / "out/repro").iterdir())
    (tmp_path / "out/repro/mine.py").write_text("mine")
    assert opparity("run", "torhc", *QUICK[2:], "--out", "out", cwd=tmp_path).returncode == 2
    assert old_scripts and all(script.exists() for script in old_scripts)
    assert opparity(*QUICK, "--ops", "vstack", "--out", "out", cwd=tmp_path).returncode < 2
    assert opparity(*QUICK[:4], "--dtypes", "int16", "--out", "out", cwd=tmp_path).returncode == 0
    assert not any(script.exists() for script in old_scripts)
    assert (tmp_path / "out/repro/mine.py").read_text() == "mine"


def test_out_refuses_a_folder_with_someone_elses_results(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    result = opparity(*QUICK, "--out", ".", cwd=tmp_path)
    assert result.returncode == 2 and "would be overwritten" in result.stderr
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_terminal_gets_a_bar_and_a_pipe_gets_lines(tmp_path):
    piped = opparity(*QUICK, cwd=tmp_path).stdout
    assert piped.startswith("[1/1] atleast_2d") and "\x1b" not in piped
    ours, theirs = pty.openpty()
    command = [COMMAND, *map(str, QUICK)]
    subprocess.run(command, cwd=tmp_path, stdout=theirs, env=environment(TERM="xterm"), check=True)
    assert "━" in os.read(ours, 100_000).decode()


def test_listings(tmp_path):
    assert opparity("ops", "--names", cwd=tmp_path).stdout.splitlines() == list(OPS)
    assert "row_stack" in opparity("ops", cwd=tmp_path).stdout
    backends = opparity("backends", cwd=tmp_path).stdout
    assert all(name in backends for name in ("torch", "numpy", "like-torch:MODULE", "installed"))
