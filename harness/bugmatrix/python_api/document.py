"""Results whose attributes are the keys of their JSON document."""

import functools
import json
from collections.abc import Sequence
from typing import Any

from bugmatrix.python_api.base import Result

Table = tuple[str, Sequence[str], Sequence[Sequence[object]]]  # caption, headings, rows


class Fields(dict[str, Any]):
    """A JSON object whose keys can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"there is no field {name!r}, only {', '.join(self)}")
        return self[name]


class DocumentResult(Result):
    @functools.cached_property
    def _fields(self) -> Any:
        return json.loads(json.dumps(self.to_dict()), object_hook=Fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Notebooks and pickle ask for many such names.
            raise AttributeError(name)
        return getattr(self._fields, name)
