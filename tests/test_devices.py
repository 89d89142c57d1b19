"""A real plug-in device of PyTorch, most of whose ops fall back to the CPU."""

import subprocess
from pathlib import Path

import pytest
import torch
from helpers import TESTS, assert_script_shows, findings_of, opparity, statuses, the

CHIP = "--device", "chip", "--import", "torch_chip"


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    library, home = tmp_path_factory.mktemp("chip") / "chip.so", Path(torch.__file__).parent
    flags = ["-std=c++20", "-shared", "-fPIC", f"-I{home}/include", f"-L{home}/lib"]
    source = TESTS / "chip/chip.cpp"
    subprocess.run(["g++", *flags, source, "-ltorch_cpu", "-lc10", "-o", library], check=True)
    return {"CHIP_LIBRARY": str(library), "PYTHONPATH": str(TESTS / "chip")}


@pytest.fixture(scope="module")
def run(tmp_path_factory, variables):
    folder = tmp_path_factory.mktemp("run")
    selection = "--ops", "clamp,clamp_min,clamp_max,digamma,hstack", "--dtypes", "float32,float64"
    return findings_of("torch", *CHIP, *selection, cwd=folder, **variables), folder


def test_the_adapter_is_sound_on_it(variables, tmp_path):
    assert (
        opparity("backends", "--check", "torch", *CHIP, cwd=tmp_path, **variables).returncode == 0
    )


def test_no_op_that_falls_back_is_green(run):
    findings, folder = run
    cells = statuses(folder)
    for op, words in (("clamp", "no kernel"), ("clamp_min", "warned"), ("hstack", "to the CPU")):
        assert cells[op, "float32"] == "gap" and the(findings, op, "fallback", words)


def test_a_native_op_is_checked_though_its_backward_pass_falls_back(run):
    findings, folder = run
    assert statuses(folder)["digamma", "float32"] == "partial"
    assert the(findings, "digamma", "fallback", "backward: aten::polygamma")


def test_a_dtype_that_it_lacks_is_a_gap(run):
    assert {status for (_, dtype), status in statuses(run[1]).items() if dtype == "float64"} == {
        "gap"
    }


def test_a_result_on_another_device_is_an_error(run, variables):
    findings, folder = run
    finding, library = the(findings, "clamp_max", "device", "on cpu"), variables["CHIP_LIBRARY"]
    assert_script_shows(finding, "on the inputs' device", folder, CHIP_LIBRARY=library)


def test_an_unknown_device_is_an_error_that_points_to_import(tmp_path):
    result = opparity("run", "torch", "--ops", "digamma", "--device", "chip", cwd=tmp_path)
    assert result.returncode == 2 and "--import" in result.stderr
