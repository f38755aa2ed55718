"""Probes Lucene once per question, for all the statistics that simulated trials need."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import batched, islice

from msgspec import Struct
from msgspec.structs import asdict

from bioasq.core.cache import compute_digest
from bioasq.core.lucene import count_terms
from bioasq.core.progress import track_progress
from bioasq.core.records import Question, Ranking
from bioasq.corpus.corpus import Corpus
from bioasq.pipeline.registry import get_code_version
from bioasq.search.bm25 import Bm25
from bioasq.search.rm3 import ExpansionTerms, iter_expansion_terms
from bioasq.search.searcher import Searcher
from bioasq.stages.context import Context
from bioasq.tuning.simulation.candidates import ArraySearcher, CandidateIndex, pack_term_counts

# Simulated trials can vary these settings, and any float setting.
INTEGER_SETTINGS = ("depth", "fb_docs", "fb_terms")
# Other settings reorder the hits, so a probe searches 50% deeper, and by at least this many hits.
_MIN_EXTRA_HITS = 20
_EXTRA_FEEDBACK_HITS = 4
# Results are cached after this many questions, which bounds the work lost to a kill.
_CHUNK_SIZE = 25


class ProbePlan(Struct, frozen=True):
    """`probes` span the space and include every family. The integers are the trials' maxima."""

    probes: Sequence[Bm25]
    depth: int
    fb_docs: int
    fb_terms: int


class ProbeResult(Struct, frozen=True):
    """`candidates` is keyed by index, and `relevant_terms` (of judged texts) by family."""

    query: dict[str, int]
    candidates: dict[str, CandidateIndex]
    relevant_terms: dict[str, list[dict[str, int]]]


class SimulatedQuestion:
    """A `ProbeResult`, unpacked so that any stage within the plan runs on it without Java."""

    def __init__(self, result: ProbeResult) -> None:
        self.query = result.query
        self.searchers = {key: ArraySearcher(index) for key, index in result.candidates.items()}
        self.relevant_terms = {
            family: list(map(ExpansionTerms, terms))
            for family, terms in result.relevant_terms.items()
        }


def get_family_key(stage: Bm25) -> str:
    """Equal for stages that search the same index and expand from the same judgments."""
    fixed_settings = {
        name: value
        for name, value in asdict(stage).items()
        if name not in INTEGER_SETTINGS and not isinstance(value, float | None)
    }
    return f"{type(stage).__qualname__} {fixed_settings}"


def _get_index_key(stage: Bm25) -> str:
    return f"{stage.passage_size} {stage.passage_unit}" if stage.passage_size else ""


def simulate_retrieval(stage: Bm25, questions: Sequence[SimulatedQuestion]) -> list[Ranking]:
    """Approximate `stage.retrieve`, by running the stage's own `search` on arrays."""
    family, index_key = get_family_key(stage), _get_index_key(stage)
    return [
        stage.search(question.query, question.relevant_terms[family], question.searchers[index_key])
        for question in questions
    ]


def load_simulated_questions(
    questions: Sequence[Question], plan: ProbePlan, context: Context
) -> list[SimulatedQuestion]:
    """Probe the questions that are not in the cache."""
    corpus, cache = context.corpus, context.workspace.cache
    plan_key = compute_digest(plan, get_code_version(plan.probes[0]), corpus.version)

    def probe_missing(chunk: Sequence[Question], indices: list[int]) -> list[ProbeResult]:
        return [probe_question(chunk[index], plan, corpus) for index in indices]

    simulated_questions: list[SimulatedQuestion] = []
    with track_progress("Collecting candidates", len(questions)) as advance:
        for chunk in batched(questions, _CHUNK_SIZE, strict=False):
            keys = [compute_digest(plan_key, item, corpus.get_scope(item)) for item in chunk]
            compute = partial(probe_missing, chunk)
            results = cache.get_or_compute("candidates", keys, ProbeResult, compute)
            simulated_questions += map(SimulatedQuestion, results)
            advance(len(chunk))
    return simulated_questions


def probe_question(question: Question, plan: ProbePlan, corpus: Corpus) -> ProbeResult:
    query = count_terms(question.body)
    searchers: dict[str, _RecordingSearcher] = {}
    relevant_terms: dict[str, list[ExpansionTerms]] = {}
    for probe in plan.probes:
        family, index_key = get_family_key(probe), _get_index_key(probe)
        if index_key not in searchers:
            lucene_searcher = probe.create_searcher(question, corpus)
            searchers[index_key] = _RecordingSearcher(lucene_searcher, query, plan)
        searcher = searchers[index_key]
        if family not in relevant_terms:
            term_counts = probe.get_relevant_terms(question, corpus)
            relevant_terms[family] = list(map(searcher.record_expansion_terms, term_counts))
        probe.search(query, relevant_terms[family], searcher)
    return ProbeResult(
        dict(query),
        {index_key: searcher.build_index() for index_key, searcher in searchers.items()},
        {family: list(map(dict, terms)) for family, terms in relevant_terms.items()},
    )


class _RecordingSearcher(Searcher):
    """Searches Lucene deeper than requested, and records the hits and their terms."""

    def __init__(self, searcher: Searcher, query: Counter[str], plan: ProbePlan) -> None:
        super().__init__(searcher.corpus, searcher.scope, searcher.excluded_ids, searcher.passages)
        self._query, self._plan = query, plan
        self._hit_ids: set[str] = set()
        self._vocabulary = set(query)
        self._term_counts: dict[str, Counter[str]] = {}
        self._expansion_terms: dict[str, ExpansionTerms] = {}

    def record_expansion_terms(self, counts: Mapping[str, int]) -> ExpansionTerms:
        """Select the terms that RM3 can take from a text, any of which may enter a query."""
        terms = iter_expansion_terms(counts, self.index.get_document_frequency, len(self.index))
        expansion_terms = ExpansionTerms(dict(islice(terms, self._plan.fb_terms)))
        self._vocabulary.update(expansion_terms)
        return expansion_terms

    def search_top(self, query: Mapping[str, float], k1: float, b: float, depth: int) -> Ranking:
        plan = self._plan
        probe_depth = max(plan.depth, plan.fb_docs) + max(_MIN_EXTRA_HITS, plan.depth // 2)
        hits = super().search_top(query, k1, b, probe_depth)
        self._hit_ids.update(hits.ids)
        if query.keys() == self._query.keys() and plan.fb_docs:
            self.count_terms(hits.ids[: plan.fb_docs + _EXTRA_FEEDBACK_HITS])
        return hits.top(depth)

    def count_terms(self, entry_ids: Sequence[str]) -> list[Counter[str]]:
        self._analyze_entries(set(entry_ids))
        for entry_id in set(entry_ids) - self._expansion_terms.keys():
            counts = self._term_counts[entry_id]
            self._expansion_terms[entry_id] = self.record_expansion_terms(counts)
        return [self._expansion_terms[entry_id] for entry_id in entry_ids]

    def build_index(self) -> CandidateIndex:
        self._analyze_entries(self._hit_ids)
        entry_ids, terms = sorted(self._term_counts), sorted(self._vocabulary)
        entry_counts = [self._term_counts[entry_id] for entry_id in entry_ids]
        return CandidateIndex(
            entry_ids,
            self.passages is not None,
            [counts.total() for counts in entry_counts],
            terms,
            list(map(self.index.get_document_frequency, terms)),
            pack_term_counts(terms, entry_counts),
            {entry_id: dict(counts) for entry_id, counts in self._expansion_terms.items()},
            len(self.index),
            self.index.get_totals(),
        )

    def _analyze_entries(self, entry_ids: set[str]) -> None:
        if new_ids := entry_ids - self._term_counts.keys():
            for entry_id, text in self.get_entry_texts(new_ids).items():
                self._term_counts[entry_id] = count_terms(text)
