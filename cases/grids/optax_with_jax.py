# /// script
# dependencies = ["optax"]
#
# [tool.bugmatrix]
# grid = true
#
# [[tool.bugmatrix.matrix]]
# optax = ["0.1.7", "0.2.2", "0.2.9"]
# jax = ["0.4.18", "0.4.35", "0.12.1"]
# ///
"""Which optax works with which jax.

A pair passes if optax imports, and one jitted step of Adam, with clipping and a schedule, lowers
a loss. It is incompatible where the two packages' own requirements exclude each other.
"""

import jax
import jax.numpy as jnp
import optax


def reproduce():
    weights = {"w": jnp.ones(3), "b": jnp.zeros(())}
    rate = optax.cosine_decay_schedule(0.01, 10)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(rate))

    def loss(weights):
        return jnp.mean(optax.l2_loss(weights["w"] + weights["b"], jnp.full(3, 2.0)))

    @jax.jit
    def step(weights, state):
        updates, _ = optimizer.update(jax.grad(loss)(weights), state, weights)
        return optax.apply_updates(weights, updates)

    assert loss(step(weights, optimizer.init(weights))) < loss(weights)
