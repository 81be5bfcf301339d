"""The CPU, with any accelerator of the machine hidden."""

from bugmatrix.backends.base import Backend, Needs


class Cpu(Backend, name="cpu", rank=1):
    def variables(self, case: Needs) -> dict[str, str]:
        variables = {
            "JAX_PLATFORMS": "cpu",
            "JAX_PLATFORM_NAME": "cpu",  # the only one that jax reads before 0.2.22
            "CUDA_VISIBLE_DEVICES": "-1",
        }
        if case.devices > 1:
            count = f"--xla_force_host_platform_device_count={case.devices}"
            variables["XLA_FLAGS"] = f"{case.env.get('XLA_FLAGS', '')} {count}".strip()
        return variables
