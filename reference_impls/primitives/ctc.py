"""Connectionist temporal classification, fused: composing it would take a launch per time step.

A path walks the states blank, label 1, blank, label 2, ..., blank. The forward table holds the log
of the probability of reaching each state at each time; the backward table is the same walk from
the other end. The recursion is an accumulator, so half types must carry it in float32.
"""

from __future__ import annotations

import math

import numpy as np

from ..kernels.devices import empty
from ..kernels.errors import UNKNOWN, Number, in_range, is_finite, operand
from ..kernels.launch import Integers, Reals, device_function, kernel
from ..readings import HALF, INNER, SLACK, TINY, Rounding, alternative, current
from ..tensor import Tensor
from .arithmetic import multiply
from .movement import reshape


@device_function
def _exp(x: float, error: float) -> Number:
    value = math.exp(x)
    return value, value * error * (1.0 + error) if error < 0.5 else math.exp(x + error)


@device_function
def _log_sum_exp(a: float, ea: float, b: float, eb: float, c: float, ec: float, u: float) -> Number:
    """Each operand's error counts by its share of the sum, so improbable paths add none."""
    if (a != a and ea == 0.0) or (b != b and eb == 0.0) or (c != c and ec == 0.0):
        return math.nan, 0.0
    if not ea + eb + ec < math.inf:
        return math.nan, UNKNOWN
    top = max(a, max(b, c))
    if top == -math.inf:
        return top, 0.0
    (p, ep), (q, eq), (s, es) = _exp(a - top, ea), _exp(b - top, eb), _exp(c - top, ec)
    total = p + q + s
    value = top + math.log(total)
    error = min((ep + eq + es) / total, max(ea, max(eb, ec)))
    return value, error + u * (abs(value) + 1.0)


@device_function
def _emit(reach: float, error: float, emission: float, emission_error: float, u: float) -> Number:
    value = reach + emission
    if not error + emission_error < math.inf:
        return value, UNKNOWN
    if is_finite(value):
        return value, error + emission_error + u * abs(value)
    # A NaN that no path reaches may or may not spread, and +inf is no log-probability.
    overflowed = is_finite(reach) and is_finite(emission)
    if overflowed or emission == math.inf or (value != value and reach == -math.inf):
        return value, UNKNOWN
    return value, 0.0


@device_function
def _label(labels: Integers, start: int, state: int, blank: int) -> int:
    return labels[start + state // 2] if state % 2 == 1 else blank


@kernel()
def _walk(
    n: int,
    loss: Reals,
    loss_bounds: Reals,
    table: Reals,
    bounds: Reals,
    x: Reals,
    ex: Reals,
    labels: Integers,
    starts: Integers,
    input_lengths: Integers,
    target_lengths: Integers,
    classes: int,
    width: int,
    blank: int,
    direction: int,
    approximation: float,
    r: Rounding,
) -> None:
    batch, steps, states = len(loss), input_lengths[n], 2 * target_lengths[n] + 1
    if steps == 0:
        loss[n], loss_bounds[n] = 0.0 if states == 1 else math.inf, 0.0
        return
    cell = 0
    for step in range(steps):
        time = step if direction > 0 else steps - 1 - step
        # Slack for other formulas matters over a few steps. Over many, the worst case has plenty.
        u = r[INNER] * max(1.0 / SLACK, 1.0 / math.sqrt(step + 1.0))
        for position in range(states):
            state = position if direction > 0 else states - 1 - position
            label = _label(labels, starts[n], state, blank)
            cell = (time * batch + n) * width + state
            reach, error = 0.0 if position < 2 else -math.inf, 0.0
            if step > 0:
                stay = cell - direction * batch * width
                b, eb, c, ec = -math.inf, 0.0, -math.inf, 0.0
                if position > 0:
                    b, eb = table[stay - direction], bounds[stay - direction]
                if position > 1 and label != _label(
                    labels, starts[n], state - 2 * direction, blank
                ):
                    c, ec = table[stay - 2 * direction], bounds[stay - 2 * direction]
                reach, error = _log_sum_exp(table[stay], bounds[stay], b, eb, c, ec, u)
                error += approximation if is_finite(reach) else 0.0
            emission, emission_error = operand(x, ex, (time * batch + n) * classes + label, r)
            table[cell], bounds[cell] = _emit(reach, error, emission, emission_error, u)
    b, eb = -math.inf, 0.0
    if states > 1:
        b, eb = table[cell - direction], bounds[cell - direction]
    total, error = _log_sum_exp(table[cell], bounds[cell], b, eb, -math.inf, 0.0, r[INNER])
    if is_finite(total):
        total, error = in_range(total, error + approximation + abs(total) * r[HALF], r)
    loss[n], loss_bounds[n] = -total, error


@kernel()
def _slope(
    row: int,
    y: Reals,
    ey: Reals,
    loss: Reals,
    loss_bounds: Reals,
    forward: Reals,
    forward_bounds: Reals,
    backward: Reals,
    backward_bounds: Reals,
    x: Reals,
    ex: Reals,
    labels: Integers,
    starts: Integers,
    input_lengths: Integers,
    target_lengths: Integers,
    classes: int,
    width: int,
    blank: int,
    adds_probabilities: int,
    approximation: float,
    exp_absolute: float,
    r: Rounding,
) -> None:
    """Minus the share of all paths that emit each class, at one time of one sample."""
    n = row % len(loss)
    live = row // len(loss) < input_lengths[n] and loss[n] != math.inf
    for at in range(row * classes, (row + 1) * classes):
        y[at], ey[at] = 0.0, 0.0
        if live and adds_probabilities:
            emission, emission_error = operand(x, ex, at, r)
            y[at], ey[at] = _exp(emission, emission_error + r[INNER] + approximation)
            ey[at] += exp_absolute
    if not live:
        return
    for state in range(2 * target_lengths[n] + 1):
        cell, at = row * width + state, row * classes + _label(labels, starts[n], state, blank)
        paths = forward[cell] + backward[cell]
        if paths != -math.inf:
            # Both tables hold this step's emission, so it is taken out once.
            error = forward_bounds[cell] + backward_bounds[cell] + loss_bounds[n]
            error += r[INNER] * (abs(paths) + 2.0) - abs(loss[n]) * r[HALF]
            error += 2.0 * approximation  # The shares of a class may be added as logarithms.
            share, share_error = _exp(paths - x[at] + loss[n], error)
            y[at] -= share
            ey[at] += share_error + r[TINY] + exp_absolute
    for at in range(row * classes, (row + 1) * classes):
        y[at], ey[at] = in_range(y[at], ey[at] + abs(y[at]) * r[HALF], r)


def ctc(
    log_probs: Tensor,
    labels: np.ndarray,
    starts: np.ndarray,
    input_lengths: np.ndarray,
    target_lengths: np.ndarray,
    blank: int,
) -> Tensor:
    """Each sample's negative log-likelihood. Sample n's labels begin at labels[starts[n]]."""
    steps, batch, classes = log_probs.shape
    width = 2 * int(target_lengths.max()) + 1
    cells = steps * batch * width
    problem = (log_probs.values, log_probs.bounds, labels, starts, input_lengths, target_lengths)
    problem += (classes, width, blank)
    context, dtype = current.get(), log_probs.dtype
    r = context.roundings[dtype]
    exp, log = (context.profile.allowance(name, dtype) for name in ("exp", "log"))
    # What the profile adds to the logarithm of a sum of three powers, of which the largest is 1.
    approximation = exp[0] + 3 * exp[1] + math.log(3) * log[0] + log[1]

    def walk(direction: int) -> tuple[np.ndarray, ...]:
        results = tuple(empty(n) for n in (batch, batch, cells, cells))
        _walk(batch, *results, *problem, direction, approximation, r, cost=steps * width)
        return results

    forward = walk(1)

    def rule(gradient: Tensor, *_: Tensor) -> Tensor:
        slope = Tensor(dtype, log_probs.shape, empty(log_probs.size), empty(log_probs.size))
        # Through log_softmax, adding exp(log_probs) changes nothing. PyTorch adds it; both pass.
        adds_probabilities = int(not alternative())
        tables = (*forward, *walk(-1)[2:])
        options = adds_probabilities, approximation, exp[1], r
        _slope(steps * batch, slope.values, slope.bounds, *tables, *problem, *options)
        return multiply(slope, reshape(gradient, (batch, 1)))

    return Tensor(log_probs.dtype, (batch,), forward[0], forward[1]).derived((log_probs,), (rule,))
