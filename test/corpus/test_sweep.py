"""A small sample of the sweep; scripts/sweep runs the whole."""

import random

import pytest

from harness import corpus, sweep


@pytest.mark.usefixtures("recent_driver")
def test_sweep():
    others = [name for name in corpus.PACKAGES if name not in ("mlx26", "torch")]
    kernels = random.Random(0).sample(sweep.choose(others, 0.1, seed=0), 40)
    kernels += random.Random(0).sample(sweep.choose(["torch"], 0.1, seed=0), 5)
    results = [result for _, result in sweep.sweep(kernels, seed=0, jobs=1)]
    assert [str(each) for each in results if each.status not in ("equal", *sweep.SKIPPED)] == []
    assert sum(each.status == "equal" for each in results) >= 0.8 * len(results)
