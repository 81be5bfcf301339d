"""The parts of the site's data, which search/parts.js loads when a search first needs them."""

import base64
import hashlib
import re
import zlib

import msgspec


class Parts:
    def __init__(self) -> None:
        self.files: dict[str, str] = {}

    def add(self, label: str, value: object) -> str:
        """Save a value, and return the name of its part.

        The name has the content's digest, so that a page never reads a part of another report.
        """
        content = msgspec.json.encode(value)
        stem = re.sub(r"[^\w-]", "_", label, flags=re.A)
        name = f"{stem}-{hashlib.sha256(content).hexdigest()[:10]}"
        packed = base64.b64encode(zlib.compress(content, 4)).decode()
        self.files[f"parts/{name}.js"] = f'receivePart("{name}", "{packed}");\n'
        return name
