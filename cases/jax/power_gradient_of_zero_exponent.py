# /// script
# dependencies = ["jax"]
#
# [tool.bugmatrix]
# report = "https://github.com/jax-ml/jax/issues/17995"
# reported = { date = 2023-10-07}
# wrong_value = true
#
# [tool.bugmatrix.matrix]
# jax = ["0.4.14", "0.4.18", "0.4.19", "0.12.1"]
# ///
"""The gradient of a polynomial is wrong when its exponents are an array of integers with a 0.

The constant term x ** 0 gets a slope, which it doesn't with exponents that are floats. So convert
the exponents to floats.
"""

import jax
import jax.numpy as jnp
import numpy as np


def check(dtype):
    def polynomial(x):
        return jnp.sum(x ** jnp.arange(3, dtype=dtype))

    # The derivative of 1 + x + x ** 2 is 1 + 2 * x.
    np.testing.assert_allclose(jax.grad(polynomial)(2.0), 5, rtol=1e-3)


def reproduce():
    check("int32")


def workaround():
    check("float32")
