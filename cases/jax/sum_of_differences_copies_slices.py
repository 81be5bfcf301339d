# /// script
# dependencies = ["jax"]
#
# [tool.bugmatrix]
# report = "https://github.com/jax-ml/jax/issues/37465"
# reported = { date = 2026-05-07, jax = "0.5.3" }
# larger = 1.4
# backends = ["cpu"]
#
# [tool.bugmatrix.matrix]
# jax = ["0.4.31", "0.5.0", "0.5.1", "0.5.3", "0.12.1"]
# ///
"""Under jit, sums of the squares of jnp.diff hold several copies of the input, on the CPU.

The report is of the time, whose step is too small for a steady verdict.
The baseline makes one copy.
"""

import jax
import jax.numpy as jnp

volume = jnp.ones((320, 320, 320))


@jax.jit
def roughness(volume):
    return sum((jnp.diff(volume, axis=axis) ** 2).sum() for axis in range(3))


def reproduce():
    return roughness(volume)


def baseline():
    return volume + 1
