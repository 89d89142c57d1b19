"""Adapters of a user's own: the starter, their check, and their mistakes."""

import pytest
from helpers import findings_of, opparity, run_script, statuses, the

FROM_NUMPY, TO_NUMPY = "return np.array(bits)", "return np.asarray(tensor)"


@pytest.fixture
def starter(tmp_path):
    assert opparity("new-backend", "my-chip", cwd=tmp_path).returncode == 0
    return tmp_path / "my_chip_backend.py"


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_the_starter_works_as_it_is_and_is_never_overwritten(starter, tmp_path):
    assert opparity("backends", "--check", starter, cwd=tmp_path).returncode == 0
    findings_of(starter, "--ops", "atleast_2d,digamma,clip", "--dtypes", "int8", cwd=tmp_path)
    cells = statuses(tmp_path)
    assert cells["digamma", "int8"] == "gap" != cells["clamp", "int8"]
    starter.write_text("mine")
    again = opparity("new-backend", "my-chip", cwd=tmp_path)
    assert (again.returncode, starter.read_text()) == (2, "mine") and "exists" in again.stderr


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (FROM_NUMPY, "return bits.astype('f4' if dtype == 'float64' else dtype)", "dtype"),
        (FROM_NUMPY, "return np.array(np.nan_to_num(bits))", "bits have changed"),
        (TO_NUMPY, "return np.ascontiguousarray(tensor)", "shape"),
        ("{flat}[{offset}:]", "{flat}", "bits have changed"),
    ],
)
def test_its_mistake_fails_the_check_and_is_no_finding(starter, tmp_path, old, new, words):
    change(starter, old, new)
    check = opparity("backends", "--check", starter, cwd=tmp_path)
    assert check.returncode == 1 and words in check.stdout
    run = opparity("run", starter, "--ops", "atleast_1d", "--dtypes", "float64", cwd=tmp_path)
    assert run.returncode == 2 and "no op's fault" in run.stderr


def test_the_check_reads_what_scripts_would_build(starter, tmp_path):
    change(starter, "np.array({values}, dtype={dtype!r})", "np.array({values})")
    check = opparity("backends", "--check", starter, cwd=tmp_path)
    assert check.returncode == 1 and "as scripts build it" in check.stdout


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("class MyChipBackend(Adapter)", "class MyChipBackend", "one subclass of Adapter"),
        ("def to_numpy", "def to_np", "lacks to_numpy"),
        ('    root = "np"', "", "has no root"),
        ("import numpy as np\nfrom", "import nothing\nfrom", "No module named 'nothing'"),
        ("{byte_strides}", "{steps}", "{steps}"),
        ("{byte_strides})", "{byte_strides}", "view"),
        ('"clamp_max":', '"clamp_maks":', "clamp_max"),
    ],
)
def test_a_broken_adapter_is_told_what_is_wrong(starter, tmp_path, old, new, words):
    change(starter, old, new)
    result = opparity("backends", "--check", starter, cwd=tmp_path)
    assert result.returncode and words in result.stdout + result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("option", [("--mode", "graph"), ("--device", "cuda")])
def test_a_mode_or_device_that_it_lacks_is_an_error(starter, tmp_path, option):
    result = opparity("run", starter, "--ops", "vstack", *option, cwd=tmp_path)
    assert result.returncode == 2 and option[1] in result.stderr


def test_an_adapter_can_say_that_an_op_fell_back(starter, tmp_path):
    starter.write_text(
        f"{starter.read_text()}\n    def fell_back(self):\n        return 'on a CPU'\n"
    )
    findings = findings_of(starter, "--ops", "vstack", "--dtypes", "int8", cwd=tmp_path)
    assert the(findings, "vstack", "fallback", "on a CPU")["severity"] == "gap"
    assert statuses(tmp_path) == {("vstack", "int8"): "gap"}


def test_a_script_finds_a_framework_that_lies_beside_the_adapter(starter, tmp_path):
    framework = tmp_path / "mychip.py"
    framework.write_text("from numpy import *\n\natleast_2d = lambda *xs: 1 / 0\n")
    change(starter, 'imports="import numpy as np"', 'imports="import mychip"')
    change(starter, 'root = "np"', 'root = "mychip"')
    (elsewhere := tmp_path / "elsewhere").mkdir()
    findings = findings_of(starter, "--ops", "atleast_2d", "--dtypes", "int8", cwd=elsewhere)
    finding = the(findings, "atleast_2d", "raised", "ZeroDivisionError")
    framework.write_text("from numpy import *  # Mended.\n")
    assert run_script(finding, elsewhere).returncode == 0
