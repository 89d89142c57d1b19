"""Known-findings files as people edit and save them, and `replay`."""

import json
import shutil

import msgspec
import pytest
import tomllib
from helpers import TESTS, each_op, opparity, rows
from opparity.cases.case import seeded_case
from opparity.harness.errors import RunError
from opparity.harness.known.entries import read_known
from opparity.harness.known.stored_calls import StoredCall, restored, stored
from opparity.harness.planning import plan_case
from opparity.protocol.arrays import map_arrays, named_arrays
from opparity.reference_impls.elements import widened

RUN = ["run", "numpy", "--ops", "clip,var", "--dtypes", "int8,float32", "--cases", 50]


@pytest.fixture(scope="module")
def accepted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accepted")
    assert opparity(*RUN, "--out", "first", cwd=folder).returncode == 1
    assert opparity("accept", "first", "--known", "known.toml", cwd=folder).returncode == 0
    return folder


@pytest.fixture
def folder(accepted, tmp_path):
    return shutil.copytree(accepted, tmp_path / "copy")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def comparable(call):
    def plain(x):
        return x.dtype, x.shape, repr(widened(x).tolist()), x.layout and x.layout[1:]

    tracked = [
        n for n, x in named_arrays(call.arguments).items() if id(x) in map(id, call.differentiate)
    ]
    values = repr(map_arrays(plain, call.arguments | {"upstream": call.upstream}))
    return call.form, values, list(named_arrays(call.arguments)), tracked, call.resizes_out


@each_op
def test_a_stored_call_comes_back_the_same(op):
    for dtype in op.dtypes:
        for plan in (plan_case(seeded_case(op, dtype, 0, index)) for index in range(8)):
            for check in plan.checks if plan.case.draw.size not in ("large", "huge") else ():
                record = msgspec.json.decode(
                    msgspec.json.encode(stored(check.call)), type=StoredCall
                )
                back = restored(op, record).check
                assert (comparable(back.call), back[1:]) == (comparable(check.call), check[1:])


def test_known_findings_are_shown_and_pass(folder):
    assert opparity(*RUN, "--known", "known.toml", cwd=folder).returncode == 0
    findings = rows(folder / "opparity-run/findings.csv")
    assert {f["severity"] for f in findings} == {"error", "warning", "gap"}
    assert {f["known"] for f in findings} == {"true"}
    assert "pass" not in {row["status"] for row in rows(folder / "opparity-run/results.csv")}


def test_a_new_gap_fails(folder):
    (folder / "empty.toml").touch()
    only_gaps = ["run", "numpy", "--ops", "atleast_2d", "--dtypes", "int8", "--cases", 20]
    assert opparity(*only_gaps, cwd=folder).returncode == 0
    assert opparity(*only_gaps, "--known", "empty.toml", cwd=folder).returncode == 1


def test_reasons_comments_and_other_ops_survive(folder):
    path = folder / "known.toml"
    edit(path, 'reason = ""', 'reason = """Größer,\nby design"""  # see ticket 12')
    edit(path, "[[finding]]", "# Ask the kernel team.\n[[finding]]")
    before = path.read_text()
    opparity(*RUN[:2], "--ops", "clip", *RUN[4:], cwd=folder)
    assert opparity("accept", "opparity-run", "--known", path, cwd=folder).returncode == 0
    assert path.read_text() == before
    opparity(*RUN, "--seed", 3, "--dtypes", "int16", cwd=folder)
    assert opparity("accept", "opparity-run", "--known", path, cwd=folder).returncode == 0
    assert path.read_text() != before
    for kept in ("# Ask the kernel team.\n[[finding]]", "# see ticket 12", "Größer,\nby design"):
        assert kept in path.read_text()


def test_a_file_saved_on_windows_reads_the_same(folder):
    path = folder / "known.toml"
    clean = read_known(path).contents
    path.write_text(path.read_text(), "utf-8-sig", newline="\r\n")
    assert read_known(path).contents == clean
    assert opparity("accept", "first", "--known", path, cwd=folder).returncode == 0
    assert read_known(path).contents == clean


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("format_version = 1", "format_version = 2", "needs a newer opparity"),
        ("format_version = 1", "", "format_version"),
        ('reason = ""', "reason = because", r"line \d+"),
        ('reason = ""', "<<<<<<< HEAD", r"line \d+"),
        ('reason = ""', 'raeson = ""', r"`raeson` - at `\$.finding\[0\]`"),
        ('op = "clamp"', 'op = "clmap"', "Did you mean 'clamp'"),
        ('dtypes = ["int8"', 'dtypes = ["int9"', "unknown dtype 'int9'"),
        ('id = "clamp-', 'id = "../clamp-', "the id must be"),
        ('"input = ', '"input = __import__(1) or ', "input cannot be read"),
        ('"input = ', '"print(1) or x = ', "has no parameter"),
        ('form = "', 'form = "x', "is not one of"),
        ("shape=(1,)", "shape=(10000000000,)", "elements"),
    ],
)
def test_damage_is_named(folder, old, new, said):
    edit(folder / "known.toml", old, new)
    with pytest.raises(RunError, match=f"known.toml.*{said}"):
        read_known(folder / "known.toml")


def test_a_file_that_cannot_be_read_is_neither_used_nor_overwritten(folder):
    (folder / "pyproject.toml").write_text('[project]\nname = "mine"\n')
    for command in (RUN, ["accept", "first"]):
        result = opparity(*command, "--known", "pyproject.toml", cwd=folder)
        assert result.returncode == 2 and "unknown field `project`" in result.stderr
    assert tomllib.loads((folder / "pyproject.toml").read_text()) == {"project": {"name": "mine"}}
    absent = opparity(*RUN, "--known", "absent.toml", cwd=folder)
    assert absent.returncode == 2 and "does not exist" in absent.stderr


def test_the_stored_file_of_version_1_opens_whole():
    path = TESTS / "stored/known-v1.toml"
    assert len(read_known(path).contents.finding) == path.read_text().count("[[finding]]") > 10


def test_replay(folder):
    findings = rows(folder / "first/findings.csv")
    every = opparity("replay", "first", cwd=folder)
    assert every.returncode == 1 and f"{len(findings)} still there, 0 gone" in every.stdout
    promoted = next(f["id"] for f in findings if f["kind"] == "dtype")
    mended = opparity("replay", "first", promoted, "--backend", "torch", cwd=folder)
    assert (mended.returncode, mended.stdout.split()[:2]) == (0, ["gone", promoted])
    mistyped = opparity("replay", "first", promoted[:-1], cwd=folder)
    assert mistyped.returncode == 2 and f"Did you mean {promoted!r}" in mistyped.stderr


def test_a_version_1_run_is_replayed_by_its_cells(tmp_path):
    old = TESTS / "stored/run-v1"
    findings = [f for line in (old / "cells.jsonl").open() for f in json.loads(line)["findings"]]
    result = opparity("replay", old, cwd=tmp_path)
    assert f"{len(findings)} still there, 0 gone" in result.stdout
    refused = opparity("accept", old, "--known", "known.toml", cwd=tmp_path)
    assert refused.returncode == 2 and "run it again" in refused.stderr
