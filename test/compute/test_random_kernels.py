"""Random kernels agree with the reference; scripts/random-kernels runs thousands."""

import pytest

from harness import random_kernels
from harness.programs import Program

pytestmark = pytest.mark.usefixtures("recent_driver")


@pytest.mark.parametrize("simd", [False, True], ids=["plain", "simd"])
@pytest.mark.parametrize("first", range(0, 100, 25))
def test_random_kernels(first, simd, vulkan):
    for seed in range(first, first + 25):
        result = random_kernels.check(vulkan, Program(seed, simd, size=16))
        assert result.status == "equal", str(result)
