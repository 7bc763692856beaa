"""Encodes each sentence of a treebank as one vector of words in positions, and decodes it again.

Usage: python tpr_sentences.py CONLLU_FILE [--dim 256]
"""

import argparse
import sys

from treebank import read_sentences

from assocmem import tpr

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("conllu_file")
parser.add_argument("--dim", type=int, default=256, help="the length of a word's code")
options = parser.parse_args()
sys.stdout.reconfigure(errors="backslashreplace")

sentences = [[token.form for token in tokens] for tokens in read_sentences(options.conllu_file)]
vocabulary = sorted({word for sentence in sentences for word in sentence})
space = tpr.Space(vocabulary, range(max(map(len, sentences))), filler_dim=options.dim)
print(space)


def encode(sentence):
    return space.encode((word, position) for position, word in enumerate(sentence))


exact = sum(space.decode(encode(sentence)) == dict(enumerate(sentence)) for sentence in sentences)
print(f"{exact} of {len(sentences)} sentences come back exactly")

# The code is linear, so a sentence can be edited without decoding it.
first, last = sentences[0], sentences[-1]
edit = space.encode([(last[0], 0)]) - space.encode([(first[0], 0)])
print("first sentence:", *space.decode(encode(first)).values())
print("with a new first word:", *space.decode(encode(first) + edit).values())
