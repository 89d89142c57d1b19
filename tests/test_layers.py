"""Imports run one way, and what runs in the user's environment needs next to nothing."""

import ast
import sys

import pytest
from helpers import ROOT

MAY_IMPORT = {
    "protocol": {"numpy"},
    "candidate_backends": {"protocol", "numpy", "scipy"},
    "reference_impls": {"protocol", "numpy", "numba", "numba_cuda_mlir"},
    "cases": {"protocol", "reference_impls", "numpy"},
    "reports": {"protocol", "jinja2", "msgspec"},
}


def imported_by(path):
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(), feature_version=(3, 10))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            named = node.module.split(".") if node.module else [node.names[0].name]
            yield (*base, *named)[0]


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports(folder):
    used = {name for path in (ROOT / folder).rglob("*.py") for name in imported_by(path)}
    assert used - sys.stdlib_module_names - {folder} <= MAY_IMPORT[folder]
    assert folder in used
