"""JAX itself."""

from helpers import assert_script_shows, findings_of, opparity, rows, statuses, the


def test_the_adapter_is_sound(tmp_path):
    assert opparity("backends", "--check", "jax", "--mode", "graph", cwd=tmp_path).returncode == 0


def test_it_halves_the_gradient_on_a_limit(tmp_path):
    findings = findings_of("jax", "--ops", "clamp_min", "--dtypes", "float32", cwd=tmp_path)
    assert_script_shows(the(findings, "clamp_min", "gradient"), "expected", tmp_path)
    assert the(findings, "clamp_min", "missing", "strided")


def test_complex_gradients_are_in_pytorchs_convention(tmp_path):
    selection = "--ops", "var", "--dtypes", "complex128", "--cases", 100
    findings = findings_of("jax", *selection, cwd=tmp_path)
    [cell] = rows(tmp_path / "opparity-run/results.csv")
    assert float(cell["decisive_gradients"]) > 0.5
    assert all(int(f["cases"]) < 8 for f in findings if f["kind"] == "gradient")


def test_what_it_cannot_express_is_never_a_pass_or_an_error(tmp_path):
    selection = "--ops", "atleast_2d,dist", "--dtypes", "int8,float16", "--mode", "graph"
    findings = findings_of("jax", *selection, cwd=tmp_path)
    for words in ("strided", "unknown dimensions", "is a view"):
        assert the(findings, "atleast_2d", "missing", words)
    assert statuses(tmp_path) == {
        ("dist", "float16"): "gap",
        ("atleast_2d", "int8"): "partial",
        ("atleast_2d", "float16"): "partial",
    }


def test_a_jit_that_is_switched_off_is_a_gap(tmp_path):
    selection = "--ops", "atleast_2d", "--dtypes", "int8", "--mode", "graph"
    findings = findings_of("jax", *selection, cwd=tmp_path, JAX_DISABLE_JIT="1")
    assert the(findings, "atleast_2d", "fallback", "ran eagerly")
    assert statuses(tmp_path) == {("atleast_2d", "int8"): "gap"}
