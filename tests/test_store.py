"""A stored run reads back whole or names its damage, and never costs the user a file."""

import codecs
import json
import os
import shutil
from dataclasses import replace

import pytest
from helpers import TESTS, opparity, rows
from opparity.reports.errors import StoreError
from opparity.reports.ledger import LEDGER
from opparity.reports.model import KnownEntry, KnownFile
from opparity.reports.render import write_reports
from opparity.reports.store import REPORTS, RunFolder

VERSION_1 = TESTS / "stored/run-v1"


def store(run, path):
    folder = RunFolder(path)
    folder.begin(replace(run, cells=[]))
    for cell in run.cells:
        folder.add(cell, {finding.repro: f"# {finding.id}\n" for finding in cell.findings})
    folder.save(run)
    write_reports(run, folder)
    return folder


@pytest.fixture
def run():
    return RunFolder.open(VERSION_1).load()


@pytest.fixture
def out(run, tmp_path):
    return store(run, tmp_path / "out").path


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(VERSION_1, tmp_path / "old")


def load(path):
    return RunFolder.open(path).load()


def edit(path, change):
    """Of the header, or of the second cell."""
    lines = [path.read_text()] if path.name == "run.json" else path.read_text().splitlines()
    records = list(map(json.loads, lines))
    change(records[:2][-1])
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def mark_incomplete(out):
    edit(out / "run.json", lambda header: header.update(complete=False))


def scripts(out):
    return {f"repro/{path.name}" for path in (out / "repro").iterdir()}


def test_version_1_opens_whole(run):
    header = json.loads((VERSION_1 / "run.json").read_text())
    for name in header.keys() - {"format_version"}:
        assert getattr(run, name) == header[name]
    findings = [(cell.op, finding) for cell in run.cells for finding in cell.findings]
    listed = rows(VERSION_1 / "findings.csv")
    assert [(op, f.id, f.kind, f.message, f.repro) for op, f in findings] == [
        (row["op"], row["id"], row["kind"], row["message"], row["repro"]) for row in listed
    ]
    assert {f.cause for _, f in findings if "40c6c9" in f.id} == {"clamp-message-40c6c9"}


def test_version_1_has_its_timeout_and_interpreter_in_its_command(old):
    edit(old / "run.json", lambda run: run["command"].extend(["--timeout=3", "--python", "py"]))
    assert (load(old).timeout, load(old).python) == (3.0, "py")


def test_a_run_reads_back_as_it_was_stored(run, tmp_path):
    run.command.append(os.fsdecode(b"caf\xe9"))
    run.framework["path"] = os.fsdecode(b"/opt/\xff/numpy.py")
    run.known = KnownFile("k.toml", "abc", [KnownEntry("id", "var", "value", ["int8"], "why")])
    run.cells[0].findings[0].message = "a\u2028b\nc\r\x00"
    out = store(run, tmp_path).path
    assert load(out) == run
    assert json.loads((out / "run.json").read_text())["format_version"] == 2


@pytest.mark.parametrize("name", ["run.json", "report.html"])
def test_a_file_of_a_run_stands_for_its_folder(out, name):
    assert RunFolder.open(out / name).path == out


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("absent", "no such folder"),
        ("notes.txt", "not a folder"),
        (".", "no run.json"),
        ("theirs", "not opparity's"),
    ],
)
def test_what_is_no_run_is_called_that(tmp_path, name, said):
    (tmp_path / "notes.txt").touch()
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/run.json").write_text("[1]")
    with pytest.raises(StoreError, match=said):
        RunFolder.open(tmp_path / name)


def first_finding(**fields):
    return lambda cell: cell["findings"][0].update(fields)


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("run.json", lambda run: run.update(format_version=3), "upgrade opparity"),
        ("run.json", lambda run: run.pop("format_version"), "`format_version`"),
        ("run.json", lambda run: run.update(seed="one"), "got `str` - at `$.seed`"),
        ("run.json", lambda run: run.update(seconds=float("nan")), "`$.seconds`"),
        ("run.json", lambda run: run.pop("framework"), "missing required field `framework`"),
        ("run.json", lambda run: run["planned"].append(["var"]), "`$.planned[4]`"),
        ("run.json", lambda run: run["planned"].append(["var", "int3"]), "'int3'"),
        ("run.json", lambda run: run["planned"].append(["var", "float32"]), "planned twice"),
        ("run.json", lambda run: run.update(fail_on=["gaps"]), "'gaps' - at `$.fail_on`"),
        ("cells.jsonl", lambda cell: cell.pop("findings"), "missing required field `findings`"),
        ("cells.jsonl", lambda cell: cell.update(checks=-1), "`$.checks`"),
        (
            "cells.jsonl",
            lambda cell: cell.update(op="dist2"),
            "'dist2' in 'float32' is not planned",
        ),
        ("cells.jsonl", lambda cell: cell.update(dtype="int8"), "is there twice"),
        ("cells.jsonl", first_finding(kind="odd"), "'odd' - at `$.findings[0].kind`"),
        ("cells.jsonl", first_finding(id=None), "`$.findings[0].id`"),
        ("cells.jsonl", first_finding(id="../x"), "`$.findings[0].id`"),
        ("cells.jsonl", first_finding(repro="repro/../../x.py"), "`$.findings[0].repro`"),
        ("cells.jsonl", first_finding(repro="/x.py"), "`$.findings[0].repro`"),
    ],
)
def test_a_damaged_field_is_named_in_either_version(out, old, name, change, said):
    for folder in (out, old):
        edit(folder / name, change)
        with pytest.raises(StoreError) as damage:
            load(folder)
        assert str(folder / name) in str(damage.value) and said in str(damage.value)
        assert name == "run.json" or "line 2" in str(damage.value)


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("run.json", lambda _: b"", "it is empty"),
        ("run.json", lambda text: text.replace(b'"cases"', b"cases"), "bad JSON at line 3"),
        ("run.json", lambda _: bytes(range(255, 0, -1))[2:], "can't decode"),
        ("run.json", lambda _: b"[" * 100_000, "recursion"),
        ("run.json", lambda _: b"null", "Expected `object`"),
        ("cells.jsonl", lambda _: b"", "4 of its 4 cells are missing, first clamp in int8"),
        ("cells.jsonl", lambda text: text[:-20], "1 of its 4 cells are missing"),
        ("cells.jsonl", lambda text: b"{oops\n" + text, "line 1, is damaged: bad JSON"),
        ("cells.jsonl", lambda text: text + b"\x89PNG", "line 5"),
        ("cells.jsonl", lambda text: text + b"7\n", "line 5, is damaged: Expected `object`"),
    ],
)
def test_damaged_text_is_placed(out, name, change, said):
    (out / name).write_bytes(change((out / name).read_bytes()))
    with pytest.raises(StoreError) as damage:
        load(out)
    assert str(out / name) in str(damage.value) and said in str(damage.value)


def test_no_field_of_any_type_gets_past_as_another_error(out, old):
    def variants(value):
        yield from (None, "x", -1, [[]], {})
        if isinstance(value, dict):
            for key, item in value.items():
                yield {name: other for name, other in value.items() if name != key}
                yield from (value | {key: variant} for variant in variants(item))
        elif isinstance(value, list) and value:
            yield from ([variant, *value[1:]] for variant in variants(value[0]))

    refused = 0
    for path in (folder / name for folder in (out, old) for name in ("run.json", "cells.jsonl")):
        text = path.read_text()
        *before, last = [text] if path.name == "run.json" else text.splitlines(keepends=True)
        for variant in variants(json.loads(last)):
            path.write_text("".join([*before, json.dumps(variant), "\n"]))
            try:
                assert load(path.parent).complete
            except StoreError as damage:
                refused += 1
                assert path.name in str(damage)
        path.write_text(text)
    assert refused > 500


def test_the_command_names_damage_and_exits_2(out):
    (out / "cells.jsonl").unlink()
    result = opparity("report", out, cwd=out)
    assert result.returncode == 2
    assert result.stderr == f"opparity: cannot read {out}/cells.jsonl: No such file or directory\n"


def test_a_last_line_that_was_cut_short_is_no_damage(run, out):
    mark_incomplete(out)
    text = (out / "cells.jsonl").read_bytes()
    start = text.rindex(b"\n", 0, -1) + 1
    for end in (start, start + 1, start + 50, len(text) - 2):
        (out / "cells.jsonl").write_bytes(text[:end])
        assert (load(out).cells, load(out).exit_code) == (run.cells[:3], 2)
    (out / "cells.jsonl").write_bytes(text[:-1])
    assert load(out).cells == run.cells


def test_unknown_fields_are_ignored(run, out):
    edit(out / "run.json", lambda header: header.update(colour="red"))
    edit(out / "cells.jsonl", first_finding(colour="red"))
    assert load(out) == run


def test_a_folder_that_went_through_windows_is_the_same_folder(run, out):
    for path in filter(os.path.isfile, out.rglob("*")):
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load(out) == run
    RunFolder(out).begin(replace(run, cells=[]))
    assert {path.name for path in out.rglob("*")} == {"run.json", "cells.jsonl", "repro", LEDGER}


def test_a_new_run_spares_the_users_scripts(run, out, tmp_path):
    edited, linked, copied = (out / finding.repro for finding in run.cells[0].findings[:3])
    edited.write_text("my edits")
    linked.symlink_to(linked.rename(tmp_path / "target.py"))
    shutil.copy(copied, out / "repro/copy.py")
    mine = {path: path.read_text() for path in (edited, linked, out / "repro/copy.py")}
    for _ in range(2):
        folder = store(load(VERSION_1), out)
        findings = [finding for cell in folder.load().cells for finding in cell.findings]
        assert all(folder.script(f).read_text() == f"# {f.id}\n" for f in findings)
        assert {path: path.read_text() for path in mine} == mine and linked.is_symlink()
        assert len(scripts(out)) == len(findings) + len(mine)


@pytest.mark.parametrize("name", REPORTS)
def test_an_edited_report_is_not_overwritten(run, out, name):
    folder = RunFolder(out)
    (out / name).write_text("my notes")
    for write in (lambda: write_reports(run, folder), lambda: store(run, out)):
        with pytest.raises(StoreError, match=f"{name} .* would be overwritten"):
            write()
    assert (out / name).read_text() == "my notes"


@pytest.mark.parametrize("name", ["run.json", "cells.jsonl", "report.html", "repro", LEDGER])
def test_nothing_is_written_through_a_link(run, tmp_path, name):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / name).symlink_to(tmp_path / "target")
    with pytest.raises(StoreError, match=name):
        store(run, tmp_path / "out")
    assert (tmp_path / "out" / name).is_symlink() and not (tmp_path / "target").exists()


@pytest.mark.parametrize("name", ["junit.xml", "summary.md"])
def test_version_1_is_replaced_but_never_wrote_these(run, old, name):
    (old / name).write_text("mine")
    with pytest.raises(StoreError, match=name):
        RunFolder(old)
    (old / name).unlink()
    write_reports(run, RunFolder.open(old))
    theirs = {path: path.read_bytes() for path in (old / "repro").iterdir()}
    assert store(run, old).load_with_version() == (run, 2)
    assert {path: path.read_bytes() for path in theirs} == theirs  # They may have been edited.


@pytest.mark.parametrize("name", ["run.json", "cells.jsonl"])
def test_a_damaged_run_is_replaced_with_its_scripts(run, out, name):
    (out / name).write_text("junk\n")
    (out / "repro/mine.py").write_text("mine")
    RunFolder(out).begin(replace(run, cells=[]))
    assert (load(out).cells, scripts(out)) == ([], {"repro/mine.py"})


class Killed(BaseException):
    pass


def test_a_kill_at_any_write_leaves_a_run_or_none_and_no_lasting_orphan(run, out, monkeypatch):
    newer = replace(run, seed=1, planned=run.planned[2:], cells=run.cells[2:])
    rename, left, older = os.replace, 0, shutil.copytree(out, out.with_name("older"))

    def rename_until_killed(*paths):
        nonlocal left
        rename(*paths)
        if (left := left - 1) == 0:
            raise Killed

    monkeypatch.setattr(os, "replace", rename_until_killed)
    for step in range(1, 12):
        left, path = step, shutil.copytree(older, out.with_name(str(step)))
        with pytest.raises(Killed):
            store(newer, path)
        folder = RunFolder(path)
        if folder.has_run:
            seen = folder.load()
            assert seen == run or seen.cells == newer.cells[: len(seen.cells)]
            assert seen.seed == 0 or {f.repro for c in seen.cells for f in c.findings} <= scripts(
                path
            )
        folder.begin(replace(run, cells=[]))
        assert scripts(path) == set()


def test_the_lock_is_not_inherited_and_leaves_no_empty_folder(tmp_path):
    folder = RunFolder(tmp_path / "a/b")
    reader, writer = os.pipe()
    with folder.locked():
        (folder.path / "kept").touch()
        with pytest.raises(StoreError, match="another opparity run"), folder.locked():
            pass
        started_reader, started_writer = os.pipe()
        if (child := os.fork()) == 0:
            os.write(started_writer, b".")
            os._exit(len(os.read(reader, 1)))
        os.read(started_reader, 1)
    try:
        with folder.locked(), RunFolder(tmp_path / "c/d").locked():
            assert (tmp_path / "c/d").is_dir()
    finally:
        os.write(writer, b".")
        os.waitpid(child, 0)
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
