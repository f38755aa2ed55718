"""Any number of PubMed XML records, in files like NLM's. They are for timing, never for quality.

Each is a real record of DATA/pubmed-xml, with its authors, headings and references, and has an
abstract only if that record does. Its text is from DATA/abstracts, with the title and each sentence
replaced by a random one with probability 0.5. Synthetic words make the vocabulary grow by Heaps'
law, with the exponent of the real abstracts.
"""

import base64
import hashlib
import json
import math
import multiprocessing
import random
import re
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from lxml import etree
from xopen import xopen

from bioasq.core.progress import track_progress

RECORDS_PER_FILE = 30_000
# Above any PMID, so that real records can be indexed together with these.
FIRST_ID = 100_000_000
_XML_HEADER = '<?xml version="1.0" encoding="utf-8"?>\n<PubmedArticleSet>\n'
_PLACEHOLDER = "\ue000"
_WORD = re.compile(r"\w+")


class _AbstractText(NamedTuple):
    title: str
    sentences: list[str]


class _HeapsLaw(NamedTuple):
    """`abstract_count` real abstracts contain `vocabulary_size` distinct words."""

    abstract_count: int
    vocabulary_size: int
    exponent: float

    def count_synthetic_words(self, abstract_count: float) -> int:
        growth = (abstract_count / self.abstract_count) ** self.exponent
        return max(0, round(self.vocabulary_size * (growth - 1)))


def generate_baseline(data: Path, record_count: int, output_directory: Path) -> list[Path]:
    """Existing files are reused, since a smaller baseline is a prefix of a larger one."""
    output_directory.mkdir(parents=True, exist_ok=True)
    file_count = math.ceil(record_count / RECORDS_PER_FILE)
    paths = [output_directory / f"pubmed00n{index + 1:04}.xml.gz" for index in range(file_count)]
    _write_files(
        data,
        {
            path: range(index * RECORDS_PER_FILE, (index + 1) * RECORDS_PER_FILE)
            for index, path in enumerate(paths)
            if not path.exists()
        },
    )
    return paths


def generate_update(data: Path, record_count: int, output_directory: Path) -> Path:
    """The next file. Half of its records are new, and half revise random earlier records."""
    new_count, file_number = RECORDS_PER_FILE // 2, math.ceil(record_count / RECORDS_PER_FILE) + 1
    path = output_directory / f"pubmed00n{file_number:04}.xml.gz"
    revised_indices = random.Random(0).sample(range(record_count), new_count)
    _write_files(data, {path: [*revised_indices, *range(record_count, record_count + new_count)]})
    return path


def _write_files(data: Path, indices_by_path: dict[Path, Sequence[int]]) -> None:
    # In subprocesses, so that this memory is not counted for the commands being measured.
    with (
        ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool,
        track_progress("Generating records", len(indices_by_path)) as advance,
    ):
        for _ in pool.map(partial(_write_file, data), indices_by_path, indices_by_path.values()):
            advance(1)


@cache
def _fit_heaps_law(data: Path) -> _HeapsLaw:
    texts = random.Random(0).sample(_read_texts(data), len(_read_texts(data)))

    def count_distinct_words(subset: list[_AbstractText]) -> int:
        full_texts = (" ".join([title, *sentences]).lower() for title, sentences in subset)
        return len({word for text in full_texts for word in _WORD.findall(text)})

    vocabulary_size = count_distinct_words(texts)
    exponent = math.log(vocabulary_size / count_distinct_words(texts[: len(texts) // 4]), 4)
    return _HeapsLaw(len(texts), vocabulary_size, exponent)


def _write_file(data: Path, path: Path, record_indices: Sequence[int]) -> None:
    rng, heaps_law = random.Random(path.name), _fit_heaps_law(data)
    texts, templates = _read_texts(data), _read_templates(data)
    abstract_fraction = sum(len(template) > 3 for template in templates) / len(templates)
    temporary_path = path.with_name(f".{path.name}")
    with xopen(temporary_path, "w", compresslevel=6, threads=0) as output:
        output.write(_XML_HEADER)
        for index in record_indices:
            template, (title, sentences) = rng.choice(templates), rng.choice(texts)
            if rng.random() < 0.5:
                title = rng.choice(texts).title
            start_id = heaps_law.count_synthetic_words(abstract_fraction * index)
            end_id = heaps_law.count_synthetic_words(abstract_fraction * (index + 1))
            repeated_ids = [int(start_id ** rng.random())] if start_id else []
            words = " ".join(map(_generate_word, [*range(start_id, end_id), *repeated_ids]))
            values = [str(FIRST_ID + index), f"{title} {words}"]
            if section_count := len(template) - 3:
                sentences = [
                    sentence if rng.random() < 0.5 else rng.choice(rng.choice(texts).sentences)
                    for sentence in sentences
                ]
                values += [". ".join(sentences[i::section_count]) for i in range(section_count)]
            output.write("".join(map("".join, zip(template, [*values, "\n"], strict=True))))
        output.write("</PubmedArticleSet>\n")
    temporary_path.rename(path)


def _generate_word(word_id: int) -> str:
    letters = base64.b32encode(hashlib.sha256(word_id.to_bytes(8)).digest()).decode().lower()
    return letters[: 6 + word_id % 6]


@cache
def _read_texts(data: Path) -> list[_AbstractText]:
    texts = []
    for path in sorted((data / "abstracts").iterdir()):
        with xopen(path, threads=0) as lines:
            for record in map(json.loads, lines):
                title, abstract = (
                    escape(" ".join(record[field].split())) for field in ("title", "abstract")
                )
                texts.append(_AbstractText(title, abstract.split(". ")))
    return texts


@cache
def _read_templates(data: Path) -> list[list[str]]:
    """The XML of each real record, split at its id, its title and each abstract section."""
    templates = []
    for path in sorted((data / "pubmed-xml").glob("pubmed*.xml.gz")):
        for article in etree.parse(path).iter("PubmedArticle"):
            for name in ("PMID", "Article/ArticleTitle", "Article/Abstract/AbstractText"):
                for element in article.findall(f"MedlineCitation/{name}"):
                    element.text, element[:] = _PLACEHOLDER, []
            xml = etree.tostring(article, encoding="unicode", with_tail=False)
            templates.append(xml.split(_PLACEHOLDER))
    return templates
