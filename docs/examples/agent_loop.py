"""An agent's loop over two sessions: recall, answer, reinforce, remember.

Usage: python agent_loop.py [SENTENCE_TRANSFORMERS_MODEL]
"""

import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import assocmem as am

SESSIONS = {
    "monday": [
        "I am allergic to walnuts.",
        "My sister is Ines Duarte.",
        "Ines Duarte runs a bakery in Porto.",
        "The boiler is being serviced on Thursday.",
    ],
    "friday": ["What does my sister do?", "Am I allergic to anything?"],
}


def answer(message, hits):
    """Stand in for a language model, which would get the hits in its prompt."""
    return " ".join(hit.text for hit in hits) if message.endswith("?") else "Noted."


def run_session(path, embed, name, messages):
    options = {"embed": embed, "max_items": 100_000, "half_life": timedelta(days=90)}
    with am.TextMemory(path, **options) as memory:
        turns = []
        for message in messages:
            hits = memory.recall(message, k=2, context=turns[-2:], where={"role": "user"})
            reply = answer(message, hits)
            memory.reinforce([hit.id for hit in hits])
            roles = [{"role": "user"}, {"role": "agent"}]
            memory.add([message, reply], episode=name, metadata=roles)
            turns += [message, reply]
            print(f"user:  {message}\nagent: {reply}")


if __name__ == "__main__":
    embed = None
    if len(sys.argv) > 1:
        from sentence_transformers import SentenceTransformer

        embed = SentenceTransformer(sys.argv[1]).encode
    with tempfile.TemporaryDirectory() as folder:
        for name, messages in SESSIONS.items():
            print(f"-- {name}")
            run_session(Path(folder) / "agent.sqlite", embed, name, messages)
