"""What a process only printed: the errors of its children, of unittest and of old Pythons. Pure."""

import builtins
import re

from bugmatrix.runner.probe_report import Frame, SideError, Warned

_TRACEBACK = r"Traceback \(most recent call last\):\n"
_NEXT = r"Process\ |Exception\ |Error\ in\ |Traceback\ |[=-]{70}"
_PRINTED = re.compile(
    rf"""^(?:(?P<work>Process\ .+:|Exception\ in\ thread\ .+:)\n
            |(?P<test>(?:FAIL|ERROR):\ .+\n(?:.+\n)?-{{70}})\n
            |(?:Exception\ ignored\ .+|Error\ in\ atexit.+)\n
            |(?=Traceback.+\n.+weakref\.py.+\ in\ _exitfunc\n))  # weakref.finalize, at the exit
        (?:(?-x:{_TRACEBACK})(?:.+\n)+\n(?:During\ handling|The\ above\ exception).+\n\n)*
        (?-x:{_TRACEBACK})(?P<frames>(?:\ .*\n)+)
        (?P<type>[\w.<>]+)(?::\ ?(?P<message>.*(?:\n(?!{_NEXT}).+)*))?""",
    re.MULTILINE | re.VERBOSE,
)
_FRAME = re.compile(r'^  File "(.*)", line (\d+), in (.+)$', re.MULTILINE)
_WARNING = re.compile(r"\S:\d+: (\w+Warning): (.*)")


def printed_errors(output: str) -> list[SideError]:
    return [
        SideError(
            _lineage(found["type"]),
            found["message"] or "",
            frames=[Frame(f, int(line), name) for f, line, name in _FRAME.findall(found["frames"])],
            has_bases=hasattr(builtins, found["type"]),
            source="work" if found["work"] else "test" if found["test"] else "cleanup",
        )
        for found in _PRINTED.finditer(output)
    ]


def printed_warnings(output: str) -> list[Warned]:
    return [Warned(_lineage(name, Warning), text) for name, text in _WARNING.findall(output)]


def _lineage(name: str, base: type = Exception) -> list[str]:
    """Only the bases of Python's own types can be told from a name."""
    kind = getattr(builtins, name, None)
    if isinstance(kind, type):
        return [each.__name__ for each in kind.__mro__[:-1]]
    return [re.sub(r"^(case|__main__|__mp_main__)\.", "", name), *_lineage(base.__name__)]
