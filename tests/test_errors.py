import os
import subprocess
from pathlib import Path

import pytest

from bugmatrix.errors import command_line


@pytest.mark.parametrize(
    "name",
    ["a b.py", "$(echo hi).py", "it's `x`.py", "a\nb\\1'.py", "\x1b[2J", "\udcffé", "~", "*"],
)
def test_a_shell_reads_a_command_back_as_its_words(name, tmp_path):
    command = command_line("run", [name], "--record")
    script = f"bugmatrix() {{ printf '%s\\0' \"$@\"; }}; {command}"
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert os.fsdecode(done.stdout).split("\0")[:-1] == ["run", name, "--record"]
    assert command.isprintable()


def test_an_operand_is_never_taken_for_an_option():
    assert command_line("run", ["-dash"], "--record") == "bugmatrix run --record -- -dash"
    assert command_line("envs shell", [Path.cwd() / "-a.py"]) == "bugmatrix envs shell -- -a.py"
    assert command_line("run", [Path.cwd() / "a.py"], "--all") == "bugmatrix run a.py --all"
