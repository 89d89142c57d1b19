"""Markdown for CI pages and pull requests. Text from a stored run goes only into code spans."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .declared import terms
from .diff import Change, Diff
from .model import Run
from .scoreboard import Scoreboard
from .summary import (
    RESUME_ADVICE,
    Cause,
    Fixed,
    effort,
    fixed,
    headline,
    planned_cells,
    skipped,
    statuses_in_words,
    triage,
    what_accept_does,
)
from .sweeps import lines_of
from .text import one_line

_SECTION_BYTES = 9_000
"""Six sections fit a pull request's comment, which may have 65,536 characters."""


def summary_markdown(run: Run) -> str:
    groups, gone = triage(run), fixed(run)
    return _document(
        f"## opparity: {_code(run.backend)} on {_code(run.place)}",
        f"**{headline(run)}**",
        *(f"{title}: {_code(line, 2000)}" for title, line in terms(run).items()),
        "" if run.complete else RESUME_ADVICE,
        f"{effort(run).capitalize()}, with seed {run.seed}. "
        f"Cells: {statuses_in_words(planned_cells(run).values())}.",
        _section("Fails the run", map(_in_full, groups.failing)),
        _section("Not checked", (_code(line, 300) for line in skipped(run)), folded=True),
        _section(
            "Swept", (_code(x, 300) for cell in run.cells for x in lines_of(cell)), folded=True
        ),
        _section("Fixed known entries", map(_fixed_entry, gone)),
        f"`opparity accept DIR --known FILE` {what_accept_does(run)}." if gone else "",
        _section("Does not fail the run", map(_in_brief, groups.tolerated), folded=True),
        _section("Known", map(_in_brief, groups.known), folded=True),
        "`report.html` in the run's folder has each finding's numbers and script.",
    )


def diff_markdown(diff: Diff) -> str:
    return _document(
        "## opparity diff",
        f"**{diff.headline}**",
        *diff.caveats,
        _section("New", map(_in_full, diff.new)),
        _section("No longer checked", map(_change, diff.no_longer_checked)),
        _section("Fixed", map(_in_brief, diff.fixed)),
        _section("Newly passing", map(_change, diff.newly_passing)),
    )


def scoreboard_markdown(board: Scoreboard) -> str:
    header, *totals = board.table
    # A bar ends a table's cell even in a code span, and renderers differ on how to escape one.
    rows = [[_code(label).replace("|", "\N{BROKEN BAR}"), *counts] for label, *counts in totals]
    alignment = ["---", *["--:"] * len(header[1:])]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, alignment, *rows))
    return _document("## opparity scoreboard", table, board.rule)


def _document(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _section(title: str, items: Iterable[str], folded: bool = False) -> str:
    bullets, size = [f"- {item}" for item in items], 0
    if not bullets:
        return ""
    title = f"{title} ({len(bullets):,})"
    for shown, bullet in enumerate(bullets):
        size += len(bullet.encode())
        if size > _SECTION_BYTES:
            bullets[shown:] = [f"- and {len(bullets) - shown:,} more"]
            break
    body = "\n".join(bullets)
    if folded:
        return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
    return f"### {title}\n\n{body}"


def _title(cause: Cause) -> str:
    finding = cause.finding
    sort = f"{'known ' * finding.known}{finding.severity}: {finding.kind}"
    only = f", {_code(finding.only)}" if finding.only else ""
    return f"**{_code(cause.op)}** ({sort}) in {_code(', '.join(cause.dtypes))}{only}"


def _in_brief(cause: Cause) -> str:
    return f"{_title(cause)}: {_code(cause.finding.reason or cause.finding.message)}"


def _in_full(cause: Cause) -> str:
    finding = cause.finding
    lines = [_title(cause), f"{_code(finding.call)}: {_code(finding.message)}"]
    if finding.grown:
        lines.append(f"worse than its known entry: {_code(finding.grown)}")
    return "\n  - ".join([*lines, f"id {_code(finding.id)}"])


def _fixed_entry(gone: Fixed) -> str:
    news = gone.news if gone.can_go else f"is gone in {_code(', '.join(gone.dtypes))}"
    return f"{_code(gone.entry.id)} {news}"


def _change(change: Change) -> str:
    return f"**{_code(change.op)}** in {_code(', '.join(change.dtypes))}: {_code(change.how)}"


def _code(text: str, most: int = 240) -> str:
    """Inside a code span, nothing is markup, a link or a mention."""
    line = one_line(text, most) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"`{line}`" if fence == "`" else f"{fence} {line} {fence}"
