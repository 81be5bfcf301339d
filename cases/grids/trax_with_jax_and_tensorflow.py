# /// script
# dependencies = ["trax"]
#
# [tool.bugmatrix]
# grid = true
#
# [[tool.bugmatrix.matrix]]
# trax = ["1.3.7", "1.3.9", "1.4.1"]
# jax = ["0.2.9", "0.2.16", "0.2.21"]
# tensorflow = ["2.5.0"]
#
# [[tool.bugmatrix.matrix]]
# trax = ["1.3.7", "1.3.9", "1.4.1"]
# jax = ["0.4.3"]
# tensorflow = ["2.11.0"]
#
# [[tool.bugmatrix.matrix]]
# trax = ["1.3.7", "1.3.9", "1.4.1"]
# jax = ["0.4.30"]
# tensorflow = ["2.16.1"]
#
# [[tool.bugmatrix.matrix]]
# trax = ["1.3.7", "1.3.9", "1.4.1"]
# jax = ["0.6.2"]
# tensorflow = ["2.19.0"]
#
# [[tool.bugmatrix.matrix]]
# trax = ["1.3.7", "1.3.9", "1.4.1"]
# jax = ["0.12.1"]
# tensorflow = ["2.22.0"]
# ///
"""Which trax works with which jax and tensorflow.

A combination passes if trax imports, a model initialises, and one step of its training loop
changes the weights. Each jax stands beside a tensorflow that runs on the same Python.
"""

import itertools

import numpy as np
from trax import layers, optimizers
from trax.supervised import training

# Inputs, targets, and the weights of the targets.
BATCH = tuple(np.ones((4, width), np.float32) for width in (2, 1, 1))


def reproduce():
    task = training.TrainTask(itertools.repeat(BATCH), layers.L2Loss(), optimizers.SGD(0.1))
    dense = layers.Dense(1)
    loop = training.Loop(layers.Serial(dense), task, output_dir="run")
    before = np.array(dense.weights[0])
    loop.run(1)
    assert not np.allclose(dense.weights[0], before)
