"""The guides in docs/, followed command by command."""

import ast
import json
import re
import shutil

import pytest
import tomllib
from guides import follow
from helpers import ROOT, rows


def test_the_gate(tmp_path):
    said, findings, entries = [], [], []
    for line, output in follow("gate.md", tmp_path):
        if line.startswith("opparity run"):
            said.append(output)
            errors = rows(tmp_path / "opparity-run/findings.csv")
            findings.append(
                {(f["trigger"], f["known"]) for f in errors if f["severity"] == "error"}
            )
        elif line.startswith("opparity accept"):
            known = tomllib.loads((tmp_path / "known.toml").read_text())
            entries.append([e for e in known.get("finding", []) if e["kind"] == "value"])

    negative = "with a negative value"
    assert (negative, "false") in findings[0]
    assert {known for _, known in findings[1] | findings[2]} == {"true"}
    assert {(negative, "true"), ("with NaN", "false")} <= findings[3]
    assert findings[4] == set()
    [entry], none_left = entries
    assert entry["reason"] == "No reflection formula yet" and none_left == []
    assert entry["id"] in said[4] and "can be removed" in said[4]


@pytest.mark.slow
def test_a_kernel(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    right, wrong, own, cells = (
        said for line, said in follow("kernel.md", tmp_path) if line.startswith("pytest")
    )
    assert "1 passed" in right and "1 passed" in own and "4 passed" in cells
    assert "ParityError" in wrong and "float16, shape (1, 8)" in wrong and "expected" in wrong


@pytest.mark.slow
def test_a_chip(tmp_path):
    runs = []
    for line, said in follow("chip.md", tmp_path):
        if line.startswith("opparity") and "--shard" not in line:
            cells = rows(tmp_path / "opparity-run/results.csv")
            findings = rows(tmp_path / "opparity-run/findings.csv")
            runs.append((said, [(c["status"], c["checks"]) for c in cells], findings))
    bare, declared, buggy, merged, lacking, on_cluster = runs
    assert any(f["dtype"] == "float32" and f["kind"] in ("value", "precision") for f in bare[2])
    assert [status for status, _ in declared[1]][:4] == ["pass", "pass", "pass", "left out"]
    assert "exp within 16 ULPs" in declared[0] and "dtypes other than" in declared[0]
    assert ("softmax", "float32", "value") in {(f["op"], f["dtype"], f["kind"]) for f in buggy[2]}
    assert declared[1:] == merged[1:] == on_cluster[1:] and "missing: shard 2/2" in lacking[0]
    for name in ("report.html", "summary.md", "junit.xml"):
        text = (tmp_path / "opparity-run" / name).read_text()
        assert "exp within 16 ULPs" in text and "invalid calls" in text
    assert json.loads((tmp_path / "opparity-run/run.json").read_text())["accuracy"]["ulps"]


@pytest.mark.slow
def test_an_export(tmp_path):
    exported, failed, _, _, marked = (said for _, said in follow("export.md", tmp_path))
    failing = set(re.findall(r"(test_\w+) fails", exported))
    assert failing and failing == set(re.findall(r"^(?:FAIL|ERROR): (\w+)", failed, re.MULTILINE))
    assert f"OK (expected failures={len(failing)})" in marked
    text = (tmp_path / "test_cdist.py").read_text()
    imports = {
        getattr(node, "module", node.names[0].name)
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    assert imports == {"unittest", "math", "numpy", "paddle"} and text.count("\n") < 700
    for covered in ("p=inf", "NaN", "strided", "gradients_of", "p is negative"):
        assert covered in text
