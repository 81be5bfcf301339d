"""Where cases, locks and version knowledge live: in the installation, or with the user."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_FROM_WHEEL = (_PACKAGE / "bundled").is_dir()

BUNDLED = _PACKAGE / "bundled" if _FROM_WHEEL else _PACKAGE.parents[1]


def current() -> Path:
    """The project that the user stands in, if it has a `cases` folder, or else the bundled one."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / "cases").is_dir():
            return folder
        if (folder / ".git").exists() or (folder / "pyproject.toml").exists():
            break
    return BUNDLED


def owning(case: Path) -> Path:
    """The folder whose `environments/` holds the locks and the default set of a case."""
    return next((folder.parent for folder in case.parents if folder.name == "cases"), case.parent)


def is_installed(path: Path) -> bool:
    return _FROM_WHEEL and path.is_relative_to(_PACKAGE)
