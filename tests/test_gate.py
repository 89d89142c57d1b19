"""docs/gate.md, followed block by block."""

import os
import re
import subprocess
from pathlib import Path

import tomllib
from helpers import COMMAND, ROOT, rows


def test_the_guide(tmp_path):
    path = f"{Path(COMMAND).parent}:{os.environ['PATH']}"
    said, findings, entries = [], [], []
    guide = (ROOT / "docs/gate.md").read_text()
    for language, block in re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL):
        if language == "python":
            (tmp_path / "my_module.py").write_text(block)
            continue
        for line in block.splitlines():
            result = subprocess.run(
                line,
                shell=True,
                cwd=tmp_path,
                env=os.environ | {"PATH": path},
                capture_output=True,
                text=True,
            )
            assert (result.returncode, result.stderr) == (int("# exits 1" in line), ""), line
            if line.startswith("opparity run"):
                said.append(result.stdout)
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
