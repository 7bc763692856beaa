"""A long-term memory of texts, which recalls by words, by meaning and by association."""

from assocmem.text._memory import TextMemory
from assocmem.text._results import Hit, Record

__all__ = ["Hit", "Record", "TextMemory"]
