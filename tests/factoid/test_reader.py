import pytest

from bioasq.core.errors import InputError
from bioasq.core.settings import parse_settings
from factoid.reader import EntityReader


@pytest.mark.parametrize("part", ["spans", "opinion"])
def test_conflicting_nested_seed_is_rejected(part):
    with pytest.raises(InputError, match=rf"{part}\.seed is 3; expected 2.*`seed`"):
        parse_settings({"seed": 2, part: {"seed": 3}}, EntityReader, "factoid.reader")


@pytest.mark.parametrize("nested_settings", [{}, {"seed": 1}, {"seed": 2}])
def test_parts_inherit_seed(nested_settings):
    reader = parse_settings({"seed": 2, "spans": nested_settings}, EntityReader, "factoid.reader")
    assert [part.seed for part in reader.get_parts()] == [2, 2]
