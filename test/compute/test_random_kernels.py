"""Random kernels agree with the reference; scripts/random-kernels runs thousands."""

import pytest

from harness import random_kernels
from harness.programs import Program

pytestmark = pytest.mark.usefixtures("recent_driver")


# Lavapipe takes a second to build a kernel with emulated SIMD-groups, so there are fewer of those.
@pytest.mark.parametrize(("simd", "count"), [(False, 45), (True, 6)], ids=["plain", "simd"])
@pytest.mark.parametrize("part", range(4))
def test_random_kernels(part, simd, count, vulkan):
    for seed in range(part * count, (part + 1) * count):
        result = random_kernels.check(vulkan, Program(seed, simd, size=12))
        assert result.status == "equal", str(result)
