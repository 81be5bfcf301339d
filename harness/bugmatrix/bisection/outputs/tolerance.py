"""When two numbers count as the same. Pure."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

Number = int | float | complex

# Each allows what another order of a sum does to that type. Other types must be equal.
_RTOL = {
    "float64": 1e-9,
    "complex128": 1e-9,
    "float32": 1e-5,
    "complex64": 1e-5,
    "float16": 5e-3,
    "bfloat16": 3e-2,
}
_LEAST_SCALE = 0.1
_SAMPLED = 1000


@dataclass(frozen=True)
class Tolerance:
    """`--rtol` and `--atol`. None stands for the dtype's own."""

    rtol: float | None = None
    atol: float | None = None

    def test(self, dtype: str, among: Sequence[Number] = ()) -> Callable[[Number, Number], bool]:
        """Return the test for numbers of a dtype, which lie `among` those of an array.

        A sum that cancels is off by a share of its terms, so `atol` follows the array's median.
        """
        usual = _RTOL.get(dtype, 0.0)
        rtol = usual if self.rtol is None else self.rtol
        sizes = [abs(each) for each in among[:: len(among) // _SAMPLED + 1]]
        scale = statistics.median([each for each in sizes if math.isfinite(each)] or [0])
        atol = min(rtol, usual) * max(scale, _LEAST_SCALE) if self.atol is None else self.atol

        def is_close(old: Number, new: Number) -> bool:
            if is_same(old, new):
                return True
            return distance(old, new) <= max(atol, rtol * max(abs(old), abs(new))) < math.inf

        return is_close


def is_same(old: Number, new: Number) -> bool:
    return old == new or (old != old and new != new)


def distance(old: Number, new: Number) -> float:
    """Return how far apart two different numbers are. A NaN is infinitely far from all."""
    apart = abs(new - old)
    return math.inf if math.isnan(apart) else apart
