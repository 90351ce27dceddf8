"""What one feature adds to the log-odds."""

from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from cislink.base.jit import kernel


class ModelPart(BaseModel):
    """A part of a model file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Curve(ModelPart):
    """Straight between its points, and flat beyond them: a model claims nothing about values that it hardly saw."""

    values: list[float] = Field(min_length=2, max_length=100)
    log_odds: list[float]

    @model_validator(mode="after")
    def _is_a_function(self) -> Self:
        if len(self.values) != len(self.log_odds) or (np.diff(np.array(self.values, np.float32)) <= 0).any():
            raise ValueError("the values must increase, and each needs one log-odds")
        return self

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return _interpolate(*(np.asarray(each, np.float32) for each in (values, self.values, self.log_odds)))


@kernel()
def _interpolate(values: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """np.interp without its search, which is slow on tens of millions of values."""
    result = np.full(len(values), heights[0])
    for k in range(len(knots) - 1):
        low, high = knots[k], knots[k + 1]
        slope = (heights[k + 1] - heights[k]) / (high - low)
        for i in range(len(values)):
            result[i] += slope * (min(max(values[i], low), high) - low)
    return result
