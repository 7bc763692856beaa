"""Cuts texts into words and stems them. The core splits ASCII; the rest of Unicode is read here."""

import functools
import re
import unicodedata
from collections.abc import Sequence

from assocmem import _core
from assocmem._inputs.scalars import check_choice

# Function words, and what is left of contractions. "May", "will", "can" and "US" are also names.
_ENGLISH_STOP_WORDS = """
    a about after all also am an and any are as at be because been before being both but by could d
    did didn do does doesn doing for from had has have having he her here hers him his how i if in
    into is isn it its just ll m me my of on or our re s she should so some such t than that the
    their them then there these they this those to too ve very was wasn we were what when where
    which while who whom whose why with would you your
"""

# Normalising takes time that is quadratic in a run of combining marks, so its input is kept short.
_PIECE = re.compile(r"(?s).{1,500}(?:\s|\Z)|.{500}")
_LONGEST_ACCENTED_WORD = 100

_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# Ideographs and Hangul syllables can be words by themselves. Kana and the letters of Thai, Lao,
# Tibetan, Burmese and Khmer cannot.
_SYLLABLES = "\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff"
_SYLLABLE = re.compile(f"[{_SYLLABLES}]")
_UNSPACED = re.compile(f"[{_SYLLABLES}\u3005\u3040-\u30ff\u0e00-\u109f\u1780-\u17ff]+")
# Accents, and the vowel signs of Hebrew and Arabic, which writers may leave out.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")


class Tokenizer:
    """Reads the words of one language."""

    def __init__(self, language: str | None) -> None:
        import Stemmer

        if language is not None:
            check_choice(language, "language", Stemmer.algorithms())
        # Without its cache, which costs more than it saves on words that are all distinct.
        self._stem = list if language is None else Stemmer.Stemmer(language, 0).stemWords
        is_english = language in ("english", "porter")
        self._stop_words = frozenset(_ENGLISH_STOP_WORDS.split() if is_english else ())

    def split(self, texts: Sequence[str]) -> _core.TextWords:
        """Return the words of some texts, with their stems."""
        words = _core.TextWords(tuple([t if t.isascii() else _normalized(t) for t in texts]))
        distinct = words.distinct()
        stems = self._stem(distinct)
        if not all(map(str.isascii, stems)):
            stems = [stem if stem.isascii() else self._without_marks(stem) for stem in stems]
        words.set_stems(tuple(stems), bytes(map(self._stop_words.__contains__, distinct)))
        return words

    def _without_marks(self, stem: str) -> str:
        """Return the stem that a word gets if it is typed without its accents."""
        if len(stem) > _LONGEST_ACCENTED_WORD:
            return stem
        bare = unicodedata.normalize(
            "NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", stem))
        )
        return stem if bare in (stem, "") else str(self._stem([bare])[0])


def _normalized(text: str) -> str:
    """Return a text in which every character beyond ASCII is a letter of a word, in lower case."""
    # NFKC would join the letters of a trade mark sign to the word before it.
    pieces = _PIECE.findall(text.replace("™", " "))
    composed = "".join([unicodedata.normalize("NFKC", piece) for piece in pieces])
    return _NOT_ASCII.sub(_normalized_run, composed)


def _normalized_run(run: re.Match[str]) -> str:
    return _UNSPACED.sub(_bigrams, "".join(map(_stand_in, run[0].casefold())))


@functools.lru_cache(maxsize=2**14)
def _stand_in(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.digit(character))
    if (category == "Cf" and character != "\u200b") or "\ufe00" <= character <= "\ufe0f":
        return ""  # soft hyphens, joiners, marks of direction and variation selectors
    if category[0] in "LMN":
        return character
    if category == "So":
        return f" {character} "  # an emoji is a word
    if character in "\u061f\u00bf":
        return "?"
    is_apostrophe = character in "\u2018\u2019"
    ends_clause = category in ("Po", "Ps", "Pe", "Pi", "Pf", "Zl", "Zp") and not is_apostrophe
    return "," if ends_clause else " "


def _bigrams(run: re.Match[str]) -> str:
    """Stand in for the words of a script without spaces by its overlapping pairs of characters."""
    letters = run[0]
    words = []
    for index, letter in enumerate(letters):
        if len(letters) == 1 or _SYLLABLE.match(letter):
            words.append(letter)
        if index + 1 < len(letters):
            words.append(letters[index : index + 2])
    return f" {' '.join(words)} "
