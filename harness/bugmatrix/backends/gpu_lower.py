"""jax's lowering for CUDA, in the environment of the CPU. XLA's GPU compiler doesn't run."""

from bugmatrix.backends.cpu import Cpu


class GpuLower(Cpu, name="gpu-lower", rank=5):
    platform = "gpu"
    compiler = "for_cuda"
