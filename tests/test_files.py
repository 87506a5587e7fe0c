import pytest

from obbydsl.errors import ObbyError
from obbydsl.files import check_writable, is_there
from obbyrl.runs.checkpoints import Checkpoints
from obbyrl.runs.metrics import read_metrics


def test_only_what_is_surely_missing_is_not_there(tmp_path):
    (tmp_path / "file").touch()
    names = ["file", "missing", "file/inside"]
    assert [is_there(tmp_path / name) for name in names] == [True, False, False]


@pytest.mark.parametrize(
    "use", [is_there, check_writable, read_metrics, lambda path: Checkpoints(path).newest()]
)
def test_a_path_that_cannot_be_looked_up_is_not_taken_for_a_missing_one(use, tmp_path):
    with pytest.raises((ObbyError, OSError), match="too long"):
        use(tmp_path / ("x" * 300))
