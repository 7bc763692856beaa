"""Read a UTF-8 text into an association memory of bounded size, and recall from it."""

import argparse
from itertools import islice

from words import read_words, split_words

import assocmem as am

WINDOW = 3
BATCH = 50_000


def nearby_pairs(words):
    for index, word in enumerate(words):
        for earlier in words[max(0, index - WINDOW) : index]:
            if earlier != word:
                yield earlier, word


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text_file")
    parser.add_argument("cues", nargs="*", help="by default, the five heaviest words")
    parser.add_argument("--max-edges", type=int, default=20_000)
    parser.add_argument("--picture", help="also draw the heaviest words into this file")
    arguments = parser.parse_args()
    if arguments.max_edges < 1:
        parser.error("--max-edges must be at least 1")

    memory = am.MassGraph(max_edges=arguments.max_edges)
    pairs = nearby_pairs(read_words(arguments.text_file))
    while batch := list(islice(pairs, BATCH)):
        memory.add_edges(*zip(*batch, strict=True))
    if memory.phase == 0:
        raise SystemExit(f"{arguments.text_file} must hold at least two different words")
    print(f"{memory.phase:,} pairs read; {memory.num_edges:,} kept, of {memory.num_nodes:,} words")

    nodes, masses = memory.nodes()
    heaviest = nodes[(-masses).argsort(kind="stable")[:5]]
    for cue in arguments.cues or heaviest:
        if known := [word for word in split_words(cue) if word in memory]:
            # Without the prior, the commonest words would answer every cue.
            recalled = memory.recall(known, k=6, mass_prior=-0.8)
            print(f"{cue}:", ", ".join(word for word, _ in recalled))
        else:
            print(f"{cue}: not in memory")

    if arguments.picture:
        import assocmem.plot

        assocmem.plot.graph(memory, max_nodes=40).figure.savefig(arguments.picture)


if __name__ == "__main__":
    main()
