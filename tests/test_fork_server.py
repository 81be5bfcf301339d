"""The forks that run most commands of these tests have to behave as a new interpreter does."""

import pytest


@pytest.mark.parametrize(
    "command", ["--help", "run absent", "list --json", "envs shell spin -- printenv MARK"]
)
def test_a_fork_answers_as_a_new_interpreter_does(workspace, command):
    workspace.case()
    if command.startswith("envs"):
        workspace.run(*command.split(), MARK="while the environment is built")
    forked = workspace.finish(*command.split(), MARK="here")
    new = workspace.finish(*command.split(), under=["env"], MARK="here")
    assert (forked.returncode, forked.stdout) == (new.returncode, new.stdout)
    assert forked.stderr == new.stderr
    assert not workspace.processes()
    assert not list(workspace.scratch.iterdir())
