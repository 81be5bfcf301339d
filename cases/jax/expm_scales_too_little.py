# /// script
# dependencies = ["jax"]
#
# [tool.bugmatrix]
# report = "https://github.com/jax-ml/jax/issues/25987"
# reported = { date = 2025-01-20 }
# wrong_value = true
# backends = ["cpu"]
#
# [tool.bugmatrix.matrix]
# jax = ["0.4.18", "0.12.1"]
# ///
"""scipy.linalg.expm is off by several percent for some small, well-conditioned matrices.

It rounds the number of squarings down, so the scaled matrix can have twice the norm that its Pade
approximant is good for. The error is worst just below a power of two times that norm. For
i times a Hermitian matrix, exponentiate the eigenvalues from eigh instead.
"""

import jax.numpy as jnp
import numpy as np
from jax.scipy.linalg import expm

ANGLE = 125
FLIP = np.float32([[0, 1], [1, 0]])


def check(propagator):
    expected = np.cos(ANGLE) * np.eye(2) + 1j * np.sin(ANGLE) * FLIP
    np.testing.assert_allclose(propagator, expected, atol=2e-3)


def reproduce():
    check(expm(1j * ANGLE * FLIP))


def workaround():
    energies, states = jnp.linalg.eigh(ANGLE * FLIP)
    check(np.dot(states * jnp.exp(1j * energies), states.T))
