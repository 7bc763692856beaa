"""Reads a UTF-8 text file as a list of words, in any script. Other examples import it.

Usage: python words.py TEXT_FILE
"""

import argparse
import unicodedata
from pathlib import Path

# These scripts put no spaces between words, and cutting them properly takes a dictionary.
UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
APOSTROPHES = "'\N{RIGHT SINGLE QUOTATION MARK}\N{MODIFIER LETTER APOSTROPHE}"
# Between an unspaced letter and the marks that belong to it.
LETTER_END = "\0"


def split_words(text):
    """Return the runs of letters, digits and marks, in lower case and in one Unicode form.

    An apostrophe inside a word stays. In a script without spaces each letter counts as a word.
    """
    text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).lower())
    text = text.translate({ord(character): _spelling(character) for character in set(text)})
    words = []
    for run in text.split():
        letter, end, rest = run.partition(LETTER_END)
        if end:
            marks = next((i for i, c in enumerate(rest) if not _is_mark(c)), len(rest))
            words += [letter + rest[:marks], rest[marks:]]
        else:
            words.append(run)
    words = (word.strip("'") for word in words)
    return [word for word in words if word and not _is_mark(word[0])]


def read_words(path):
    """Return the words of a file, or end the program with a message that says what is wrong."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SystemExit(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise SystemExit(f"{path} is not UTF-8 text, so save it as that ({error})") from None
    if "\0" in text:
        raise SystemExit(f"{path} is not UTF-8 text, so save it as that (it holds zero bytes)")
    return split_words(text)


def _is_mark(character):
    return unicodedata.category(character).startswith("M")


def _spelling(character):
    if character in APOSTROPHES:
        return "'"
    if unicodedata.category(character) == "Cf" and character != "\N{ZERO WIDTH SPACE}":
        return ""  # Soft hyphens, joiners and direction marks are invisible, and split nothing.
    if character.isalpha() and unicodedata.name(character, "").startswith(UNSPACED):
        return f" {character}{LETTER_END}"
    return character if character.isalnum() or _is_mark(character) else " "


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the words of a text file.")
    parser.add_argument("text_file")
    print(*read_words(parser.parse_args().text_file))
