import pytest
from sklearn.utils.estimator_checks import check_estimator

import rankdex


@pytest.mark.parametrize("name", [name for name in rankdex.__all__ if hasattr(getattr(rankdex, name), "fit")])
def test_passes_scikit_learns_checks(name):
    results = check_estimator(getattr(rankdex, name)(), on_fail=None, on_skip=None)
    assert len(results) > 30
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
