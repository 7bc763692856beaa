"""Reads a CoNLL-U file as sentences of tokens. Other examples import it.

Usage: python treebank.py CONLLU_FILE
"""

import argparse
import re
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

# Contractions such as 3-4, whose words follow, and the empty nodes of enhanced graphs, such as 8.1.
NOT_A_WORD = re.compile(r"\d+[-.]\d+")


class Token(NamedTuple):
    """A word. Its head is ``sentence[head - 1]``; a root has head 0, an unparsed word None."""

    form: str
    lemma: str
    head: int | None
    relation: str


def split_sentences(text):
    """Return a list of tokens for each sentence, or raise a ValueError that names the line."""
    sentences, rows = [], []
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), ""], 1):
        if not line.strip():
            if rows:
                sentences.append([_token(*row, len(rows)) for row in rows])
            rows = []
        elif not line.lstrip().startswith("#"):
            fields = unicodedata.normalize("NFC", line).strip().split("\t")
            if len(fields) != 10:
                raise ValueError(f"line {number} needs 10 tab-separated fields, not {len(fields)}")
            if fields[0] == str(len(rows) + 1):
                rows.append((number, fields))
            elif not NOT_A_WORD.fullmatch(fields[0]):
                raise ValueError(f"line {number} should be word {len(rows) + 1}, not {fields[0]!r}")
    if not sentences:
        raise ValueError("it holds no sentence")
    return sentences


def read_sentences(path):
    """Return the sentences of a file, or end the program with a message that says what is wrong."""
    try:
        return split_sentences(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SystemExit(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise SystemExit(f"{path} is not UTF-8 text, so save it as that ({error})") from None
    except ValueError as error:
        raise SystemExit(f"{path} is not CoNLL-U: {error}") from None


def _token(number, fields, length):
    _, form, lemma, _, _, _, head, relation, _, _ = fields
    if head != "_" and not (head.isdecimal() and int(head) <= length):
        raise ValueError(f"line {number} needs a head from 0 to {length}, not {head!r}")
    return Token(form, lemma, None if head == "_" else int(head), relation)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the tokens of a CoNLL-U file.")
    parser.add_argument("conllu_file")
    sys.stdout.reconfigure(errors="backslashreplace")
    for sentence in read_sentences(parser.parse_args().conllu_file):
        print(*map(tuple, sentence))
