"""Reads what a program can name in the installed bugmatrix, without running a command of it."""

import enum
import importlib.metadata
import inspect
import re
import runpy
import sys
import typing

import nox.registry
import pytest

import bugmatrix


def interface(checkout):
    """Return each part of the interface, as a dictionary of its names and what they promise."""
    distribution = importlib.metadata.distribution("bugmatrix")
    points = {point.group: point for point in distribution.entry_points}
    app = sys.modules[points["console_scripts"].load().__module__].app
    docs = "".join(path.read_text() for path in checkout.glob("docs/*.md"))
    extras = [e for e in distribution.metadata.get_all("Provides-Extra") if f"[{e}]" in docs]
    hooks = (checkout / ".pre-commit-hooks.yaml").read_text()
    return {
        "entry points": {f"{point.group}: {point.name}": {} for point in points.values()},
        "extras": {name: {} for name in extras},
        "commands": dict(_commands(app)),
        "variables": {name: {} for name in _variables(checkout, docs)},
        "pytest options": _pytest_options(points["pytest11"].load()),
        "nox sessions": _nox_sessions(checkout),
        "pre-commit hooks": {name: {} for name in re.findall(r"(?m)^- id: (\S+)", hooks)},
    }


def _commands(app, words=()):
    """Yield the name of each command, with its flags and its operands by their positions."""
    if app.default_command:
        arguments = [each for each in app.assemble_argument_collection() if each.parse]
        arguments = [each for each in arguments if not each.children]
        flags = {
            name: _argument(each)
            for each in arguments
            for name in each.names
            if name.startswith("-") and name not in each.negatives
        }
        operands = {f"operand {a.index}": _argument(a) for a in arguments if a.index is not None}
        yield " ".join(words), operands | flags
    for name in app:
        if name.startswith("-"):
            yield from [] if words else [(name, {})]
        else:
            yield from _commands(app[name], (*words, name))


def _argument(argument):
    hint, count = argument.hint, argument.token_count()
    default = argument.field_info.default
    found = {"values": count[0], "repeats": count[1], "required": bool(argument.required)}
    if choices := _choices(hint):
        found["choices"] = {choice: {} for choice in choices}
    if isinstance(default, int | float) and default:
        found["default"] = default
    return found


def _choices(hint):
    if typing.get_origin(hint) is typing.Literal:
        return list(typing.get_args(hint))
    return [choice for part in typing.get_args(hint) for choice in _choices(part)]


def _variables(checkout, docs):
    """Return the variables that the docs name and the code has in a string."""
    name = r"\b[A-Z]+(?:_[A-Z]+)+\b"
    code = "".join(path.read_text() for path in checkout.glob("harness/**/*.py"))
    code += "".join(path.read_text() for path in checkout.glob("environments/*.toml"))
    return sorted(set(re.findall(f"`({name})[`=]", docs)) & set(re.findall(f'"({name})"', code)))


def _pytest_options(plugin):
    parser = pytest.Parser(_ispytest=True)
    plugin.pytest_addoption(parser)
    options = parser.getgroup("bugmatrix").options
    return {name: {} for option in options for name in option.names()}


def _nox_sessions(checkout):
    nox.registry.reset()
    runpy.run_path(str(checkout / "noxfile.py"))
    return {name: {"default": each.default} for name, each in nox.registry.get().items()}


def python_api():
    """Return what each name of `bugmatrix.__all__` promises."""
    return {name: _public(getattr(bugmatrix, name)) for name in sorted(bugmatrix.__all__)}


def _public(value):
    """Return the members of an enum, the bases of another class, or a function's parameters."""
    if isinstance(value, enum.EnumType):
        return {member.name: member.value for member in value}
    if isinstance(value, type):
        return {"bases": {base.__name__: {} for base in value.__mro__[1:] if _is_public(base)}}
    found = {}
    for position, each in enumerate(inspect.signature(value).parameters.values()):
        if each.kind is each.VAR_KEYWORD:
            (keys,) = typing.get_args(each.annotation)
            found |= {key: {"required": False} for key in keys.__annotations__}
            continue
        found[each.name] = {"required": each.default is each.empty}
        if each.default is not each.empty:
            found[each.name]["default"] = repr(each.default)
        if each.kind is not each.KEYWORD_ONLY:
            found[each.name]["position"] = position
    return found


def _is_public(base):
    return base.__name__ in bugmatrix.__all__ or issubclass(base, BaseException)


def breaks(old, new, place=""):
    """Return a sentence for each promise of `old` that `new` doesn't keep.

    `new` may add names, unless a program has to give them, and may stop requiring one.
    """
    if not isinstance(old, dict) or not isinstance(new, dict):
        is_relaxed = place.endswith(("required", "repeats")) and new == place.endswith("repeats")
        return [] if old == new or is_relaxed else [f"{place} was {old!r}, and is {new!r}"]
    found = []
    for name in old | new:
        inner = f"{place} > {name}" if place else name
        if name not in new:
            found.append(f"{inner} is gone")
        elif name in old:
            found += breaks(old[name], new[name], inner)
        elif isinstance(new[name], dict) and new[name].get("required") is True:
            found.append(f"{inner} is new and required")
    return found
