"""Answers uv's query about a toy interpreter from the answer that one like it has already given.

uv asks three times for each new environment, and its script takes five times as long as Python's
start. The answers differ only in their prefix. `bare_python` has this imported for those queries
alone, and where it doesn't answer, uv's own script does.
"""

import os
import sys

_MARK = "<prefix>"


def _answer():
    kind = "base" if sys.prefix == sys.base_prefix else "venv"
    path = f"{sys.base_prefix}/uv-answer-{kind}-{os.path.basename(sys.executable)}"
    if not os.path.exists(path):
        import subprocess

        variables = os.environ | {"UV_QUERY_IS_REAL": "1"}
        real = subprocess.check_output(sys.orig_argv, env=variables, text=True)
        with open(f"{path}.{os.getpid()}", "w") as file:
            file.write(real.replace(sys.prefix, _MARK))
        os.replace(file.name, path)
    with open(path) as file:
        return file.read().replace(_MARK, sys.prefix)


# The answer is JSON, which would spell other characters with escapes.
_is_plain = sys.prefix.isascii() and not set(sys.prefix) & set('"\\')
if _is_plain and "UV_QUERY_IS_REAL" not in os.environ:
    os.write(1, _answer().encode())
    os._exit(0)
