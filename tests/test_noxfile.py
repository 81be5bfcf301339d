import runpy
from pathlib import Path

from nox.command import CommandFailed

status_of = runpy.run_path(str(Path(__file__).parents[1] / "noxfile.py"))["status_of"]


def test_the_status_of_a_command_is_kept_under_a_nox_that_gives_it_only_in_words():
    error = CommandFailed("Returned code 3")
    vars(error).pop("return_code", None)
    assert status_of(error) == 3
    assert status_of(CommandFailed("Program bugmatrix not found")) == 1
