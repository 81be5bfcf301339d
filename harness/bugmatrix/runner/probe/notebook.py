"""Running a notebook's cells in IPython, from the top and up to the first error."""

import json
import os
import re
import sys
from importlib import import_module
from typing import Any

# The environment has what these would install, at the versions that are being tried.
INSTALLS = r"(?m)^([ \t]*)(?:[%!][ \t]*(?:\S*python\S* -m |\S+\} -m |uv )?)?(?:pip3?|conda|mamba) "
INSTALLS += r"(?:-\S+ )*(?:install|uninstall)\b((?:.*\\\n)*.*)"


def main(path: str) -> None:
    from . import watch  # late, since the harness imports this module for its pattern

    with open(path, encoding="utf-8-sig") as file:
        cells = json.load(file)["cells"]
    os.chdir(os.path.dirname(path) or ".")
    sys.argv, sys.path[0] = [path], os.getcwd()
    os.environ.setdefault("MPLBACKEND", "agg")
    shell: Any = import_module("IPython.core.interactiveshell").InteractiveShell.instance()
    shell.enable_gui = lambda gui=None: None  # `%matplotlib` asks for one.
    for cell in cells:
        tags = cell.get("metadata", {}).get("tags", [])
        if cell["cell_type"] != "code" or "skip-execution" in tags:
            continue
        code = re.sub(INSTALLS, r"\1pass", "".join(cell["source"]))
        result = shell.run_cell(code, store_history=True)
        vars(sys).pop("last_value", None)
        error = result.error_before_exec or result.error_in_exec
        if error is not None and "raises-exception" not in tags:
            watch.note("uncaught", error=watch.described(error))
            sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1])
