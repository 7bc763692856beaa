"""Reads the text of a context-free grammar."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

NULL = "_"
MAX_CHARACTERS = 2_000_000
MAX_SYMBOL_LENGTH = 256

# One of these would turn a nonterminal into a word that looks the same.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ufeff]")
_TOKEN = re.compile(
    r"""
      (?P<comment>\#.*)
    | (?P<arrow>->|→)
    | (?P<bar>\|)
    | (?P<end>;)
    | (?P<continued>\\\s*$)
    | (?P<quoted>'[^']*'|"[^"]*")
    | (?P<bare>(?!')(?:(?!->|\\\s*$)[^\s"|;\#→\[\]])+)
    | (?P<stray>\S)
    """,
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str
    text: str
    line: int


class Rule(NamedTuple):
    """One alternative. Its daughters are of the kinds "bare" and "quoted"."""

    mother: Token
    daughters: list[Token]


def malformed(token: Token, cause: str) -> ValueError:
    return ValueError(f"grammar line {token.line}: {cause}")


def read_rules(text: str) -> tuple[str, list[Rule]]:
    """Return the start symbol and the rules."""
    if isinstance(text, dict):
        return text["start"], [
            Rule(Token("bare", mother, line), [Token(*daughter, line) for daughter in daughters])
            for line, (mother, daughters) in enumerate(text["productions"], 1)
        ]
    if not isinstance(text, str):
        raise TypeError(f"rules must be a string, got {type(text).__name__}")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"rules must be at most {MAX_CHARACTERS:,} characters, got {len(text):,}")
    start = None
    rules: list[Rule] = []
    for tokens in _statements(text.removeprefix("\ufeff")):
        if tokens[0].text == "%start" and len(tokens) == 2:
            start = tokens[1]
        else:
            rules += _alternatives(tokens)
    if not rules:
        raise ValueError("the grammar has no rules: write them as in 'S -> A B | X Y'")
    start = start or rules[0].mother
    if all(rule.mother.text != start.text for rule in rules):
        raise malformed(start, f"the start symbol {start.text!r} has no rule")
    return start.text, rules


def _statements(text: str) -> Iterator[list[Token]]:
    tokens: list[Token] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        for match in _TOKEN.finditer(line):
            token = Token(str(match.lastgroup), match[0], number)
            if token.kind in ("comment", "end"):
                if tokens:
                    yield tokens
                tokens = []
            elif token.kind == "continued":
                break
            else:
                tokens.append(_checked(token))
        else:
            if tokens:
                yield tokens
            tokens = []


def _checked(token: Token) -> Token:
    # Fillers repeat their symbol, and normalising a run of accents takes quadratic time.
    if len(token.text) > MAX_SYMBOL_LENGTH:
        raise malformed(
            token, f"{token.text[:20]!r}... is over {MAX_SYMBOL_LENGTH} characters long"
        )
    if not token.text.isascii():
        token = token._replace(text=unicodedata.normalize("NFC", token.text))
    if token.kind == "stray" and token.text in "'\"":
        raise malformed(token, f"the quote {token.text} is never closed")
    if token.kind == "stray":
        raise malformed(token, f"{token.text!r} must be quoted: rules take no weights or features")
    if token.kind == "bare" and token.text[0] in "\u2018\u201c" and len(token.text) > 1:
        raise malformed(token, f"{token.text} has a typographic quote: use ' or \"")
    if token.kind == "bare" and token.text == "ε":
        raise malformed(token, "empty rules are not supported: quote 'ε' if it is a word")
    if token.kind == "bare" and _INVISIBLE.search(token.text):
        raise malformed(token, f"the symbol {token.text!r} holds an invisible character")
    if token.kind == "quoted":
        token = token._replace(text=token.text[1:-1])
    if not token.text:
        raise malformed(token, "a terminal is empty, and empty rules are not supported")
    if token.text == NULL:
        raise malformed(token, f"the symbol {NULL!r} is reserved for the null filler")
    return token


def _alternatives(tokens: list[Token]) -> list[Rule]:
    mother = tokens[0]
    arrows = [place for place, token in enumerate(tokens) if token.kind == "arrow"]
    if not arrows:
        raise malformed(mother, f"the rule that starts with {mother.text!r} has no arrow '->'")
    if len(arrows) > 1:
        raise malformed(tokens[arrows[1]], "a second arrow '->': put ';' between rules")
    if arrows != [1] or mother.kind != "bare":
        raise malformed(mother, "the left side must be one unquoted symbol")
    rules = [Rule(mother, [])]
    for token in tokens[2:]:
        if token.kind == "bar":
            rules.append(Rule(mother, []))
        else:
            rules[-1].daughters.append(token)
    if not all(rule.daughters for rule in rules):
        raise malformed(mother, f"{mother.text!r} has an empty right side, which is not supported")
    return rules
