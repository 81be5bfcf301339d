"""A lock as files that pip, uv or conda install, with no bugmatrix."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bugmatrix.environment.build import adapter_files
from bugmatrix.environment.lock import Lock
from bugmatrix.environment.rules import rules
from bugmatrix.environment.spec import Spec, minor_version
from bugmatrix.environment.tools import archive
from bugmatrix.errors import BadInput, explain, shell_words
from bugmatrix.storage import real_path, write_atomically

SIGNATURE = "# Written by bugmatrix"
_ADAPTER_WHEEL = "bugmatrix_adapter-1-py3-none-any.whl"


@dataclass(frozen=True)
class Export:
    """The files for one environment, the requirements first, and the commands that install them."""

    files: dict[Path, bytes]
    commands: list[str]
    why_not_pip: str | None  # why pip alone won't do

    @property
    def requirements(self) -> str:
        return next(iter(self.files.values())).decode()

    def write(self) -> None:
        """Write the files. Only the one that the user named may replace a file of theirs."""
        for path in list(self.files)[1:]:
            if (
                path.suffix != ".whl"
                and path.exists()
                and SIGNATURE.encode() not in path.read_bytes()
            ):
                hint = "Move it, or give --out another name."
                raise BadInput("is in the way of the conda environment's file", hint, path)
        for path, content in self.files.items():
            try:
                write_atomically(real_path(path), content)
            except OSError as error:
                hint = "Give --out another place. The outcomes are cached."
                raise BadInput(f"can't be written: {explain(error)}", hint, path) from None


def files_for(out: Path) -> list[Path]:
    """Return every file that an export to `out` may write."""
    return [out, out.with_name(f"{out.stem}.conda.yml"), out.with_name(_ADAPTER_WHEEL)]


def export(spec: Spec, lock: Lock, out: Path, remarks: Sequence[str] = ()) -> Export:
    """Return the files that install a lock. `remarks` become comments, and must be plain lines."""
    _, conda_file, wheel = files_for(out)
    python = minor_version(str(lock.python))
    versions = {name: version for name, version in lock.packages.items() if name not in spec.wheels}
    why = [f"its {name} {versions[name]} is only on conda-forge" for name in lock.conda_provides]
    why += ["its jax needs an adapter"] if lock.adapter else []
    # pip would add what a repair has left out, or the index's copy of a checkout.
    is_trimmed = any(repair.drop for repair in rules().repairs_for(versions)) or spec.wheels
    name, flags = shell_words([out.name]), " --no-deps" if is_trimmed or why else ""
    if why:
        # Without the flag, pip builds with conda's setuptools, which old packages break.
        install = ".venv/bin/python -m pip install --use-pep517"
        commands = [f"conda env create --prefix .venv --file {shell_words([conda_file.name])}"]
    else:
        install, commands = "uv pip install", [f"uv venv --python {python}"]
    commands.append(f"{install}{flags} -r {name}")
    commands += [f"{install} --no-deps PATH  # of your {each}" for each in spec.wheels]
    commands += [f"{install} --no-deps ."] if spec.project and spec.project.name else []
    why_not_pip = f"pip alone can't install it: {' and '.join(why)}." if why else None

    head = [f"{SIGNATURE[2:]}, for Python {python}.", *remarks, *filter(None, [why_not_pip])]
    head += ["To install it:", *(f"  {command}" for command in commands)]
    lines = [f"# {line}".rstrip() for line in head]
    lines += [f"--find-links {link}" for link in archive.links(lock.archive)]
    lines += [f"{name}=={version}" for name, version in versions.items()]
    lines += [f"./{wheel.name}"] if lock.adapter else []
    files = {out: "".join(f"{line}\n" for line in lines).encode("ascii", "backslashreplace")}
    if why:
        builds = [p for p in lock.conda if p.name in lock.conda_provides]
        needed = [f"python={python}", "pip", *(f"{p.name}={p.version}={p.build}" for p in builds)]
        text = f"{SIGNATURE}, to go with {name}.\nchannels: [conda-forge, nodefaults]\n"
        files[conda_file] = (
            text + "dependencies:\n" + "".join(f"  - {n}\n" for n in needed)
        ).encode()
    if lock.adapter:
        files[wheel] = _adapter_wheel(lock)
    return Export(files, commands, why_not_pip)


def _adapter_wheel(lock: Lock) -> bytes:
    info = "bugmatrix_adapter-1.dist-info"
    files = adapter_files(lock) | {
        f"{info}/METADATA": b"Metadata-Version: 2.1\nName: bugmatrix-adapter\nVersion: 1\n",
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = f"{info}/RECORD,,\n"
    for name, content in files.items():
        mark = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{name},sha256={mark},{len(content)}\n"
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as wheel:
        for name, content in (files | {f"{info}/RECORD": record.encode()}).items():
            wheel.writestr(zipfile.ZipInfo(name), content)
    return packed.getvalue()
