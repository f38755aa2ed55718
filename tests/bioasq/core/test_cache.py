import random
import sqlite3
from contextlib import closing

import pytest

from bioasq import InputError, Ranking
from bioasq.core.cache import Cache, compute_digest
from bioasq.core.files import replace_atomically


def test_only_missing_entries_are_computed(tmp_path):
    calls = []

    def compute(indexes):
        calls.append(indexes)
        return [Ranking((str(index),), (1.0,)) for index in indexes]

    Cache(tmp_path).get_or_compute("scores", ["a"], Ranking, compute)
    values = Cache(tmp_path).get_or_compute("scores", ["b", "a"], Ranking, compute)
    assert calls == [[0], [0]]
    assert values == [Ranking(("0",), (1.0,))] * 2


def test_corrupt_entry_is_recomputed(tmp_path):
    cache = Cache(tmp_path)
    cache.put("scores", {"a": 1})
    with closing(sqlite3.connect(next(tmp_path.glob("*.sqlite")))) as database, database:
        database.execute("UPDATE entries SET value = x'02'")
    assert cache.get_or_compute("scores", ["a"], int, lambda _: [3]) == [3]


def test_file_corruption_never_returns_a_wrong_value(tmp_path):
    cache, rng = Cache(tmp_path), random.Random(0)
    keys = [compute_digest(index) for index in range(150)]
    cache.put("scores", {key: index for index, key in enumerate(keys)})
    original = cache.get_path("scores").read_bytes()
    for _ in range(150):
        start, length = rng.randrange(len(original)), rng.choice([1, 8, 4096])
        corrupt = original[:start] + rng.randbytes(length) + original[start + length :]
        cache.get_path("scores").write_bytes(corrupt[: rng.choice([None, start])])
        assert cache.get_or_compute("scores", keys, int, list) == list(range(150))


def test_corrupt_non_disposable_file_is_not_deleted(tmp_path):
    cache = Cache(tmp_path, disposable=False)
    cache.get_path("scores").write_text("Not a database.")
    with pytest.raises(InputError, match="Restore this file"):
        cache.get("scores", ["a"], int)
    assert cache.get_path("scores").read_text() == "Not a database."


def test_digests_ignore_key_order_but_not_boundaries():
    assert compute_digest({"a": 1, "b": 2}) == compute_digest({"b": 2, "a": 1})
    assert compute_digest("ab", "c") != compute_digest("a", "bc")


def test_an_interrupted_write_keeps_the_old_file(tmp_path):
    target = tmp_path / "file"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), replace_atomically(target) as temporary_path:
        temporary_path.write_text("partial")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
