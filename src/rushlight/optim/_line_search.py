"""A line search for the strong Wolfe conditions (Nocedal and Wright, Numerical Optimization, section 3.5)."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from rushlight import Tensor

_SUFFICIENT_DECREASE = 1e-4
_SUFFICIENT_FLATTENING = 0.9
_LEAST_MOVE = 1e-9


class Trial(NamedTuple):
    """A point on the line, and what was found there."""

    distance: float
    loss: float
    slope: float
    gradient: Tensor


def strong_wolfe(try_at: Callable[[float], Trial], start: Trial, guess: float, reach: float, budget: int) -> Trial:
    """Return a point that is lower and flatter than `start`, or the best one after `budget` tries beyond the first.

    `reach` is how far the fastest parameter moves per unit of distance.
    """

    def too_high(trial: Trial) -> bool:
        return not trial.loss <= start.loss + _SUFFICIENT_DECREASE * trial.distance * start.slope

    def flat(trial: Trial) -> bool:
        return abs(trial.slope) <= -_SUFFICIENT_FLATTENING * start.slope

    # Go further and further, until a minimum lies between the last two points.
    near, far, tries = start, try_at(guess), 0
    while tries < budget:
        if too_high(far) or (tries > 1 and far.loss >= near.loss):
            break
        if flat(far):
            return far
        if far.slope >= 0:
            break
        least = far.distance + 0.01 * (far.distance - near.distance)
        near, far, tries = far, try_at(_cubic_minimum(near, far, least, 10 * far.distance)), tries + 1
    else:
        near = start

    # Narrow that interval. `best` is always its lower end.
    best, other = (far, near) if far.loss < near.loss else (near, far)
    was_near_edge = False
    for _ in range(tries, budget):
        left, right = sorted((best.distance, other.distance))
        if (right - left) * reach < _LEAST_MOVE:
            break
        distance, margin = _cubic_minimum(best, other, left, right), 0.1 * (right - left)
        # Tries close to an edge narrow the interval too slowly: allow one, but not two in a row.
        near_edge = min(right - distance, distance - left) < margin
        if near_edge and (was_near_edge or not left < distance < right):
            distance, near_edge = min(max(distance, left + margin), right - margin), False
        was_near_edge = near_edge

        trial = try_at(distance)
        if too_high(trial) or trial.loss >= best.loss:
            best, other = (trial, best) if trial.loss < best.loss else (best, trial)
        elif flat(trial):
            return trial
        else:
            best, other = trial, best if trial.slope * (other.distance - best.distance) >= 0 else other
    return best


def _cubic_minimum(one: Trial, two: Trial, left: float, right: float) -> float:
    """Return the minimum in [left, right] of the cubic through two points, or the middle if there is none."""
    if one.distance > two.distance:
        one, two = two, one
    width = two.distance - one.distance
    try:
        bend = one.slope + two.slope - 3 * (two.loss - one.loss) / width
        root = math.sqrt(bend * bend - one.slope * two.slope)
        minimum = two.distance - width * (two.slope + root - bend) / (two.slope - one.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        minimum = math.nan
    return (left + right) / 2 if math.isnan(minimum) else min(max(minimum, left), right)
