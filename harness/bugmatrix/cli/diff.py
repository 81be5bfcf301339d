"""`bugmatrix diff`."""

import sys

from bugmatrix.cli.flags import Cases, Json
from bugmatrix.python_api import diff as api
from bugmatrix.render.terminal.diff import draw_comparison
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
    result, screen = api.diff(package, old, new, cases=cases), Screen(sys.stdout)
    if json:
        print_document(result.to_dict())
    elif markdown:
        screen.line(result.markdown)
    else:
        screen.paragraph(result.headline, hanging=0, style="bold")
        draw_comparison(screen, result.effects)
