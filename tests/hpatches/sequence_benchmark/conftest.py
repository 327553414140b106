import pytest

from tests.hpatches.sequence_benchmark.samples import write_scene


@pytest.fixture
def root(tmp_path):
    for name in ("i_one", "v_two", "v_talent"):
        write_scene(tmp_path / "sequences" / name)
    return tmp_path / "sequences"
