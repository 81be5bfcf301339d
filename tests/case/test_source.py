import codecs

import pytest

from bugmatrix.case import source
from workspace import SPIN


@pytest.mark.parametrize(
    "content",
    [
        "x = 'é'\n".encode(),
        codecs.BOM_UTF8 + "x = 'é'\n".encode(),
        "#!/bin/python\n# coding: latin-1\nx = 'é'\n".encode("latin-1"),
    ],
)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_text_is_encoded_as_its_file_was(content, line_end):
    saved = content.replace(b"\n", line_end)
    assert source.decode(saved).endswith("x = 'é'\n")
    assert source.encode(source.decode(saved), like=saved) == content


def test_new_text_is_encoded_as_it_declares():
    assert source.encode("# coding: latin-1\né").endswith(b"\xe9")
    assert source.encode("é") == "é".encode()


def test_the_preamble_is_the_header_and_the_docstring(make_case):
    preamble, code = source.split_off_preamble(make_case())
    assert preamble.endswith('# ///\n"""A title."""\n\n')
    assert code == SPIN
