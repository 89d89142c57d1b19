"""junit.xml: a test case for each op and dtype."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PurePath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from .declared import terms
from .model import Cell, Finding, Run
from .summary import (
    MEANINGS,
    RESUME_ADVICE,
    described,
    details,
    headline,
    is_checked,
    planned_cells,
)
from .text import legible

_COUNTED = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_xml(run: Run, way_to_run: str = ".") -> str:
    root = Element("testsuites", name="opparity")
    suite = SubElement(root, "testsuite", name=f"{run.backend} on {run.place}")
    if lines := terms(run):
        properties = SubElement(suite, "properties")
        for title, line in lines.items():
            SubElement(properties, "property", name=title, value=line)
    for (op, dtype), cell in planned_cells(run).items():
        case = SubElement(suite, "testcase", classname=op, name=dtype)
        if cell:
            _judge(case, cell, run, way_to_run)
        else:
            SubElement(case, "error", type="not run", message=f"Not run. {RESUME_ADVICE}")
    if run.complete and run.exit_code == 2:
        # Skips alone would look like success.
        case = SubElement(suite, "testcase", classname="opparity", name="something was checked")
        SubElement(case, "error", type="nothing checked", message=headline(run))
    totals = {name: str(len(suite.findall(f".//{tag}"))) for name, tag in _COUNTED.items()}
    for element in (root, suite):
        element.attrib.update(totals, time=f"{run.seconds:.3f}")
    suite.set("timestamp", run.started)
    ElementTree.indent(root)
    return legible(ElementTree.tostring(root, "unicode", xml_declaration=True)) + "\n"


def _judge(case: Element, cell: Cell, run: Run, way_to_run: str) -> None:
    case.set("time", f"{cell.seconds:.3f}")
    failing = [finding for finding in cell.findings if run.fails(finding)]
    others = [finding for finding in cell.findings if not run.fails(finding)]
    excused = [finding for finding in others if finding.known or finding.severity == "gap"]
    if failing:
        failure = SubElement(case, "failure", type=failing[0].kind, message=described(failing[0]))
        failure.text = _details(failing, way_to_run)
    elif excused:
        why = "known" if excused[0].known else "gap"
        SubElement(case, "skipped", message=f"{why}: {described(excused[0])}")
    elif not is_checked(cell):
        SubElement(case, "skipped", message=f"{cell.status}: {MEANINGS[cell.status]}")
    elif cell.skipped:
        SubElement(case, "skipped", message=f"not checked: {'; '.join(cell.skipped)}")
    if others:
        SubElement(case, "system-out").text = _details(others, way_to_run)


def _details(findings: Iterable[Finding], way_to_run: str) -> str:
    return "\n\n".join(
        "\n".join(
            [
                f"{finding.id} ({'known ' * finding.known}{finding.severity})",
                *details(finding),
                f"script: {PurePath(way_to_run, finding.repro).as_posix()}",
            ]
        )
        for finding in findings
    )
