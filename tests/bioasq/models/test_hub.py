import json

import huggingface_hub
import pytest
from huggingface_hub.errors import CachedRepoTreeNotFoundError
from huggingface_hub.utils import filter_repo_objects

from bioasq import InputError
from bioasq.core.cache import compute_digest
from bioasq.models import hub
from bioasq.models.hub import PretrainedModel, locate_model

MODULES = [
    {
        "path": path,
        "type": f"sentence_transformers.models.{path.partition('_')[2] or 'Transformer'}",
    }
    for path in ("", "1_Pooling", "2_Dense", "3_Normalize")
]
SAFE_FILES = {
    "config.json": "{}",
    "model.safetensors": "",
    "modules.json": json.dumps(MODULES),
    "1_Pooling/config.json": '{"pooling_mode_lasttoken": true, "pooling_mode_mean_tokens": false}',
    "2_Dense/config.json": "{}",
    "2_Dense/model.safetensors": "",
}
OTHER_FILES = dict.fromkeys(["2_Dense/pytorch_model.bin", "custom.py", "onnx/config.json"], "")


def write_files(directory, names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text((SAFE_FILES | OTHER_FILES)[name])


@pytest.fixture
def mock_hub(tmp_path, monkeypatch):
    """A hub with one repository, and a client whose cache has no file listing."""

    class MockHub:
        snapshot, download_count, is_online = tmp_path / "commit", 0, True

        def snapshot_download(self, name, revision, local_files_only=False, **patterns):
            if self.is_online and not local_files_only:
                self.download_count += 1
                names = filter_repo_objects(SAFE_FILES | OTHER_FILES, **patterns)
                write_files(self.snapshot, names)
            return str(self.snapshot)

        def get_cached_repo_tree(self, name, revision):
            raise CachedRepoTreeNotFoundError

    client = MockHub()
    for name in ("snapshot_download", "get_cached_repo_tree"):
        monkeypatch.setattr(huggingface_hub, name, getattr(client, name))
    hub._fetch_snapshot.cache_clear()
    yield client
    hub._fetch_snapshot.cache_clear()


@pytest.mark.parametrize("cached_file_count", [0, 2, 3, 4])
def test_incomplete_snapshot_is_completed_without_pickles(workspace, mock_hub, cached_file_count):
    write_files(mock_hub.snapshot, list(SAFE_FILES)[:cached_file_count])
    assert locate_model(workspace, "dense", "lab/embedder").get_pooling() == "lasttoken+Dense"
    paths = {path for path in mock_hub.snapshot.rglob("*") if path.is_file()}
    assert paths == {mock_hub.snapshot / name for name in SAFE_FILES}
    assert mock_hub.download_count == 1


def test_complete_snapshot_needs_no_download(workspace, mock_hub):
    write_files(mock_hub.snapshot, SAFE_FILES)
    assert locate_model(workspace, "dense", "lab/embedder").get_directory() == mock_hub.snapshot
    assert mock_hub.download_count == 0


def test_incomplete_snapshot_is_refused_offline(workspace, mock_hub):
    write_files(mock_hub.snapshot, list(SAFE_FILES)[:4])
    mock_hub.is_online = False
    with pytest.raises(InputError, match="2_Dense is missing"):
        locate_model(workspace, "dense", "lab/embedder")


def test_missing_directory_is_an_error(workspace):
    with pytest.raises(InputError, match="is not a directory"):
        locate_model(workspace, "encoder", "./no/such/directory")


def test_directory_revision_covers_top_level_files_and_module_weights(workspace, tmp_path):
    directory = tmp_path / "model"
    write_files(directory, list(SAFE_FILES)[:4])
    stats = {name: (directory / name).stat() for name in list(SAFE_FILES)[:3]}
    expected = compute_digest(
        [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats.items()]
    )
    assert locate_model(workspace, "dense", str(directory)).revision == expected
    write_files(directory, ["2_Dense/model.safetensors"])
    assert locate_model(workspace, "dense", str(directory)).revision != expected


def test_model_digest_is_stable():
    expected = compute_digest({"name": "name", "revision": "commit", "local_folder": "path"})
    assert compute_digest(PretrainedModel("name", "commit", "path")) == expected
