"""A handful of what scripts/mutate-spirv runs."""

import ml_dtypes
import numpy as np
import pytest

from harness import mutants


@pytest.mark.usefixtures("recent_driver")
def test_mutants_are_found():
    found = list(mutants.mutate_kernels(5, 0, mutants.DEFAULT_SUBGROUP_SIZE))
    assert len(found) >= 5
    assert [name for name, result in found if result.status != "different"] == []


@pytest.mark.parametrize(
    ("dtype", "unseen", "seen"),
    [
        (np.int32, 0, 1),
        (np.float32, 0.09, 0.11),
        (np.float16, 1.9, 2.1),
        (ml_dtypes.bfloat16, 9, 11),
    ],
)
def test_which_mutants_count(dtype, unseen, seen):
    right = np.array([100, 0], dtype)
    assert not mutants.is_visibly_changed(right, np.array([100, unseen], dtype))
    assert mutants.is_visibly_changed(right, np.array([100, seen], dtype))
