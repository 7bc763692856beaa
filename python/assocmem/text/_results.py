"""What a text memory hands back."""

from dataclasses import dataclass
from typing import Any

ROUTES = ("word", "meaning", "episode", "hop")  # in the order of the core's Route


@dataclass(slots=True)
class Hit:
    """A text that `TextMemory.recall` found.

    Attributes
    ----------
    id : int or str
    text : str
    score : float
        Its share of the activation that the question raised, from 0 to 1.
    metadata : dict
        A copy, which is empty if the text has none.
    via : str, int or None
        The word, or the id of the text, through which it was reached. `route` says which.
    route : str
        ``"word"``: `via` is the rarest word of the question that the text has.
        ``"meaning"``: only its vector matched, and `via` is None.
        ``"episode"``: `via` is the id of a nearby text of its episode.
        ``"hop"``: `via` is the id of a text with which it shares a name or a rare word.
    """

    __module__ = "assocmem.text"

    id: int | str
    text: str
    score: float
    metadata: dict[str, Any]
    via: int | str | None
    route: str


@dataclass(slots=True)
class Record:
    """All that a `TextMemory` knows of one text.

    Attributes
    ----------
    id : int or str
    text : str
    metadata : dict
    episode : int, str or None
    time : float
        As given, or in seconds since 1970 if it was a datetime or came from the clock.
    uses : int
        How often it was reinforced.
    pinned : bool
    """

    __module__ = "assocmem.text"

    id: int | str
    text: str
    metadata: dict[str, Any]
    episode: int | str | None
    time: float
    uses: int
    pinned: bool
