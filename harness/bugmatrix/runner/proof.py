"""Whether an outcome is one of the device that it is to be recorded for."""

from msgspec.structs import replace

from bugmatrix import backends
from bugmatrix.cells import Cell
from bugmatrix.environment.accelerators import accelerators
from bugmatrix.errors import Unavailable
from bugmatrix.runner.probe_report import Proof
from bugmatrix.verdict.judge import matches
from bugmatrix.verdict.masking import contains, mask
from bugmatrix.verdict.outcome import Device, Outcome


def proven(cell: Cell, proof: Proof) -> Device:
    backend, is_compiler = backends.ALL[cell.backend], backends.compiles_only(cell.backend)
    name = backend.platform.upper()
    if not proof.devices:
        cause = " ".join(mask(proof.failure).split())[:300]
        what = f"compile for a {name}" if is_compiler else f"open the {name}"
        # A release may lack the means to compile, and an interpreter as it is may lack libtpu.
        lacks = cell.spec.interpreter or cause.startswith(("AttributeError", "ModuleNotFound"))
        reason = f"its environment can't {what}: {cause}"
        raise Unavailable(reason, impossible=is_compiler and bool(lacks))
    for device in proof.devices:
        if device.platform != backend.platform:
            found = device.platform.upper()
            raise Unavailable(f"its computations are placed on the {found}, and not on a {name}")
        if device.count < cell.case.devices:
            reason = f"it needs {cell.case.devices} devices, and found {device.count}"
            raise Unavailable(reason, impossible=True)
    device, units = proof.devices[0], backend.units()
    # tensorflow doesn't name the kind, and neither library the version of NVIDIA's driver.
    kind = device.kind or next((unit.kind for unit in units), "")
    return replace(device, kind=kind, driver=next((u.driver for u in units), "") or device.driver)


def check_untroubled(cell: Cell, outcome: Outcome) -> None:
    """Raises Unavailable for an error that tells of the machine, or of its lack of a device."""
    symptom = cell.case.symptom
    if outcome.kind != "exception" or (symptom and symptom.message and matches(symptom, outcome)):
        return
    text = f"{outcome.short_type}: {outcome.message}"
    for trouble in accelerators().trouble:
        if cell.backend in trouble.backends and (
            any(contains(text, sign) for sign in trouble.texts)
            or any(frame.startswith(trouble.files) for frame in outcome.frames)
        ):
            reason = f"{trouble.reason}: {' '.join(text.split())[:300]}"
            raise Unavailable(reason, impossible=trouble.lasting)
