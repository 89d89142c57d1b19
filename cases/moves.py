"""Declaring ops that only move data, and so take any dtype."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..protocol.arrays import Shape
from ..protocol.calls import Form
from ..protocol.dtypes import ALL
from .declaration import Generator, Op
from .draw import Arguments, Draw
from .forms import method
from .mistakes import changed


def move_op(name: str, generate: Generator, *mistakes: Generator, **fields: Any) -> Op:
    """By default it is a function and a method."""
    fields.setdefault("styles", ["method"])
    return Op(name, generate, ALL, mistakes, **fields)


def view_op(name: str, generate: Generator, *mistakes: Generator, **fields: Any) -> Op:
    return move_op(name, generate, *mistakes, **{"returns_views": True} | fields)


def one_by_one(name: str, parameter: str) -> Form:
    """The method with those integers as arguments of their own, unless there are none."""
    return method(name, f"input.{name}(*{parameter} or [()])")


def only_as(*forms: Form) -> dict[str, Any]:
    """The fields of an op that is no function."""
    return {"is_function": False, "styles": [], "other_forms": forms}


def copying(op: Op, **fields: Any) -> Op:
    """The twin that must not give a view."""
    plain = {"styles": ["out"], "aliases": (), "other_forms": (), "is_function": True}
    return replace(op, name=f"{op.name}_copy", returns_views=False, **plain | fields)


def fixed(shape: Shape, /, **options: Sequence[Any]) -> Generator:
    """A mistake: an input of that shape, and one of each argument's bad options."""
    return changed(lambda d: {"input": d.tensor(shape)}, **options)


def any_tensor(d: Draw, min_rank: int = 0, max_rank: int = 5) -> Arguments:
    return {"input": d.tensor(d.shape(min_rank, max_rank))}
