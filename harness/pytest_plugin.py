"""pytest's hooks. Every run imports this, so all else is imported only for a test that needs it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .pytest_cells import CellTest, Workers

_FIXTURE, _STATUS = "opparity_cell", "opparity status"


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"opparity(backend=None, **options): the cells that `{_FIXTURE}` takes in turn. "
        "Options override [tool.opparity].",
    )
    config.pluginmanager.register(_Tally())


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if _FIXTURE in metafunc.fixturenames:
        from .pytest_cells import parameters_of

        metafunc.parametrize(_FIXTURE, parameters_of(metafunc), indirect=True)


@pytest.fixture(scope="session")
def _opparity_workers() -> Iterator[Workers]:
    from .pytest_cells import Workers

    workers = Workers()
    yield workers
    workers.close()


@pytest.fixture
def opparity_cell(
    request: pytest.FixtureRequest,
    _opparity_workers: Workers,
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[CellTest]:
    """One op in one dtype. Call its `check()`."""
    from .pytest_cells import CellTest

    cell = CellTest(request.param, _opparity_workers, tmp_path_factory)
    yield cell
    # Properties reach the process that gives the exit code, under xdist too.
    request.node.user_properties.append((_STATUS, cell.status))


class _Tally:
    """Skips alone must not look like a pass."""

    def __init__(self) -> None:
        self._statuses: set[object] = set()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._statuses.update(value for name, value in report.user_properties if name == _STATUS)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_nothing_checked() and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._is_nothing_checked():
            terminalreporter.write_line(
                "opparity: no cell was checked, so this run fails", red=True
            )

    def _is_nothing_checked(self) -> bool:
        return bool(self._statuses) and self._statuses <= {
            "gap",
            "unchecked",
            "left out",
            "not run",
        }
