"""`bugmatrix diff`: what the records say of going from one release to another."""

import sys

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bugmatrix.case.find import find_cases
from bugmatrix.cli.flags import Cases, Json
from bugmatrix.errors import BadInput, command_line, suggest
from bugmatrix.history.comparison import compare
from bugmatrix.history.corpus import Corpus
from bugmatrix.render.terminal.diff import as_markdown, draw_comparison, of_difference, sentence
from bugmatrix.render.terminal.screen import Screen, print_document


def diff(
    package: str, old: str, new: str, /, *cases: Cases, markdown: bool = False, json: Json = False
) -> None:
    """Say which known bugs one release fixes, brings and changes, against another.

    Parameters
    ----------
    package
        A package that the cases pin, like jax.
    old
        The release that you have.
    new
        The release that you would go to. It may be the older.
    markdown
        Print Markdown, for a pull request.
    """
    package, ends = canonicalize_name(package), [_version(old), _version(new)]
    corpus = Corpus(find_cases(cases), [(package, version) for version in ends])
    unnamed = _unnamed(corpus, package, ends)
    found = compare(corpus, package, *ends)
    answer, screen = sentence(package, ends[0], ends[1], found), Screen(sys.stdout)
    for version in unnamed:
        note = f"No record has {package} {version}, so what is said of it is inferred."
        Screen(sys.stderr).paragraph(note)
    if json:
        listed = {str(effect): list(map(of_difference, found[effect])) for effect in found}
        print_document({"package": package, "from": ends[0], "to": ends[1], **listed})
    elif markdown:
        screen.line("\n\n".join([answer, *as_markdown(found)]))
    else:
        screen.paragraph(answer, hanging=0, style="bold")
        draw_comparison(screen, found)


def _version(text: str) -> str:
    try:
        return str(Version(text))
    except InvalidVersion:
        hint = "Write it like: bugmatrix diff jax 0.4.30 0.5.0"
        raise BadInput(f"`{text}` is not a version", hint) from None


def _unnamed(corpus: Corpus, package: str, ends: list[str]) -> list[str]:
    """Those that lie between the recorded releases. Beyond them, nothing could be said."""
    named = {pin for history in corpus.histories for pin in history.versions()}
    known = sorted({Version(version) for name, version in named if name == package})
    if not known:
        packages = sorted({name for name, _ in named})
        otherwise = f"The cases pin {', '.join(packages) or 'no package'}."
        raise BadInput(f"no case pins `{package}`", suggest(package, packages, otherwise))
    for version in ends:
        if not known[0] <= Version(version) <= known[-1]:
            command = command_line("run", (), "--with", f"{package}=={version}", "--record")
            raise BadInput(
                f"the records have {package} {known[0]} to {known[-1]}, and not {version}",
                f"Measure it with `{command}`.",
            )
    return [version for version in dict.fromkeys(ends) if Version(version) not in known]
