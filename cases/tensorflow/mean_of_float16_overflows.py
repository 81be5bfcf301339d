# /// script
# dependencies = ["tensorflow"]
#
# [tool.bugmatrix]
# report = "https://github.com/tensorflow/tensorflow/issues/56890"
# reported = { date = 2022-07-25, python = "3.7.13", tensorflow = "2.8.2" }
# wrong_value = true
#
# [tool.bugmatrix.matrix]
# tensorflow = ["2.7.3", "2.22.0"]
# ///
"""On the CPU, the mean of more than 65,504 float16 values is NaN or 0.

The kernel keeps both the sum and the count in float16, whose largest value is 65,504. So a model
that was trained on a GPU gives NaN on a CPU. Cast to float32 before the reduction.
"""

import numpy as np
import tensorflow as tf

tf.compat.v1.enable_eager_execution()


def check(mean):
    image = np.full((300, 300), 0.5, np.float16)
    np.testing.assert_allclose(float(mean(tf.constant(image))), 0.5, rtol=0.05)


def reproduce():
    check(tf.reduce_mean)


def workaround():
    check(lambda x: tf.reduce_mean(tf.cast(x, tf.float32)))
