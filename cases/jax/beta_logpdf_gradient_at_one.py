# /// script
# dependencies = ["jax"]
#
# [tool.bugmatrix]
# report = "https://github.com/jax-ml/jax/issues/15598"
# reported = { date = 2023-04-13}
# wrong_value = true
#
# [tool.bugmatrix.matrix]
# jax = ["0.2.19", "0.2.20", "0.2.27", "0.4.4", "0.4.12", "0.12.1"]
# ///
"""The gradient of scipy.stats.beta.logpdf ignores the data where a shape parameter is 1.

The density has the term xlogy(a - 1, x). xlogy selects a constant where its first argument is 0,
and autodiff follows that branch. Write the term as a plain product.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.stats import beta

POINT = 0.1


def check(log_density):
    # With b = 1 the density is a * x ** (a - 1).
    np.testing.assert_allclose(jax.grad(log_density)(1.0), 1 + np.log(POINT), atol=0.01)


def reproduce():
    check(lambda a: beta.logpdf(POINT, a, 1.0))


def workaround():
    check(lambda a: (a - 1) * jnp.log(POINT) - jax.scipy.special.betaln(a, 1.0))
