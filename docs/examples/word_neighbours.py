"""A word's neighbours in a text: alone, in two contexts, and with one of them negated.

Usage: python word_neighbours.py TEXT_FILE [--word queen] [--contexts croquet jury]
"""

import argparse
import itertools

from words import read_words, split_words

from assocmem.projection import Subspace, negate, word_space

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("text_file", help="UTF-8 text")
parser.add_argument("--word", help="by default the commonest long one")
parser.add_argument("--contexts", nargs=2, metavar="WORD", help="by default two unlike neighbours")
parser.add_argument("--min-count", type=int, default=5, help="leave out rarer words")
arguments = parser.parse_args()

try:
    book = word_space(read_words(arguments.text_file), min_count=arguments.min_count)
except ValueError as error:
    parser.error(str(error))
if len(book) < 3:
    parser.error("the text has fewer than three frequent words: lower --min-count")


def known(text):
    words = split_words(text)
    if len(words) != 1 or words[0] not in book:
        parser.error(f"{text!r} is not one word that occurs {arguments.min_count} times or more")
    return words[0]


def neighbours(vector, *, but=()):
    return [name for name, _ in book.rank(vector, 8 + len(but)) if name not in but][:8]


def overlap(pair):
    return Subspace(book[pair[0]]).probability(book[pair[1]])


common = next((name for name in book if len(name) > 4), book.names[0])
word = known(arguments.word) if arguments.word else common
try:
    nearest = neighbours(book[word], but=[word])
    if arguments.contexts:
        topics = [known(topic) for topic in arguments.contexts]
    else:
        topics = min(itertools.combinations(nearest, 2), key=overlap)
    print(f"{word}:", *nearest)
    for topic in topics:
        # A context is the span of a topic word and of the words most like it.
        context = Subspace(book[[topic, *neighbours(book[topic], but=[word, topic])]])
        seen = context.collapse(book[word])
        print(f"{word} in the context of {topic}:", *neighbours(seen, but=[word, topic]))
    rest = negate(book[word], book[topics[0]])
    print(f"{word} but not {topics[0]}:", *neighbours(rest, but=[word]))
except ValueError as error:
    parser.error(f"the text says too little about these words ({error})")
