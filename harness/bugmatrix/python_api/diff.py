"""`diff`: what the records say of going from one release to another."""

from dataclasses import dataclass

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from bugmatrix.case.find import find_cases
from bugmatrix.errors import BadInput, command_line, suggest
from bugmatrix.history.corpus import Corpus
from bugmatrix.progress import Listener, notify
from bugmatrix.python_api.base import Cases, Result, Table, call, names_of
from bugmatrix.render import labels
from bugmatrix.render.json.common import Document
from bugmatrix.render.json.report import of_difference
from bugmatrix.render.markdown.report import markdown_diff
from bugmatrix.render.text import count


@dataclass(repr=False)
class DiffResult(Result):
    """The cases that an upgrade `fixes`, `brings`, `changes` and `keeps`, and the `undecided`."""

    package: str
    old: str
    new: str
    effects: labels.Effects

    @property
    def headline(self) -> str:
        cases = {e: len({d.history for d in found}) for e, found in self.effects.items()}
        return (
            f"Going from {self.package} {self.old} to {self.new}"
            f" fixes {count(cases['fixes'], 'case')}, brings {cases['brings']}"
            f" and changes {cases['changes']}.{labels.undecided(cases['undecided'])}"
        )

    @property
    def markdown(self) -> str:
        return markdown_diff(self.headline, self.effects)

    def _document(self) -> Document:
        listed = {effect: list(map(of_difference, found)) for effect, found in self.effects.items()}
        return {"package": self.package, "from": self.old, "to": self.new, **listed}

    def _table(self) -> Table:
        rows = [
            [effect, each.history.case.slug, each.before, each.after, labels.setting(each.series)]
            for effect, found in self.effects.items()
            for each in found
        ]
        return self.headline, ["effect", "case", "before", "after", "where"], rows


def diff(
    package: str, old: str, new: str, *, cases: Cases = (), listener: Listener | None = None
) -> DiffResult:
    """Say which known bugs the release `new` fixes, brings and changes, against `old`."""
    package, ends = canonicalize_name(package), [_version(old), _version(new)]
    with call(listener):
        corpus = Corpus(find_cases(names_of(cases)))
        if not (known := corpus.releases.get(package)):
            packages = list(corpus.releases)
            otherwise = f"The cases pin {', '.join(packages) or 'no package'}."
            raise BadInput(f"no case pins `{package}`", suggest(package, packages, otherwise))
        if outside := [end for end in ends if not known[0] <= end <= known[-1]]:
            command = command_line("run", (), "--with", f"{package}=={outside[0]}", "--record")
            cause = f"the records have {package} {known[0]} to {known[-1]}, and not {outside[0]}"
            raise BadInput(cause, f"Measure it with `{command}`.")
        for end in dict.fromkeys(ends):
            if end not in known:
                notify(f"No record has {package} {end}, so what is said of it is inferred.")
        effects = labels.by_effect(corpus.compare(package, *ends))
        return DiffResult(package, str(ends[0]), str(ends[1]), effects)


def _version(text: str) -> Version:
    try:
        return Version(text)
    except InvalidVersion:
        hint = "Write it like: bugmatrix diff jax 0.4.30 0.5.0"
        raise BadInput(f"`{text}` is not a version", hint) from None
