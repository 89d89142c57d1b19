"""Stored runs that no backend had to make."""

from dataclasses import replace

from opparity.protocol.dtypes import REALS
from opparity.reports.model import (
    Cell,
    Element,
    ErrorSize,
    Evidence,
    Finding,
    KnownEntry,
    KnownFile,
    Run,
)
from opparity.reports.store import RunFolder

HOSTILE = (
    "=1+1 </script></noscript></pre><img src=x onerror=\"document.title='run'\"> ]]> &amp; "
    "'\" {{ 7*7 }} | `a` ``` @someone #12 [link](x.html) \\\n# heading\r\n\x00\x1b[31m \udcff\uffff"
)


def evidence(length=3):
    good = [Element(f"[{k}]", "0.5", "0.5", "0", "2e-07", False) for k in range(length - 1)]
    bad = Element("[32]", "1.2345678", "1.2349", "0.0003", "2e-07", True)
    return Evidence("the output", 1, 33, "[32]", [*good, bad], passes_assert_close=True)


def finding(kind="value", tag="a1", **fields):
    """`cell` completes its names."""
    defaults = {
        "form": "function",
        "message": f"the {kind} message",
        "checks": 12,
        "forms": ["function", "method"],
        "call": "torch.op(input)",
        "inputs": ["input: float32, shape (33,) = [0.5, 0.5, ...]"],
        "evidence": evidence() if kind in ("value", "gradient", "precision") else None,
        "cases": 4,
        "symptom": "is wrong",
        "elements": 33,
    }
    return Finding(id=tag, cause="", repro="", kind=kind, **defaults | fields)


def cell(op, dtype, *findings, **fields):
    def named(f):
        name = f"{op}-{dtype}-{f.kind}-{f.id}"
        return replace(f, id=name, cause=f"{op}-{f.kind}-{f.id}", repro=f"repro/{name}.py")

    defaults = {
        "cases": 100,
        "checks": 400,
        "seconds": 0.25,
        "decisive": 0.996,
        "decisive_gradients": 0.8,
        "forms": {"function": 300, "method": 100},
        "triggers": {"ordinary": 50, "some specials": 14, "transposed": 20, "gradients": 80},
    }
    return Cell(op, dtype, findings=list(map(named, findings)), **defaults | fields)


def gap(op, dtype):
    nothing = {"decisive": None, "decisive_gradients": None, "forms": {}, "triggers": {}}
    return cell(op, dtype, finding("missing"), cases=0, checks=0, **nothing)


def unchecked(op, dtype):
    return cell(op, dtype, decisive=0.0)


def run_of(*cells, not_run=(), **fields):
    defaults = {
        "backend": "mine",
        "device": "cpu",
        "command": ["opparity", "run", "mine"],
        "seed": 0,
        "cases_per_cell": None,
        "fail_on": [],
        "started": "2027-01-01T12:00:00+00:00",
        "opparity_version": "0.1.0",
        "machine": "Linux",
        "framework": {"version": "1.0"},
        "seconds": 2.5,
    }
    planned = [[c.op, c.dtype] for c in cells] + [list(key) for key in not_run]
    return Run(planned=planned, cells=list(cells), **defaults | fields)


def varied_run(**fields):
    """Every status, and every way to stand to a known-findings file."""
    tail = finding(
        message="the tail is dropped",
        trigger=["when non-contiguous", "from length 32"],
        error=ErrorSize(0.25, None),
        spares=["out"],
    )
    old = finding("gradient", known=True, reason="upstream has a patch")
    grown = finding("value", "b2", reason="a small loss", grown="the error is 40 times its entry's")
    entries = [
        KnownEntry("pad-value-c3", "pad", "value", ["float32"], "an old bug"),
        KnownEntry("pad-shape-d4", "pad", "shape", ["float32", "int8"], "half mended"),
    ]
    return run_of(
        cell("clamp", "float16", finding("precision"), tail),
        cell("clamp", "float32", tail, unexercised=["out form", "stride 0"]),
        gap("digamma", "float16"),
        cell("digamma", "float32", old),
        cell("pad", "int8", finding("missing", form="out", known=True)),
        cell("pad", "float32", gone=[entry.id for entry in entries]),
        unchecked("var", "float16"),
        cell("var", "float32", grown),
        cell("var", "float64", finding("precision")),
        known=KnownFile("known.toml", "", entries),
        **fields,
    )


def hostile_run():
    texts = dict.fromkeys(("message", "call", "reason", "grown"), HOSTILE)
    bad = finding(**texts, inputs=[HOSTILE], trigger=[HOSTILE], forms=[HOSTILE])
    return run_of(
        cell("clamp", "float32", bad, unexercised=[HOSTILE], gone=[HOSTILE]),
        cell("var", "float32", finding("raised", message=HOSTILE * 10_000, known=True)),
        backend=HOSTILE,
        device=HOSTILE,
        command=[HOSTILE],
        framework={"version": HOSTILE},
        known=KnownFile(HOSTILE, "", [KnownEntry(HOSTILE, "clamp", "value", ["float32"], HOSTILE)]),
    )


def large_run(cells=10_000, findings=2_000):
    """Each finding is an error with a cause of its own."""
    found = finding(
        message="the result is wrong: 1.2349, not 1.2345678",
        trigger=["when non-contiguous", "from length 32"],
        evidence=evidence(8),
    )
    details = {"triggers": {f"trigger {k}": k for k in range(35)}, "unexercised": ["stride 0"]}
    return run_of(
        *(
            cell(
                f"nn.functional.op{k // len(REALS)}",
                REALS[k % len(REALS)].name,
                *[replace(found, id=f"{k:06x}")] * (k % (cells // findings) == 0),
                **details,
            )
            for k in range(cells)
        )
    )


def script_of(found, lines=1):
    check = 'assert abs(result - expected).max() <= bound and "<b>&" != result\n'
    return f"# {found.id}\n" + check * lines


def stored(run, path, script_lines=1):
    folder = RunFolder(path)
    folder.begin(replace(run, cells=[]))
    for one in run.cells:
        folder.add(one, {f.repro: script_of(f, script_lines) for f in one.findings})
    folder.save(run)
    return folder
