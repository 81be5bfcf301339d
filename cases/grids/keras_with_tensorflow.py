# /// script
# dependencies = ["keras", "tensorflow"]
#
# [tool.bugmatrix]
# grid = true
#
# [[tool.bugmatrix.matrix]]
# keras = ["2.6.0", "2.11.0"]
# tensorflow = ["2.6.5", "2.11.0", "2.22.0"]
#
# [[tool.bugmatrix.matrix]]
# keras = ["3.16.0"]
# tensorflow = ["2.22.0"]
# ///
"""Which keras works with which tensorflow.

A pair passes if `tf.keras` builds a model, and one epoch of `fit` lowers its loss. It is
incompatible where the two packages' own requirements exclude each other.
"""

import numpy as np
import tensorflow as tf


def reproduce():
    inputs, targets = np.eye(3, dtype="float32"), np.full((3, 1), 5, "float32")
    layers = [tf.keras.Input((3,)), tf.keras.layers.Dense(4, "tanh"), tf.keras.layers.Dense(1)]
    model = tf.keras.Sequential(layers)
    model.compile(tf.keras.optimizers.SGD(0.001), "mse")

    before = model.evaluate(inputs, targets, verbose=0)
    model.fit(inputs, targets, verbose=0)

    assert model.evaluate(inputs, targets, verbose=0) < before
