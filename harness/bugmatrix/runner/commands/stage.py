"""Setting the stage for one run of a command: a copy of the project, installed and watched."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from bugmatrix.case.command import WATCHER, Command
from bugmatrix.case.model import Case
from bugmatrix.environment.project_files import copy_tree
from bugmatrix.environment.project_wheel import install_project
from bugmatrix.environment.spec import minor_version
from bugmatrix.progress import notify
from bugmatrix.runner import probe

_CONNECTION = ("_PROXY", "_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


@dataclass(frozen=True)
class Stage:
    """The copy, and a user site with the project's package.

    A user site lasts where the command sets PYTHONPATH, and leaves the environment to be shared.
    """

    command: Command
    top: Path
    base: Path
    site: Path

    @property
    def folder(self) -> Path:
        return self.top / self.command.folder

    @property
    def masks(self) -> dict[str, str]:
        return {f"{self.top}/": "", str(self.top): "<project>", f"{self.site}/": ""}

    def variables(self, usual: dict[str, str]) -> dict[str, str]:
        """Return the variables that a command needs on top of the usual ones."""
        path = os.pathsep.join(filter(None, [usual.get("PYTHONPATH"), str(self.site)]))
        return {
            "PATH": f"{self.base / 'bin'}:{usual['PATH']}",
            "PYTHONUSERBASE": usual.get("PYTHONUSERBASE", str(self.base)),
            "PYTHONPATH": path,  # for an interpreter that has no user site
            "BUGMATRIX_NOTES": os.devnull,
        }

    def job(self, usual: dict[str, str], notes: Path, gauge: str | None) -> dict[str, object]:
        """Return the command as the probe takes it."""
        variables = self.variables(usual) | {
            "BUGMATRIX_NOTES": str(notes),
            "BUGMATRIX_IMPORT_FIRST": usual.get("PYTHONPATH", ""),
            "PYTEST_PLUGINS": f"{WATCHER}.pytest_results,{usual.get('PYTEST_PLUGINS', '')}".strip(
                ","
            ),
        }
        if self.command.is_named_tests:
            variables["BUGMATRIX_STANDS_IN_FOR_MAIN"] = "1"
        if gauge:
            variables["BUGMATRIX_GAUGE"] = gauge
        if self.command.has_network:
            variables |= {k: v for k, v in os.environ.items() if k.upper().endswith(_CONNECTION)}
        return {"line": self.command.line, "folder": str(self.folder), "variables": variables}


def set_stage(case: Case, python: Path, version: str, folder: Path, *, may_link: bool) -> Stage:
    """Fill an empty folder. `may_link` says that the user's own files are read-only to the run."""
    command, tree = case.command, case.tree
    assert command
    base = folder / "user"
    site = base / "lib" / f"python{minor_version(version)}" / "site-packages"
    stage = Stage(command, folder / "work" / (Path(tree.origin).name if tree else ""), base, site)
    shutil.copytree(Path(probe.__file__).parent, site / WATCHER, ignore=lambda *_: ["__pycache__"])
    for name in ("sitecustomize", "usercustomize"):
        (site / f"{name}.py").write_text(f"import {WATCHER}.watch\n")
    if not tree:
        (stage.top / "case.py").write_bytes(case.source)
        return stage
    if copy_tree(tree, stage.top, may_link=may_link):
        notify("this system can't make the project read-only, so its large files are copied too")
    if command.package:
        install_project(tree, python, version, base, site)
    return stage
