"""Time splitting and tagging against spaCy's blank English tokenizer on the same sentences, in CPU time.

usage: python benchmarks/tagging.py TRIALS [COUNT]

TRIALS is a file or folder that `trialmatch import` reads. COUNT trials (default 2,000) are drawn evenly from it.
"""

import sys
import time
from pathlib import Path

import spacy

from trialmatch.criteria.splitting.blocks import split_criteria
from trialmatch.text.sentences import split_sentences
from trialmatch.text.tagger import tag
from trialmatch.training.tagger.registry_text import read_criteria


def cpu_seconds(job, items):
    started = time.process_time()
    for item in items:
        job(item)
    return time.process_time() - started


def sentences_of(items):
    for item in items:
        yield from (item.text[start:end] for start, end in split_sentences(item.text))
        yield from sentences_of(item.children)


def main(path, count="2000"):
    texts = list(read_criteria(Path(path)).values())
    texts = texts[:: max(1, len(texts) // int(count))]
    sentences = [each for text in texts for block in split_criteria(text) for each in sentences_of(block.items)]
    tokenizer = spacy.blank("en").tokenizer
    tag("Loads the model")
    splitting = cpu_seconds(split_criteria, texts)
    print(f"{len(sentences)} sentences; splitting: {splitting / len(sentences) * 1e6:.0f} µs each")
    half = len(sentences) // 2
    for label, part in (("first half, caches empty", sentences[:half]), ("second half", sentences[half:])):
        baseline, tagging = cpu_seconds(tokenizer, part), cpu_seconds(tag, part)
        print(f"tagging, {label}: {tagging / len(part) * 1e6:.0f} µs each, {tagging / baseline:.1f} x the tokenizer")


if __name__ == "__main__":
    main(*sys.argv[1:])
