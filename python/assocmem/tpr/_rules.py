"""Reads a context-free grammar: NLTK's notation, our wider one, or NLTK's objects."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from assocmem._inputs.scalars import check_choice, check_float

NULL = "_"
MAX_CHARACTERS = 2_000_000
MAX_SYMBOL_LENGTH = 256

# One of these would turn a nonterminal into a word that looks the same.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ufeff]")
_SHARED = r"""(?P<bar>\|) | (?P<quoted>'[^']*'|"[^"]*") | (?P<stray>\S)"""
_NLTK_TOKEN = re.compile(
    r"(?P<arrow>->) | (?P<probability>\[[\d.]+\]) | (?P<bare>[\w/][\w/^<>-]*) |" + _SHARED,
    re.VERBOSE,
)
_TOKEN = re.compile(
    r"""
      (?P<end>;|\#.*)
    | (?P<arrow>->|→)
    | (?P<continued>\\\s*$)
    | (?P<probability>\[[^\[\]]*\])
    | (?P<escaped>'[^']*\\'(?=[^\s|;]) | "[^"]*\\"(?=[^\s|;]) | '[^']*'\w+')
    | (?P<bare>(?!')(?:(?!->|\\\s*$)[^\s"|;\#→\[\]])+)
    |"""
    + _SHARED,
    re.VERBOSE,
)
_START = re.compile(r"^\s*%\s*start\s")


class Token(NamedTuple):
    kind: str
    text: str
    line: int


class Rule(NamedTuple):
    """One alternative.

    A daughter is "quoted", a "nonterminal", or "bare", which is a word if it has no rule.
    """

    mother: Token
    daughters: list[Token]
    probability: float | None = None


def malformed(token: Token, cause: str) -> ValueError:
    return ValueError(f"grammar line {token.line}: {cause}")


def as_data(rules: Any) -> str | dict[str, Any]:
    """Return text as it is, and an NLTK grammar as the plain data that is saved."""
    if isinstance(rules, (str, dict)):
        return rules
    if not (hasattr(rules, "productions") and hasattr(rules, "start")):
        raise TypeError(f"rules must be a string or an NLTK CFG, got {type(rules).__name__}")

    def symbol(item: Any) -> list[Any]:
        is_word = not hasattr(item, "symbol")
        text = item if is_word else item.symbol()
        if not isinstance(text, str):
            raise TypeError(f"the symbols of rules must be plain text, got {item!r}")
        return ["quoted" if is_word else "nonterminal", str(text)]

    productions = [
        [symbol(rule.lhs())[1], list(map(symbol, rule.rhs()))]
        + ([float(rule.prob())] if hasattr(rule, "prob") else [])
        for rule in rules.productions()
    ]
    return {"start": symbol(rules.start())[1], "productions": productions}


def read_rules(source: str | dict[str, Any]) -> tuple[str, list[Rule]]:
    """Return the start symbol and the rules. The line of a production in data is its number."""
    start, rules = _from_text(source) if isinstance(source, str) else _from_data(source)
    if not rules:
        raise ValueError("the grammar has no rules: write them as in 'S -> A B | X Y'")
    start = start or rules[0].mother
    if all(rule.mother.text != start.text for rule in rules):
        raise malformed(start, f"the start symbol {start.text!r} has no rule")
    for mother, daughters, _ in rules:
        if not daughters:
            raise malformed(
                mother, f"{mother.text!r} has an empty right side, which is not supported"
            )
    return start.text, rules


def _from_data(data: dict[str, Any]) -> tuple[Token | None, list[Rule]]:
    if set(data) != {"start", "productions"}:
        raise TypeError("rules must be a string or an NLTK CFG, got dict")

    def symbol(kind: str, text: str, line: int) -> Token:
        token = Token(check_choice(kind, "kind", ["quoted", "nonterminal"]), text, line)
        if kind != "quoted" and "[" in text[:-1]:
            raise malformed(token, f"the nonterminal {text!r} must not hold '['")
        return _symbol(token)

    return symbol("nonterminal", data["start"], 1), [
        Rule(
            symbol("nonterminal", mother, line),
            [symbol(kind, text, line) for kind, text in daughters],
            *(check_float(p, "a rule's probability", minimum=0, maximum=1) for p in probability),
        )
        for line, (mother, daughters, *probability) in enumerate(data["productions"], 1)
    ]


def _from_text(text: str) -> tuple[Token | None, list[Rule]]:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"rules must be at most {MAX_CHARACTERS:,} characters, got {len(text):,}")
    text = text.removeprefix("\ufeff")
    in_nltk = _nltk_statements(text)
    start = None
    rules: list[Rule] = []
    for statement in in_nltk or _statements(text):
        tokens = list(map(_checked, statement))
        if tokens[0].kind != "start":
            rules += _alternatives(tokens)
        elif len(tokens) == 2:
            start = tokens[1]
        else:
            raise malformed(tokens[0], "%start takes one symbol")
    if in_nltk:
        _refuse_doubtful_words((start or rules[0].mother).text, rules)
    return start, rules


def _tokens(pattern: re.Pattern[str], line: str, number: int) -> list[Token]:
    directive = _START.match(line)
    matches = pattern.finditer(line, directive.end() if directive else 0)
    tokens = [Token(str(match.lastgroup), match[0], number) for match in matches]
    return [Token("start", "%start", number), *tokens] if directive else tokens


def _nltk_statements(text: str) -> list[list[Token]] | None:
    """Split the text as NLTK does, or return None if NLTK cannot read it.

    There a quote always opens a word, only a line feed ends a line, and a word can be continued.
    """
    statements = []
    pending: list[str] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not pending and line[:1] in ("#", ""):
            continue
        if line.endswith("\\"):
            pending += [line[:-1].rstrip()] if line != "\\" or not pending else []
            continue
        tokens = _tokens(_NLTK_TOKEN, " ".join([*pending, line]), number - len(pending))
        kinds = [token.kind for token in tokens]
        is_rule = kinds[:2] == ["bare", "arrow"] and not {"arrow", "stray"} & set(kinds[2:])
        if not (is_rule or kinds == ["start", "bare"]):
            return None
        statements.append(tokens)
        pending = []
    if all(tokens[0].kind == "start" for tokens in statements):
        return None
    if pending:
        raise malformed(Token("continued", "\\", number), "the last line ends in '\\'")
    return statements


def _statements(text: str) -> Iterator[list[Token]]:
    tokens: list[Token] = []
    for number, line in enumerate([*text.splitlines(), ""], 1):
        for token in [*_tokens(_TOKEN, line, number), Token("end", "", number)]:
            if token.kind == "continued":
                break
            if token[:2] == ("bare", "%start") and not tokens:
                tokens.append(token._replace(kind="start"))
            elif token.kind != "end":
                tokens.append(token)
            elif tokens:
                yield tokens
                tokens = []


def _checked(token: Token) -> Token:
    kind, text, _ = token
    if kind == "stray" and text in "'\"":
        raise malformed(token, f"the quote {text} is never closed")
    if kind == "stray":
        raise malformed(token, f"{text!r} must be quoted: rules take no features")
    if kind == "escaped":
        raise malformed(token, f"quotes have no escapes: put the other kind around {text[:40]}")
    if kind == "quoted":
        return _symbol(token._replace(text=text[1:-1]))
    if kind != "bare":
        return token
    token = _symbol(token)
    if "->" in text:
        raise malformed(token, "a second arrow '->': put ';' between rules")
    if re.search("'[^']+'", text):
        raise malformed(token, f"put spaces around the quoted word in {text}, or quote all of it")
    if text[0] in "\u2018\u201c" and len(text) > 1:
        raise malformed(token, f"{text} has a typographic quote: use ' or \"")
    if text == "ε":
        raise malformed(token, "empty rules are not supported: quote 'ε' if it is a word")
    if _INVISIBLE.search(text):
        raise malformed(token, f"the symbol {text!r} holds an invisible character")
    return token


def _symbol(token: Token) -> Token:
    # Fillers repeat their symbol, and normalising a run of accents takes quadratic time.
    if len(token.text) > MAX_SYMBOL_LENGTH:
        cause = f"{token.text[:20]!r}... is over {MAX_SYMBOL_LENGTH} characters long"
        raise malformed(token, cause)
    if not token.text:
        raise malformed(token, "a terminal is empty, and empty rules are not supported")
    if token.text == NULL:
        raise malformed(token, f"the symbol {NULL!r} is reserved for the null filler")
    return token._replace(text=unicodedata.normalize("NFC", token.text))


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
        elif token.kind != "probability":
            rules[-1].daughters.append(token)
        elif rules[-1].probability is None:
            rules[-1] = rules[-1]._replace(probability=_probability(token))
        else:
            raise malformed(token, f"an alternative has a second probability, {token.text[:40]}")
    return rules


def _probability(token: Token) -> float:
    try:
        return check_float(float(token.text[1:-1]), "probability", minimum=0, maximum=1)
    except ValueError:
        cause = f"{token.text[:40]} is no probability from 0 to 1, and rules take no features"
        raise malformed(token, cause) from None


def _refuse_doubtful_words(start: str, rules: list[Rule]) -> None:
    """Refuse a bare word in a grammar that has sentences without it, where it may be a slip.

    NLTK takes it for a nonterminal that yields nothing, and would give other sentences.
    """
    mothers = {rule.mother.text for rule in rules}
    bare = [[token for token in rule.daughters if token.kind == "bare"] for rule in rules]
    word = next((token for tokens in bare for token in tokens if token.text not in mothers), None)
    if word is None:
        return
    waiting = defaultdict(list)
    for number, tokens in enumerate(bare):
        for token in tokens:
            waiting[token.text].append(number)
    missing = list(map(len, bare))
    productive = [
        rule.mother.text for rule, n in zip(rules, missing, strict=True) if rule.daughters and not n
    ]
    for symbol in productive:
        for number in waiting.pop(symbol, ()):
            missing[number] -= 1
            productive += [] if missing[number] else [rules[number].mother.text]
    if start in productive:
        raise malformed(word, f"{word.text} has no rule: give it one, or quote it if it is a word")
