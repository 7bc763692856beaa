import re
import zlib

import numpy as np
import pytest

SYNONYMS = {"automobile": "car", "physician": "doctor", "woods": "forest", "motor": "engine"}


@pytest.fixture
def embed():
    """A bag of words in which a few have synonyms. It lists the texts that it was given."""

    def function(texts, dim=256):
        function.seen += texts
        vectors = np.zeros((len(texts), dim), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w{3,}", text.lower()):
                seed = zlib.crc32(SYNONYMS.get(word, word).encode())
                vector += np.random.default_rng(seed).standard_normal(dim)
        return vectors

    function.seen = []
    return function


@pytest.fixture
def sentences(rng):
    """Make texts of invented words, some common and most rare."""

    def make(count):
        ranks = (1000 ** rng.random((count, 12))).astype(int)
        return [" ".join(f"w{rank}x" for rank in row[: 2 + row[0] % 11]) for row in ranks]

    return make


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.sqlite"
