"""Fills in the reasons in a known-findings file of PyTorch: `python tests/give_reasons.py FILE`.

Prints the errors that no test in tests/torch_faults accounts for.
"""

import re
import sys
from pathlib import Path

import tomlkit
import tomllib
from opparity.reports.model import SEVERITIES
from torch_faults import fault_behind

NO_KERNEL = "PyTorch has no CPU kernel or formula for it. Evidence: it says so."
WARNINGS = {
    "precision": "It rounds more than a stable formula in wide arithmetic needs to.",
    "range": "An intermediate leaves the range of its dtype.",
}
WIDER = "Evidence: PyTorch in float64, or mpmath, gives the expected value."


def text_of(entry):
    example = entry.get("example", {})
    parts = [entry["symptom"], *entry.get("trigger", ()), example.get("form", "")]
    return " | ".join([*parts, *example.get("arguments", ()), " ".join(entry["dtypes"])])


def reason_for(entry):
    if fault := fault_behind(entry["op"], entry["kind"], text_of(entry)):
        return f"{fault.reason} Evidence: {fault.test}."
    if entry["kind"] in WARNINGS:
        return f"{WARNINGS[entry['kind']]} {WIDER}"
    return NO_KERNEL if SEVERITIES[entry["kind"]] == "gap" else ""


if __name__ == "__main__":
    path = Path(sys.argv[1])
    text = path.read_text()
    for entry in tomllib.loads(text)["finding"]:
        if entry.get("reason"):
            continue
        if reason := reason_for(entry):
            lines = f'id = "{entry["id"]}"\nreason = {tomlkit.item(reason).as_string()}\n'
            old = re.escape(f'id = "{entry["id"]}"\n') + '(reason = ""\n)?'
            text = re.sub(old, lambda _, lines=lines: lines, text)
        else:
            print(entry["id"], text_of(entry)[:400])
    path.write_text(text)
