"""The one place where the bytes of a file or a process become text."""

import webencodings


def decode(content: bytes, errors: str = "replace") -> str:
    """Decode UTF-8, or the UTF-16 that a byte order mark announces, as browsers do."""
    text: str = webencodings.decode(content, "utf-8", errors)[0]
    return text
