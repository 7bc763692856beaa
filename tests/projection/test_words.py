import runpy
import unicodedata

import pytest

from support import EXAMPLES

WORDS = runpy.run_path(str(EXAMPLES / "words.py"))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'Don\u2019t,' said _Alice_\u2014twice.\r\n", "don't said alice twice"),
        ("Café\u00a0crè\u00adme \ufb01n 42", "café crème fin 42"),
        ("Белый кролик!", "белый кролик"),
        ("हिन्दी भाषा।", "हिन्दी भाषा"),
        ("白ウサギ。Alice是ok", "白 ウ サ ギ alice 是 ok"),
        ("ที่นี่", "ที่ นี่"),
        ("하얀 토끼 ❤\ufe0f", "하얀 토끼"),
    ],
)
def test_words_of_any_script(text, expected, form, tmp_path):
    path = tmp_path / "text"
    path.write_bytes(unicodedata.normalize(form, text).encode("utf-8-sig"))
    assert WORDS["read_words"](path) == expected.split()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "latin-1"])
def test_other_encodings_are_refused(encoding, tmp_path):
    (tmp_path / "text").write_bytes("café".encode(encoding))
    with pytest.raises(SystemExit, match="not UTF-8"):
        WORDS["read_words"](tmp_path / "text")
