"""CSV, JUnit, Markdown, the terminal summary, the scoreboard and `opparity report`."""

import os
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from helpers import COMMAND, TESTS, opparity, rows
from markdown_it import MarkdownIt
from opparity.cases.values import MAKERS
from opparity.harness import terminal
from opparity.reports.coverage import SORTS
from opparity.reports.diff import compare
from opparity.reports.errors import StoreError
from opparity.reports.junit import junit_xml
from opparity.reports.markdown import diff_markdown, scoreboard_markdown, summary_markdown
from opparity.reports.render import rebuild_reports, write_reports, write_scoreboard
from opparity.reports.scoreboard import scoreboard
from opparity.reports.store import REPORTS
from opparity.reports.summary import headline
from opparity.reports.text import percent
from synthetic_runs import (
    HOSTILE,
    cell,
    finding,
    gap,
    hostile_run,
    large_run,
    run_of,
    stored,
    varied_run,
)


def outcomes(run):
    root = ElementTree.fromstring(junit_xml(run).encode())
    found = {
        f"{case.get('classname')} {case.get('name')}": next(
            (child.tag for child in case if child.tag != "system-out"), "passed"
        )
        for case in root.iter("testcase")
    }
    totals = [int(root.get(name)) for name in ("tests", "failures", "errors", "skipped")]
    assert totals == [len(found), *map(list(found.values()).count, ("failure", "error", "skipped"))]
    return found


def test_junit_has_a_case_for_each_cell():
    assert outcomes(varied_run(not_run=[("var", "int8")])) == {
        "clamp float16": "failure",
        "clamp float32": "failure",
        "digamma float16": "failure",
        "digamma float32": "skipped",
        "pad int8": "skipped",
        "pad float32": "passed",
        "var float16": "skipped",
        "var float32": "failure",
        "var float64": "passed",
        "var int8": "error",
    }
    assert outcomes(varied_run(fail_on=["warning"]))["var float64"] == "failure"


def test_junit_shows_a_run_that_checked_nothing_as_an_error():
    assert list(outcomes(run_of(gap("var", "int8"))).values()) == ["skipped", "error"]


def test_findings_csv(tmp_path):
    run = varied_run()
    write_reports(run, stored(run, tmp_path))
    found = {row["id"]: row for row in rows(tmp_path / "findings.csv")}
    tail, known = found["clamp-float32-value-a1"], found["digamma-float32-gradient-a1"]
    assert list(tail.items())[-5:] == [
        ("trigger", "when non-contiguous; from length 32"),
        *{"cause": "clamp-value-a1", "cases": "4", "elements": "33", "reason": ""}.items(),
    ]
    assert tail["message"] == "the tail is dropped; only when non-contiguous and from length 32"
    assert (tail["known"], known["known"]) == ("false", "true")
    assert known["reason"] == "upstream has a patch"
    assert found["var-float32-value-b2"]["message"].endswith("40 times its entry's")


def test_hostile_text_harms_no_file(tmp_path):
    run = hostile_run()
    write_reports(run, stored(run, tmp_path))
    assert all((tmp_path / name).stat().st_size < 100_000 for name in REPORTS)
    failure = ElementTree.parse(tmp_path / "junit.xml").find(".//failure")
    assert failure.get("message").startswith(HOSTILE[:100])
    write_scoreboard(scoreboard({"a": run, "b": run}), tmp_path)
    for name in ("findings.csv", "results.csv", "scoreboard.csv"):
        table = rows(tmp_path / name)
        fields = [text for row in table for pair in row.items() for text in pair]
        assert len(table) == 2 and not any(text.startswith("=") for text in fields)
        assert any(text.startswith("'=1+1 </script>") for text in fields)


@pytest.mark.parametrize(
    "render",
    [
        summary_markdown,
        lambda run: diff_markdown(compare(varied_run(), run)),
        lambda run: scoreboard_markdown(scoreboard({"a": run, "b": varied_run()})),
    ],
)
def test_in_markdown_hostile_text_is_only_ever_code(render):
    blocks = MarkdownIt().enable("table").parse(render(hostile_run()))
    tokens = [t for block in blocks for t in (block.children or [block])]
    for piece in ("=1+1", "<img", "@someone", "#12", "[link]", "# heading", "```"):
        assert {token.type for token in tokens if piece in token.content} == {"code_inline"}


def test_markdown_is_bounded_and_says_what_it_left_out():
    run = large_run(cells=1000, findings=1000)
    for text in (summary_markdown(run), diff_markdown(compare(varied_run(), run))):
        assert len(text.encode()) < 65_536
        assert f"- and {1000 - text.count('  - id ')} more" in text


def test_the_markdown_summary_puts_what_fails_first():
    text = summary_markdown(varied_run())
    said = ["**FAILED", "from length 32", "40 times", "`pad-value-c3` can be removed", "a patch"]
    assert sorted(said, key=text.index) == said


def test_the_headline_counts_new_and_known_apart():
    assert headline(varied_run()).startswith(
        "FAILED: 2 new errors, 2 new warnings, 1 new gap; 2 known findings."
    )
    assert headline(run_of(cell("var", "int8"))) == "PASSED: no errors, no warnings, no gaps."


def test_the_terminal_summary(capsys):
    terminal.print_summary(varied_run(not_run=[("var", "int8")]), Path("my run/report.html"))
    said = [
        "clamp [error: value] in float16, float32, only when non-contiguous and from length 32",
        "id: clamp-float32-value-a1",
        "script: my run/repro/clamp-float32-value-a1.py",
        "40 times its entry's",
        "Does not fail the run (2)",
        "Known (2)",
        "pad-value-c3 can be removed",
        "pad-shape-d4 is gone in float32",
        "`opparity accept 'my run' --known known.toml` removes them, and also accepts what fails",
        "INCOMPLETE",
        "--resume",
    ]
    assert sorted(said, key=capsys.readouterr().out.index) == said


def test_hostile_text_does_not_steer_the_terminal(capsys):
    terminal.print_summary(hostile_run(), Path("report.html"))
    text = capsys.readouterr().out
    assert "<img" in text and len(text) < 5000
    assert all(line.isprintable() and not line.startswith("#") for line in text.split("\n"))


def test_progress_counts_on_in_a_resumed_run(capsys):
    run = varied_run()
    run.cells, rest = run.cells[:5], run.cells[5:]
    with terminal.progress(run) as watcher:
        for done in rest:
            run.cells.append(done)
            watcher.on_cell(done)
    assert capsys.readouterr().out.splitlines() == [
        "[6/9] pad: 1 partial, 1 pass",
        "[9/9] var: 1 error, 1 warning, 1 unchecked",
    ]


def test_a_closed_pipe_changes_nothing(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [COMMAND, "run", "numpy", "--ops", "atleast_2d", "--dtypes", "int8", "--cases", "20"]
    result = subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")
    assert all((tmp_path / "opparity-run" / name).exists() for name in REPORTS)


def test_a_missing_or_damaged_script_does_not_break_the_page(tmp_path):
    run = run_of(cell("var", "int8", finding(), finding("shape")))
    folder = stored(run, tmp_path)
    missing, damaged = map(folder.script, run.cells[0].findings)
    missing.unlink()
    damaged.write_bytes(b"\xff\xfe")
    page = write_reports(run, folder).read_text()
    assert f"{missing.name} is missing" in page and f'href="repro/{damaged.name}"' in page


def test_the_page_knows_each_kind_of_values():
    assert set(f"{SORTS['special values']},{SORTS['other values']}".split(",")) == set(MAKERS)


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", "99%", "100%"]


def test_report_rebuilds_a_killed_run(tmp_path):
    stored(varied_run(not_run=[("var", "int8")]), tmp_path / "run")
    cells = tmp_path / "run/cells.jsonl"
    cells.write_bytes(cells.read_bytes() + b'{"op": "var", "dty')
    result = opparity("report", "run", cwd=tmp_path)
    assert result.returncode == 0 and "INCOMPLETE: 9 of 10" in result.stdout
    assert all((tmp_path / "run" / name).exists() for name in REPORTS)
    assert all(
        "INCOMPLETE" in (tmp_path / "run" / n).read_text() for n in ("report.html", "summary.md")
    )


def test_report_writes_elsewhere_and_leaves_the_run_alone(tmp_path):
    run = shutil.copytree(TESTS / "stored/run-v1", tmp_path / "run")
    before = sorted(run.rglob("*"))
    for _ in range(2):
        assert opparity("report", "run", "--out", "site/cpu", cwd=tmp_path).returncode == 0
    found = rows(tmp_path / "site/cpu/findings.csv")
    assert found and all((tmp_path / "site/cpu" / row["repro"]).is_file() for row in found)
    assert sorted(run.rglob("*")) == before


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nowhere"], "nowhere is not an opparity run"),
        (["run", "./run"], "run is given twice"),
        (["run", "--out", "other"], "other holds another run"),
        (["run", "--out", "run/run.json"], "cannot write run/run.json"),
    ],
)
def test_report_names_a_mistake(tmp_path, arguments, said):
    for name in ("run", "other"):
        stored(varied_run(), tmp_path / name)
    result = opparity("report", *arguments, cwd=tmp_path)
    assert result.returncode == 2 and said in result.stderr


def test_no_file_of_the_users_is_overwritten(tmp_path):
    run = varied_run()
    folder, board = stored(run, tmp_path / "run"), scoreboard({"a": run, "b": run})
    for out in (tmp_path, folder.path):
        (out / "summary.md").write_text("mine")
        with pytest.raises(StoreError, match="summary.md .* would be overwritten"):
            rebuild_reports(run, folder, out)
        assert (out / "summary.md").read_text() == "mine" and not (out / "results.csv").exists()
    write_scoreboard(board, tmp_path).write_text("edited")
    with pytest.raises(StoreError, match="scoreboard.html .* would be overwritten"):
        write_scoreboard(board, tmp_path)


def test_the_scoreboard_tells_runs_apart_and_counts_only_passes(tmp_path):
    stored(varied_run(), tmp_path / "a")
    stored(run_of(cell("pad", "float32"), not_run=[("std", "int8")]), tmp_path / "b")
    result = opparity("report", "a", "b", cwd=tmp_path)
    assert result.returncode == 0
    assert [" ".join(line.split()) for line in result.stdout.splitlines()[:3]] == [
        "run passing pass partial warning known error gap unchecked not run",
        "mine 1.0 on cpu (a) 10% 1 1 1 1 3 1 1 1",
        "mine 1.0 on cpu (b) (incomplete) 10% 1 0 0 0 0 0 0 9",
    ]
    out = tmp_path / "opparity-scoreboard"
    table = [list(row.values()) for row in rows(out / "scoreboard.csv")]
    assert [row for row in table if row[2] != "0"] == [["pad", "float32", "2", "pass", "pass"]]
    assert ["digamma", "float16", "0", "gap", "not run"] in table
    assert "| `mine 1.0 on cpu (a)` | 10% | 1 |" in (out / "scoreboard.md").read_text()
