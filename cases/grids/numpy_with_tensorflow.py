# /// script
# dependencies = ["numpy", "tensorflow"]
#
# [tool.bugmatrix]
# grid = true
#
# [[tool.bugmatrix.matrix]]
# numpy = ["1.19.5", "1.23.5"]
# tensorflow = ["2.4.4", "2.11.0"]
#
# [[tool.bugmatrix.matrix]]
# numpy = ["2.3.5"]
# tensorflow = ["2.22.0"]
# ///
"""Which numpy works with which tensorflow.

A pair passes if tensorflow imports, takes numpy's arrays, differentiates inside `tf.function`,
and gives the gradient back as an array. It is incompatible where the two packages' own
requirements exclude each other.
"""

import numpy as np
import tensorflow as tf


def reproduce():
    inputs = np.arange(6, dtype="float32").reshape(2, 3)
    weights = tf.Variable(np.ones((3, 1), "float32"))

    @tf.function
    def gradient(inputs):
        with tf.GradientTape() as tape:
            total = tf.reduce_sum(tf.matmul(inputs, weights))
        return tape.gradient(total, weights)

    assert gradient(inputs).numpy().ravel().tolist() == inputs.sum(axis=0).tolist()
