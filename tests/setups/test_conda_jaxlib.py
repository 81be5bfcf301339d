"""The builds of jaxlib are those that the channel has."""

import json

from registry import PYTHON

PYTHON_LIMIT = f"python >={PYTHON},<3.99.0a0"


def lock_of(workspace, jax, status=0):
    """The limit keeps it from finding a bundled lock."""
    workspace.case(dependencies='["jax>0"]', matrix=f'jax = ["{jax}"]', code="import jax")
    (found,) = workspace.json("envs", "lock", status=status)["locks"]
    if found["reason"]:
        return found["reason"]
    with open(found["path"]) as file:
        lock = json.load(file)
    builds = {each["name"]: f"{each['version']} {each['build']}" for each in lock["conda"]}
    return builds["jaxlib"], {each["name"]: each["version"] for each in lock["pypi"]}


def test_a_build_that_the_channel_gains_is_used_with_its_own_dependencies(workspace, registry):
    registry.publish("jax", "0.4.8", "2023-03-30")
    for version in ("1.0", "2.0rc1", "2.0"):
        registry.publish("numpy", version, "2023-01-01")
    assert "is on the index or in the conda channel" in lock_of(workspace, "0.4.8", status=3)
    registry.publish_build("jaxlib", "0.4.7", [PYTHON_LIMIT, "__cuda"], "cuda112")
    assert "is on the index or in the conda channel" in lock_of(workspace, "0.4.8", status=3)
    registry.publish_build("numpy", "1.0", [PYTHON_LIMIT])
    registry.publish_build("jaxlib", "0.4.7", [PYTHON_LIMIT, "numpy >=1.0,<2.0a0"], "cpu")
    registry.publish_build("jaxlib", "0.4.9", [PYTHON_LIMIT])
    assert lock_of(workspace, "0.4.8") == ("0.4.7 cpu", {"jax": "0.4.8", "numpy": "1.0"})


def test_a_jax_with_no_upper_limit_gets_the_jaxlib_of_its_time(workspace, registry):
    registry.publish("jax", "0.2.14", "2021-06-10")
    for version in ("0.1.64", "0.1.67", "0.1.76"):
        registry.publish_build("jaxlib", version, [PYTHON_LIMIT])
    assert lock_of(workspace, "0.2.14")[0] == "0.1.67 0"
