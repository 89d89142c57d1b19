"""The layers that rescale activations by their own statistics."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ...protocol.arrays import Array, Shape
from ...protocol.calls import Form
from ...protocol.dtypes import COMPLEXES, FLOATS, INTEGERS, DType, float32
from ..declaration import Generator, Op
from ..draw import Arguments, Draw
from ..forms import layer
from ..mistakes import bad_dim, changed, in_dtype, of_rank
from ..reducing import norm_order, reduction

_AFFINE, _RUNNING = ("weight", "bias"), ("running_mean", "running_var")
_RANKS = {"BatchNorm1d": (2, 3), "BatchNorm2d": (4,), "BatchNorm3d": (5,)}
_RANKS |= {f"InstanceNorm{k}d": (k + 2,) for k in (1, 2, 3)}


def _eps(d: Draw) -> float:
    return d.pick((1e-5, 1e-6, 1e-3, 0.5, 1e-12))


def _state(d: Draw, shape: Shape, names: Sequence[str]) -> Arguments:
    """Mostly ordinary values. Beside a half input, all of it may be float32."""
    dtype = d.other_dtype((1,), [float32], 25) if d.dtype.is_half else d.dtype

    def drawn(name: str) -> Array:
        follows = d.content.chance(60 if name in _RUNNING else 20)
        x = d.tensor(
            shape,
            dtype,
            kind=None if follows else "ordinary",
            transform=np.abs if name == "running_var" else None,
        )
        is_repeated = x.layout and 0 in x.layout.strides
        return x.dense() if name in _RUNNING and is_repeated else x

    return {name: drawn(name) for name in names}


def _some(d: Draw, names: Sequence[str]) -> list[str]:
    return [name for name in names if d.chance(70)]


def _over_last_dims(*parameters: str) -> Generator:
    def generate(d: Draw) -> Arguments:
        shape = d.shape(1, 4, focus=-1)
        tail = shape[-d.pick((1, d.between(1, len(shape)))) :]
        arguments = {"input": d.tensor(shape), "normalized_shape": d.sequence(tail)}
        return arguments | _state(d, tail, _some(d, parameters)) | d.optional(50, eps=_eps(d))

    return generate


def _native(d: Draw) -> Arguments:
    return dict.fromkeys(_AFFINE) | {"eps": 1e-5} | _over_last_dims(*_AFFINE)(d)


def _wrong_tail(d: Draw) -> Arguments:
    arguments = d.generate(d)
    shape, tail = arguments["input"].shape, tuple(arguments["normalized_shape"])
    wrong = d.pick(((), (1, *shape), (*tail[:-1], tail[-1] + 1)))
    return arguments | {"normalized_shape": wrong} | dict.fromkeys(arguments.keys() & _AFFINE)


def _with_weight(shape_error: int, dtypes: Sequence[DType] = ()) -> Generator:
    """One that is too long, or of a dtype that does not go with the input's."""

    def mistake(d: Draw) -> Arguments:
        arguments = d.generate(d)
        *others, last = arguments.get("normalized_shape") or arguments["input"].shape[1:2]
        wrong = [t for t in dtypes if t is not d.dtype and not (t is float32 and d.dtype.is_half)]
        dtype = d.pick(wrong or [d.dtype])
        return arguments | {"weight": d.tensor((*others, last + shape_error), dtype)}

    return mistake


def _grouped(d: Draw) -> Arguments:
    shape = d.shape(2, 5)
    if max(shape) <= 5:
        shape = (shape[0], shape[1] * d.between(1, 3), *shape[2:])
    divisors = [n for n in (1, 2, 3, 4, 8, 32, shape[1]) if n and shape[1] % n == 0]
    arguments = {"input": d.tensor(shape), "num_groups": d.pick(divisors)}
    return arguments | _state(d, shape[1:2], _some(d, _AFFINE)) | d.optional(50, eps=_eps(d))


def _indivisible(d: Draw) -> Arguments:
    return {"input": d.tensor((2, d.pick((5, 7, 1)), 3)), "num_groups": d.between(2, 4)}


def _by_channel(switch: str, default: bool, least_rank: int) -> Generator:
    """`switch` is the parameter that says whether the input's own statistics are used."""

    def generate(d: Draw) -> Arguments:
        shape, trains = d.shape(least_rank, 5), d.option(switch, (True, True, False))
        if trains and math.prod(shape[2:]) == 1 and (least_rank > 2 or shape[0] == 1):
            shape = (*shape[:2], 2, *shape[3:])
        d.skipped_styles |= {f"nn.{name}" for name in _RANKS if len(shape) not in _RANKS[name]}
        names = [*_RUNNING] * (not trains or d.chance(65)) + _some(d, _AFFINE)
        arguments = {"input": d.tensor(shape)} | dict.fromkeys(() if default else _RUNNING)
        arguments |= _state(d, shape[1:2], names)
        if trains != default or d.chance(50):
            arguments[switch] = trains
        return arguments | d.optional(45, momentum=d.pick((0.5, 0.01, 0.9, 0.0, 1.0)), eps=_eps(d))

    return generate


def _of_function(mistake: Generator) -> Generator:
    """For a rule that the modules do not have, or word differently."""

    def generate(d: Draw) -> Arguments:
        d.skipped_styles.add("module")
        return mistake(d)

    return generate


def _layers(path: str, settings: str, options: str, state: str, switch: str = "") -> list[Form]:
    """One that is given its options, and one that must have the function's defaults."""
    forms = [layer(path, listed, state) for listed in (f"{settings}, {options}", settings)]
    mode = f".train({switch})" if switch else ""
    return [
        f._replace(expression=f"{f.expression.removesuffix('(input)')}{mode}(input)") for f in forms
    ]


def _running(name: str, module: str, switch: str, default: bool, *mistakes: Generator) -> Op:
    settings, state = (
        "input.shape[1], affine=True, track_running_stats=True",
        " ".join(_RUNNING + _AFFINE),
    )
    paths = [f"nn.{module}{k}d" for k in (1, 2, 3)]
    forms = [
        f
        for path in paths
        for f in _layers(path, settings, "eps=eps, momentum=momentum", state, switch)
    ]
    lone = {"running_mean": None, "running_var": None, switch: True}
    wrong = [
        *_BAD_STATE,
        *mistakes,
        changed(running_mean=[None], running_var=[None], **{switch: [False]}),
        lambda d: {"input": d.tensor((1, d.between(1, 3), 1))} | lone,
    ]
    generate = _by_channel(switch, default, min(_RANKS[f"{module}1d"]))
    return Op(
        name, generate, FLOATS, [*map(_of_function, wrong)], other_forms=forms, updates=_RUNNING
    )


def _local_response(d: Draw) -> Arguments:
    shape = d.shape(3, 5, focus=1)
    size = d.between(1, 6 if math.prod(shape) < 2**15 else 3)
    options = {
        "alpha": d.pick((1.0, 0.1, 3e-3)),
        "beta": d.pick((0.5, 1.0, 2, 0.3, -1.25)),
        "k": d.pick((2.0, 0.5, 1e-3)),
    }
    return {"input": d.tensor(shape), "size": size} | d.optional(70, **options)


def _normalize(d: Draw) -> Arguments:
    arguments = (
        {"input": d.tensor(d.shape(2, 4, focus=1))}
        if d.chance(25)
        else reduction(d, ("one",) * 3 + ("several",))
    )
    return arguments | d.optional(60, p=norm_order(d), eps=d.pick((1e-12, 1e-6, 0.5, 3.0)))


def _renorm(d: Draw) -> Arguments:
    shape = d.shape(2, 4)
    p, maxnorm = d.pick((2, 1, 2.0, 3, 0.5, math.inf, 1.5)), d.pick((1, 0.5, 2.5, 0, 10.0, 100))
    dim = d.axis(d.below(len(shape)), len(shape))
    return {"input": d.tensor(shape), "p": p, "dim": dim, "maxnorm": maxnorm * d.pick((1, 1, 0.01))}


_integers = in_dtype(INTEGERS)
_BAD_STATE = [_with_weight(1), _with_weight(0, FLOATS), _integers]
_INEXACT = FLOATS + COMPLEXES

OPS = [
    Op(
        "nn.functional.layer_norm",
        _over_last_dims(*_AFFINE),
        FLOATS,
        [_wrong_tail, *_BAD_STATE],
        other_forms=_layers("nn.LayerNorm", "normalized_shape", "eps", "weight bias"),
    ),
    Op("native_layer_norm", _native, FLOATS, [_wrong_tail, *_BAD_STATE]),
    Op(
        "nn.functional.rms_norm",
        _over_last_dims("weight"),
        FLOATS,
        [_wrong_tail, _with_weight(1), _integers],
        other_forms=_layers("nn.RMSNorm", "normalized_shape", "eps", "weight"),
    ),
    Op(
        "nn.functional.group_norm",
        _grouped,
        FLOATS,
        [_indivisible, _of_function(of_rank("input", 0, 1)), *_BAD_STATE],
        other_forms=_layers("nn.GroupNorm", "num_groups, input.shape[1]", "eps", "weight bias"),
    ),
    _running(
        "nn.functional.batch_norm", "BatchNorm", "training", False, changed(eps=(-1e-5, -1.0))
    ),
    _running("nn.functional.instance_norm", "InstanceNorm", "use_input_stats", True),
    Op(
        "nn.functional.local_response_norm",
        _local_response,
        FLOATS,
        [of_rank("input", 1, 2), changed(size=(0, -1))],
        module="nn.LocalResponseNorm",
    ),
    Op(
        "nn.functional.normalize",
        _normalize,
        _INEXACT,
        [bad_dim(), _integers],
        other_forms=[Form("out", "nn.functional.normalize")],
    ),
    Op(
        "renorm",
        _renorm,
        _INEXACT,
        [
            bad_dim(),
            of_rank("input", 0, 1),
            changed(p=(0, -1.5)),
            changed(maxnorm=(-1, -0.5)),
            _integers,
        ],
        ["method", "in-place", "out"],
    ),
]
