"""Lays out a small chart of a number over time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

WIDTH, HEIGHT, _MARGIN = 120, 30, 4

Point = tuple[datetime, float]


@dataclass(frozen=True)
class Chart:
    path: str  # For SVG.
    dots: list[tuple[float, float, Point]]  # Where each change is drawn.
    low: float
    high: float


def chart_of(points: Sequence[Point], until: datetime) -> Chart:
    """Draw steps, not slopes: a value holds until the next one is seen."""
    start, values = points[0][0], [value for _, value in points]
    low, high, seconds = min(values), max(values), (max(until, points[-1][0]) - start).total_seconds()

    def x_of(moment: datetime) -> float:
        return round(_MARGIN + (WIDTH - 2 * _MARGIN) * (moment - start).total_seconds() / (seconds or 1), 1)

    def y_of(value: float) -> float:
        return round(_MARGIN + (HEIGHT - 2 * _MARGIN) * ((high - value) / (high - low) if high > low else 0.5), 1)

    dots = [(x_of(moment), y_of(value), (moment, value)) for moment, value in points]
    steps = "".join(f"H{x}V{y}" for _, (x, y, _) in pairwise(dots))
    return Chart(f"M{dots[0][0]} {dots[0][1]}{steps}H{WIDTH - _MARGIN}", dots, low, high)
