"""An op that a user defines gets all that the catalogue's get."""

import shutil

import pytest
from helpers import ROOT, assert_script_shows, opparity, rows, the

RUN = ["run", "like-torch:fused", "--ops", "add_rms_norm", "--dtypes", "float32", "--cases", "100"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "examples/own_op", tmp_path / "own")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_example_passes_with_all_its_derivatives(folder):
    result = opparity(*RUN, "--define", "definition.py", cwd=folder)
    assert result.returncode == 0, result
    cell = (folder / "opparity-run/cells.jsonl").read_text()
    assert '"second derivatives":' in cell and '"forward mode":' in cell
    assert "add_rms_norm" in opparity("ops", "--define", "definition.py", cwd=folder).stdout


def test_a_wrong_gradient_is_found_accepted_and_replayed(folder):
    edit(folder / "fused.py", "total / root", "total / root.detach()")
    (folder / "pyproject.toml").write_text('[tool.opparity]\ndefine = ["definition.py"]')
    assert opparity(*RUN, cwd=folder).returncode == 1
    finding = the(rows(folder / "opparity-run/findings.csv"), "add_rms_norm", "gradient")
    assert_script_shows(finding, "element 0", folder, PYTHONPATH=str(folder))
    assert opparity("replay", "opparity-run", cwd=folder).returncode == 1
    assert opparity("accept", "opparity-run", "--known", "known.toml", cwd=folder).returncode == 0
    assert opparity(*RUN, "--known", "known.toml", cwd=folder).returncode == 0


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"add_rms_norm"', '"clip"', "clip is in the catalogue already, as clamp"),
        ("eps: float =", "eps =", "needs a type hint for eps"),
        ("own.add(x, residual)", "own.add(x, unheard_of)", "definition.py, line 20"),
        ("@own.define", "# @own.define", "defines no op"),
    ],
)
def test_a_mistake_in_a_definition_is_named(folder, old, new, words):
    edit(folder / "definition.py", old, new)
    result = opparity(*RUN, "--define", "definition.py", cwd=folder)
    assert result.returncode == 2 and words in result.stderr, result
