"""Find the Python statements in a post, whether or not anything marks them as code."""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator

_FENCE = re.compile(r"(?m)^[ \t]{0,8}(`{3,}|~{3,})[ \t]*(\w*)[^`\n]*$")
_PYTHON = ("", "python", "py", "python3", "py3", "pycon", "ipython", "ipython3")
_PROMPT = re.compile(r"(?:>>>|\.\.\.|In \[[\d ]*\]:| {2,8}\.\.\.:)(?: |$)")
_IN_TRACEBACK = re.compile(r"Traceback|\.py\b|<ipython-input|^-*> *\d|^Cell In|Error\b|^in\b")
_CONTINUES = re.compile(r"[ \t)\]}#]|$|(?:else|elif|except|finally)\b")
_NOT_BRACKETS = re.compile(r"""'[^'\n]*'|"[^"\n]*"|#.*""")
_MAGIC = re.compile(r"[ \t]*(?:%%?|!)[A-Za-z]")
_PROSE = re.compile(r"\w+ \w+ \w+ \w+ \w+ \w")  # six bare words
_MOST_LINES, _MOST_COLUMNS = 400, 20_000

Snippet = tuple[str, int]  # a top-level statement, and roughly where it begins in its post


def parse(text: str) -> ast.Module | None:
    """Return the syntax tree of a text, or None if it is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def of_post(post: str) -> list[Snippet]:
    """Return the statements in a post's fenced Python, or else those among its prose."""
    found: list[Snippet] = []
    for position, language, body in _fenced(post):
        if language.lower() in _PYTHON:
            found += _statements(_typed(textwrap.dedent(body)), position)
    return found or list(_statements(_typed(post), 0))


def of_script(script: str) -> list[str]:
    """Return the statements of a script, each with the comments above it."""
    tree, lines, found, done = parse(script), script.split("\n"), [], 0
    for statement in tree.body if tree else ():
        if (end := statement.end_lineno or statement.lineno) > done:
            found.append("\n".join(lines[done:end]).strip("\n"))
            done = end
    return found


def _fenced(post: str) -> Iterator[tuple[int, str, str]]:
    """Yield the position, language and body of each fenced block."""
    opening = None
    for fence in _FENCE.finditer(post):
        if opening is None:
            opening = fence
        elif fence[1].startswith(opening[1]):
            yield opening.end(), opening[2], post[opening.end() + 1 : fence.start()]
            opening = None
    if opening:
        yield opening.end(), opening[2], post[opening.end() + 1 :]


def _typed(text: str) -> list[str]:
    """Return the lines without prompts and magics. A session keeps only what was typed."""
    lines = ["" if _MAGIC.match(line) else line for line in text.split("\n")]
    if not any(line.startswith((">>> ", "In [")) for line in lines):
        return lines
    typed, in_session = [], False
    for line in lines:
        prompt = _PROMPT.match(line)
        in_session = bool(prompt or (in_session and line.strip()))
        typed.append(line[prompt.end() :] if prompt else "" if in_session else line)
    return typed


def _statements(lines: list[str], position: int, nested: bool = False) -> Iterator[Snippet]:
    row = wasted = 0
    while row < len(lines):
        end = _extent(lines, row)
        text = _trimmed(lines[row:end])
        if _is_code(text):
            yield text, position
        # After an unclosed bracket its lines are read again, within a limit that keeps this linear.
        elif (wasted := wasted + end - row) <= 10 * len(lines):
            unindented = (r for r in range(row + 1, len(lines)) if lines[r][:1] not in " \t")
            end = next(unindented, len(lines))
            if not nested and end > row + 1 and not _IN_TRACEBACK.search(lines[row]):
                # Markdown's other way to mark code, or code that was cut from a function.
                below = textwrap.dedent("\n".join(lines[row + 1 : end])).split("\n")
                yield from ((text, position) for text, _ in _statements(below, 0, nested=True))
        position += sum(map(len, lines[row:end])) + end - row
        row = end


def _extent(lines: list[str], first: int) -> int:
    """Return the row at which a statement that began on row `first` would end."""
    if not re.match(r"[@A-Za-z_(\[*]", lines[first]) or _PROSE.match(lines[first]):
        return first + 1
    depth, in_string, goes_on = 0, False, False
    for row in range(first, min(len(lines), first + _MOST_LINES)):
        line = lines[row]
        if row > first and not (depth > 0 or in_string or goes_on or _CONTINUES.match(line)):
            return row
        if len(line) > _MOST_COLUMNS or (row > first and line == lines[first] and depth > 0):
            return first + 1
        quotes = line.count('"""') + line.count("'''")
        bare = "" if in_string and not quotes else _NOT_BRACKETS.sub("", line)
        in_string ^= quotes % 2 == 1
        depth += sum(map(bare.count, "([{")) - sum(map(bare.count, ")]}"))
        goes_on = line.endswith("\\") or line.startswith("@") or (goes_on and depth > 0)
        goes_on &= not line.startswith(("def ", "class "))
    return min(len(lines), first + _MOST_LINES)


def _trimmed(lines: list[str]) -> str:
    """Join lines, without the blanks and comments at their end, which may be Markdown headings."""
    while len(lines) > 1 and (not lines[-1].strip() or lines[-1].startswith("#")):
        lines = lines[:-1]
    return "\n".join(line.rstrip() for line in lines)


def _is_code(text: str) -> bool:
    """Return whether a text is code. Much prose parses too: a word, `Note: this`, `jax==0.4`."""
    if not re.search(r"[=(:\[@]|import ", text) or not (tree := parse(text)) or not tree.body:
        return False
    match tree.body[0]:
        case ast.Expr(value=ast.Call(func=function)):
            return f"{ast.unparse(function)} (" not in text  # "Description (optional)"
        case ast.Expr(value=value):
            return isinstance(value, ast.Subscript | ast.BinOp | ast.Attribute) and any(
                isinstance(node, ast.Call | ast.Subscript) for node in ast.walk(value)
            )
        case ast.AnnAssign(value=value):
            return value is not None
        case ast.Assign(targets=[ast.Name(id=name)]) if re.match(r"(JAX|XLA|TF)_\w+=", text):
            return not name.isupper()  # jax's summary of its variables
    return True
