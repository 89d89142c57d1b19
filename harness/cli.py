"""The `opparity` command. Imports are late, so that `--help` is quick."""

from __future__ import annotations

import gc
import os
import sys
from typing import Annotated

import typer

from ..reports.errors import StoreError
from . import backend_commands, finding_commands, report_commands, run_commands
from .errors import RunError
from .stops import Stopped, raise_on_stops

app = typer.Typer(
    help="Check that tensor operators behave as PyTorch specifies.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"opparity {version('opparity')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None: ...


app.command()(run_commands.run)
app.command()(run_commands.sweep)
app.command()(finding_commands.replay)
app.command()(finding_commands.accept)
app.command()(report_commands.report)
app.command()(report_commands.diff)
app.command()(report_commands.merge)
app.command()(backend_commands.export)


@app.command("ops")
def list_ops(
    names: Annotated[bool, typer.Option("--names", help="Print one name a line.")] = False,
    define: backend_commands.DefineOption = None,
) -> None:
    """List the ops that can be checked, by family."""
    from ..cases.catalogue import OPS
    from .definitions import load_definitions

    load_definitions(define or ())
    if names:
        print(*OPS, sep="\n")
    else:
        from .listings import print_ops

        print_ops()


app.command()(backend_commands.backends)
app.command()(backend_commands.new_backend)


def main() -> None:
    # Nothing here uses BLAS, whose idle threads would only slow the start and the forks.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)  # Imports make many objects, and none is garbage.
    try:
        raise_on_stops()
        app()
    except (RunError, StoreError, OSError, Stopped) as error:
        print(f"opparity: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        print(f"opparity: internal error, which is not the backend's: {error!r}", file=sys.stderr)
        sys.exit(2)
