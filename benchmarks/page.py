"""How quick the report of a very large run is: `python benchmarks/page.py`. Needs Chromium."""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from browser import chromium
from opparity.reports.render import write_reports
from synthetic_runs import large_run, stored

REPEATS = 5
SCRIPT_LINES = 38
"""About 2.5 kB."""
QUERIES = ("op12", "", "non-contiguous", "no such thing", "")

# A task queued from within a frame runs once that frame has been painted.
WHEN_PAINTED = """
requestAnimationFrame(() => setTimeout(() => arguments[1]((performance.now() - start) / 1000)));
"""
OPEN = "const start = 0;" + WHEN_PAINTED
SEARCH = """
const start = performance.now(), field = document.querySelector("[type=search]");
field.value = arguments[0];
field.dispatchEvent(new Event("input", { bubbles: true }));
"""


def main() -> None:
    seconds: dict[str, list[float]] = {"write all reports": [], "open": [], "search": []}
    with tempfile.TemporaryDirectory() as path:
        run = large_run()
        folder = stored(run, Path(path), SCRIPT_LINES)
        for _ in range(REPEATS):
            started = time.perf_counter()
            page = write_reports(run, folder)
            seconds["write all reports"].append(time.perf_counter() - started)
            with chromium() as browser:
                browser.get(page.as_uri())
                seconds["open"].append(browser.execute_async_script(OPEN, None))
                for query in QUERIES:
                    taken = browser.execute_async_script(SEARCH + WHEN_PAINTED, query)
                    seconds["search"].append(taken)
        findings = sum(len(cell.findings) for cell in run.cells)
        print(
            f"{len(run.cells):,} cells, {findings:,} findings, {page.stat().st_size / 1e6:.1f} MB"
        )
    print("\n| | median seconds | slowest |\n|---|---|---|")
    for name, times in seconds.items():
        print(f"| {name} | {statistics.median(times):.2f} | {max(times):.2f} |")


if __name__ == "__main__":
    main()
