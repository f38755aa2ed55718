"""Adding source files to a corpus, atomically."""

import shutil
import sqlite3
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from bioasq.core.cache import compute_digest
from bioasq.core.errors import InputError
from bioasq.core.files import Source
from bioasq.core.java import find_java_home
from bioasq.core.locks import acquire_lock
from bioasq.core.log import logger
from bioasq.core.lucene import LuceneError
from bioasq.core.progress import track_progress
from bioasq.core.workspace import WorkspaceDirectory
from bioasq.corpus import sources, table
from bioasq.corpus.corpus import Corpus
from bioasq.corpus.editions import normalize_label
from bioasq.corpus.manifest import (
    FORMAT_VERSION,
    NAME_PATTERN,
    IndexedFile,
    Manifest,
    get_corpus_directory,
    get_generation_directory,
    read_manifest,
    write_manifest,
)
from bioasq.corpus.merging import IngestCounts
from bioasq.corpus.staging import NewFiles, StagingArea

# Lower bounds of corpus size over source size. Abstracts are a small part of PubMed's XML.
_COMPRESSED_RATIO, _PLAIN_RATIO = 0.5, 0.05
_COMPRESSED_SUFFIXES = (".gz", ".xz", ".bz2", ".zst")


class IndexingResult(Struct, frozen=True):
    manifest: Manifest
    label: str | None
    counts: IngestCounts
    new_file_count: int
    unchanged_file_count: int
    skipped_files: list[Source]


def add_to_corpus(
    workspace: WorkspaceDirectory, name: str, paths: Sequence[Path], snapshot: str | None = None
) -> IndexingResult:
    """Until this returns, and if it fails, readers see the previous generation."""
    directory = get_corpus_directory(workspace, name)
    label = None if snapshot is None else normalize_label(snapshot)
    if label is not None and not NAME_PATTERN.fullmatch(label):
        raise InputError(f"{snapshot!r} cannot label a snapshot. Use a label like 2025 or round2.")
    files, skipped_files = sources.find_sources(paths)
    with acquire_lock(directory / "lock", "another `bioasq index`"):
        manifest = read_manifest(directory) or Manifest()
        if manifest.generation:
            # Raises for a corrupt corpus, which must not be extended.
            Corpus(workspace, directory, manifest)
        new_files, indexed_files = _find_new_files(files, manifest, label)
        counts = IngestCounts()
        if new_files:
            # Fail now, rather than after hours of reading, if there is no Java.
            find_java_home()
            try:
                manifest, counts = _build_generation(directory, manifest, new_files, label)
                manifest = replace(manifest, files=indexed_files)
                write_manifest(directory, manifest)
            except (sqlite3.Error, LuceneError, OSError) as error:
                raise InputError(
                    f"{directory}: could not be written ({error}). Check the free disk space, and "
                    "run `bioasq index` again."
                ) from None
        # The generation after the manifest's is a staging area, which a later call may resume.
        live_directories = {
            get_generation_directory(directory, manifest.generation + step) for step in (0, 1)
        }
        for stale_directory in set(directory.glob("generation-*")) - live_directories:
            shutil.rmtree(stale_directory, ignore_errors=True)
    unchanged_count = len(files) - len(new_files)
    return IndexingResult(manifest, label, counts, len(new_files), unchanged_count, skipped_files)


def _find_new_files(
    files: Sequence[Source], manifest: Manifest, label: str | None
) -> tuple[NewFiles, tuple[IndexedFile, ...]]:
    """The files whose checksums are new to snapshot `label`, and the updated `manifest.files`."""
    indexed_files = {(file.location, file.snapshot): file for file in manifest.files}
    seen_checksums = {file.checksum for file in manifest.files if file.snapshot == label}
    new_files = []

    def describe_file(source: Source) -> IndexedFile:
        location, stamp = sources.resolve_location(source), sources.get_stat_signature(source)
        previous_file = indexed_files.get((location, label))
        if previous_file and previous_file.stamp == stamp:
            return previous_file
        return IndexedFile(location, label, stamp, sources.compute_checksum(source))

    with track_progress("Checking files", len(files)) as advance, ThreadPoolExecutor(2) as executor:
        for source, file in zip(files, executor.map(describe_file, files), strict=True):
            indexed_files[file.location, label] = file
            if file.checksum not in seen_checksums:
                seen_checksums.add(file.checksum)
                new_files.append((source, file.checksum))
            advance(1)
    return new_files, tuple(indexed_files.values())


def _build_generation(
    directory: Path, previous: Manifest, new_files: NewFiles, label: str | None
) -> tuple[Manifest, IngestCounts]:
    labels = list(dict.fromkeys([*previous.snapshots, *([label] if label else [])]))
    if len(labels) > table.MAX_SNAPSHOTS:
        raise InputError(
            f"{directory}: has {table.MAX_SNAPSHOTS} snapshots, the limit. Start another corpus."
        )
    checksums = [checksum for _, checksum in new_files]
    version = previous.version
    for checksum in checksums:
        version = compute_digest(FORMAT_VERSION, version, label, checksum)
    with closing(StagingArea(directory, previous, label, checksums)) as staging:
        counts = staging.checkpoint.tally
        pending_files = new_files[len(staging.checkpoint.checksums) :]
        _check_disk_space(directory, pending_files, is_new_corpus=not previous.documents)
        staging.ingest_files(pending_files, labels)
        manifest = _create_manifest(staging, version, labels)
        if not manifest.documents or (label and not manifest.snapshots[label]):
            names = ", ".join(str(source) for source, _ in new_files[:3])
            reasons = "; ".join(f"{reason}: {count:,}" for reason, count in counts.dropped.items())
            raise InputError(
                f"{names}: would leave {f'snapshot {label}' if label else 'the corpus'} without "
                "documents. A record needs an id, and a title or an abstract."
                + (f" Dropped for {reasons}." if reasons else "")
            )
        staging.build_index(manifest.documents)
    return manifest, counts


def _check_disk_space(directory: Path, files: NewFiles, is_new_corpus: bool) -> None:
    """Only warn for an existing corpus, since texts that it already stores take no space."""
    required_bytes = 0.0
    for source, _ in files:
        # A tar archive may consist mostly of skipped files.
        if ".tar" not in (name := source.name.lower()):
            ratio = _COMPRESSED_RATIO if name.endswith(_COMPRESSED_SUFFIXES) else _PLAIN_RATIO
            required_bytes += ratio * sources.get_size(source)
    if (free_bytes := shutil.disk_usage(directory).free) < required_bytes:
        shortage = f"needs over {required_bytes / 1e9:.1f} GB; {free_bytes / 1e9:.1f} GB is free."
        if is_new_corpus:
            raise InputError(f"{directory}: {shortage} Free disk space, and run the command again.")
        logger.warning(f"If these texts are all new, {directory} {shortage}")


def _create_manifest(staging: StagingArea, version: str, labels: list[str]) -> Manifest:
    count_by_mask: Counter[int] = Counter()
    count_by_month: Counter[int] = Counter()
    for (mask, month), count in sorted(table.count_by_mask_and_month(staging.database).items()):
        count_by_mask[mask] += count
        count_by_month[month] += count
    bits = {label: table.get_snapshot_bit(labels, label) for label in labels}
    return Manifest(
        generation=staging.checkpoint.generation,
        version=version,
        documents=count_by_mask.total(),
        text_bytes=staging.checkpoint.text_bytes,
        snapshots={
            label: sum(count for mask, count in count_by_mask.items() if mask & bit)
            for label, bit in bits.items()
        },
        in_no_snapshot=count_by_mask[table.UNLABELED_BIT],
        entered_by_month=dict(count_by_month),
    )
