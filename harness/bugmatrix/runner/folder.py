"""The folder in which a probe's cases run, each finding it as the imports left it."""

import shutil
from pathlib import Path

_PARTS = ("home", "tmp", "work")


class CaseFolder:
    """All runs have the same paths, since a library may note them when it is imported."""

    def __init__(self, scratch: Path) -> None:
        self.path, self._pristine = scratch / "c", scratch / "pristine"
        self.home, self.tmp, self.work = self._parts = [self.path / name for name in _PARTS]
        for part in self._parts:
            part.mkdir(parents=True)
        self._identities = self._identify()

    def keep(self) -> None:
        """Copy what the imports have made. A case, or a library at its exit, may remove it."""
        shutil.rmtree(self._pristine, ignore_errors=True)
        if any(any(part.iterdir()) for part in self._parts):
            shutil.copytree(self.path, self._pristine, symlinks=True)

    def restore(self) -> bool:
        """Undo what a case did. False if that can't be done, and the probe is of no more use."""
        try:
            if self._identify() != self._identities:
                return False
            for folder in (self.path, *self._parts):
                for entry in set(folder.iterdir()).difference(self._parts):
                    is_folder = entry.is_dir() and not entry.is_symlink()
                    shutil.rmtree(entry) if is_folder else entry.unlink()
            if self._pristine.exists():
                shutil.copytree(self._pristine, self.path, symlinks=True, dirs_exist_ok=True)
        except OSError:
            return False
        return True

    def masks(self) -> dict[str, str]:
        """Map each of its paths to what a message has in its place."""
        return {
            f"{self.path}/case.py": "case.py",
            f"{self.path.name}/case.py": "case.py",
            str(self.home): "<home>",
            str(self.work): "<work>",
            str(self.tmp): "<tmp>",
            str(self.path): "<tmp>",
        }

    def _identify(self) -> list[tuple[int, int]]:
        return [(s.st_ino, s.st_mode) for s in map(Path.lstat, (self.path, *self._parts))]
