"""A test that takes `web` runs twice: as SPIR-V on wgpu, and as WGSL in Chromium."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pytest

from harness import glsl, webgpu, wgsl
from harness.browser import Browser


@dataclass
class Web:
    suffix: str
    Job: Any

    def rewrite(self, source, *flags):
        output = source.with_name(source.name + self.suffix)
        return output, glsl.translate(source, output, "--target=webgpu", *flags)

    def dispatch(self, module, values, groups=1):
        job = self.Job({"0.0": values})
        job.dispatch(self.rewrite(module), (groups,))
        return job.read_buffer("0.0")


@pytest.fixture(scope="session")
def browser():
    with Browser() as browser:
        yield browser


@pytest.fixture(params=["wgpu", "chromium"])
def web(request):
    if request.param == "wgpu":
        return Web(".web.spv", webgpu.Job)
    return Web(".wgsl", partial(wgsl.Job, request.getfixturevalue("browser")))
