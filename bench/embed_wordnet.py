"""Embed WordNet's glosses, for the benchmarks of VectorMemory and TextMemory.

Writes glosses.txt, with the 116,697 glosses of WordNet 3.0 (Princeton University; Debian's
wordnet-base), and wordnet_minilm.npy and wordnet_e5.npy, with 384 numbers for each.
"""

import argparse
from pathlib import Path

import numpy as np
from sentence_transformers import SentenceTransformer

MODELS = {
    "minilm": ("sentence-transformers/all-MiniLM-L6-v2", ""),
    "e5": ("intfloat/e5-small-v2", "query: "),
}


def glosses(folder):
    """Return the distinct definitions, without their examples, in WordNet's order."""
    lines = [
        line
        for part in ("noun", "verb", "adj", "adv")
        for line in (folder / f"data.{part}").read_text("utf-8").splitlines()
        if "| " in line and not line.startswith(" ")
    ]
    return list(dict.fromkeys(line.split("| ", 1)[1].split('; "')[0].strip() for line in lines))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder to write to")
    parser.add_argument("--wordnet", type=Path, default=Path("/usr/share/wordnet"))
    parser.add_argument("--limit", type=int, help="embed only this many glosses")
    arguments = parser.parse_args()
    texts = glosses(arguments.wordnet)[: arguments.limit]
    (arguments.data / "glosses.txt").write_text("\n".join(texts), "utf-8")
    for short, (name, prefix) in MODELS.items():
        model = SentenceTransformer(name)
        model.max_seq_length = 48
        vectors = model.encode([prefix + text for text in texts], normalize_embeddings=True)
        np.save(arguments.data / f"wordnet_{short}.npy", vectors)


if __name__ == "__main__":
    main()
