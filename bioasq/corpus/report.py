"""The summary and warnings of `bioasq index`."""

from collections import Counter
from collections.abc import Iterator

from bioasq.corpus.build import IndexingResult
from bioasq.corpus.manifest import Manifest


def format_summary(name: str, result: IndexingResult) -> Iterator[str]:
    counts, manifest = result.counts, result.manifest
    line = f"Files: {result.new_file_count:,} read, {result.unchanged_file_count:,} already read"
    if skipped_names := [source.name for source in result.skipped_files]:
        ellipsis = ", ..." if len(skipped_names) > 3 else ""
        line += f", {len(skipped_names):,} skipped ({', '.join(skipped_names[:3])}{ellipsis})"
    yield line
    yield (
        f"Records: {counts.read:,} read, {counts.kept:,} kept, {counts.replaced:,} replaced, "
        f"{counts.unchanged:,} unchanged, {sum(counts.dropped.values()):,} dropped, "
        f"{counts.deleted:,} deleted"
    )
    if counts.without_abstract:
        yield f"  {counts.without_abstract:,} kept with a title but no abstract"
    for action, reasons in (("dropped", counts.dropped), ("not deleted", counts.not_deleted)):
        for reason, count in Counter(reasons).most_common():
            yield f"  {count:,} {action}: {reason}"
    yield f"Corpus {name}: {manifest.documents:,} documents"
    for label, count in sorted(manifest.snapshots.items()):
        yield f"  {count:,} in snapshot {label}"


def list_warnings(manifest: Manifest, label: str | None) -> list[str]:
    """Warnings about documents that are probably missing or hidden by mistake."""
    warnings = list(filter(None, [manifest.format_missing_files()]))
    if manifest.snapshots and manifest.in_no_snapshot:
        warnings.append(
            f"{manifest.in_no_snapshot:,} documents are in no snapshot, so they are hidden from "
            "an edition or round that has one. If they belong to it, index their files again with "
            "--snapshot."
        )
    if label and manifest.snapshots[label] < manifest.documents / 2:
        warnings.append(
            f"Snapshot {label} holds under half of the corpus, and the rest is hidden from its "
            f"questions. If these were update files, index their baseline with --snapshot {label} "
            "too."
        )
    return warnings
