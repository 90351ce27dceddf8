"""What a check is, and the rule that most of them follow."""

from collections.abc import Callable
from enum import IntEnum
from math import inf
from typing import NamedTuple

PERCENT, WHOLE, TENTHS, TIMES = "{:.0%}".format, "{:,.0f}".format, "{:.1f}".format, "{:.1f}x".format


class Gravity(IntEnum):
    """Worst first. Up to UNLIKE, the sample's own data are at fault, which can also cause a SYMPTOM."""

    NOISE, SHALLOW, WEAK, UNLIKE, SETUP, SYMPTOM, NOTE = range(7)


class Check(NamedTuple):
    """A check with advice has failed, and the lower its `standing`, the worse. One that expects nothing is a fact."""

    group: str
    name: str
    found: str
    expected: str = ""
    advice: str = ""
    gravity: Gravity = Gravity.SETUP
    standing: float = 0
    # The number behind `found` and its expected range, which may have no upper end.
    scale: tuple[float, float, float | None] | None = None

    @property
    def warns(self) -> bool:
        return bool(self.advice) and self.gravity != Gravity.NOTE

    def as_row(self) -> tuple[object, ...]:
        """For the report's table and chart, which mark the values that have advice."""
        return self.group, self.name, self.found, self.expected, self.advice if self.warns else "", self.scale


class Range(NamedTuple):
    name: str
    low: float
    high: float
    spell: Callable[[float], str]
    if_low: str = ""
    if_high: str = ""
    gravity: Gravity = Gravity.SETUP

    def check(self, group: str, value: float, **words: str) -> Check:
        """`words` fill the gaps in the advice."""
        low = self.spell(self.low)
        expected = f"at least {low}" if self.high == inf else f"{low} to {self.spell(self.high)}"
        scale = float(f"{value:.4g}"), self.low, None if self.high == inf else self.high
        check = Check(group, self.name, self.spell(value), expected, gravity=self.gravity, scale=scale)
        if value < self.low:
            return check._replace(advice=self.if_low.format(**words), standing=value / self.low)
        if value > self.high:
            return check._replace(advice=self.if_high.format(**words), standing=self.high / value)
        return check
