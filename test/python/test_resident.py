"""Arrays that stay on the device, and kernels that are built once."""

import gc
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import air_opt
from air_opt.flags import to_flags
from examples import transformer
from harness import corpus, tools

X = np.arange(1000, dtype=np.float32)
TWO = np.float32(2)


@pytest.fixture(scope="module")
def resident():
    return air_opt.Device(validate=True)


@pytest.fixture(scope="module")
def library():
    return air_opt.Library.open(tools.ROOT / "examples/saxpy.ll")


@pytest.fixture(scope="module")
def saxpy(resident, library):
    return resident.kernel(library, "saxpy", group_size=64)


def test_each_step_sees_the_results_of_those_before(resident, saxpy):
    x, y, z = resident.array(X), resident.zeros(1000, np.float32), resident.array(X + 1)
    steps = [saxpy.bind([x, y, TWO], threads=1000), saxpy.bind({0: y, 1: z, 2: TWO}, threads=999)]
    resident.run(steps)
    resident.run(steps[:1])
    assert (y.read() == 4 * X).all()
    assert (z.read() == np.append(5 * X[:-1] + 1, 1000)).all()


def test_a_dispatch_sees_what_is_written_later(resident, saxpy):
    x, y = resident.zeros((10, 100), np.float32), resident.zeros((10, 100), np.float32)
    step = saxpy.bind([x, y, TWO], threads=1000)
    x.write(X.reshape(100, 10).T)
    times = resident.time([step], repeats=3)
    assert len(times) == 3
    assert (y.read() == 6 * X.reshape(100, 10).T).all()


def test_a_dispatch_keeps_alive_what_it_uses(library):
    device = air_opt.Device(validate=True)
    y = device.zeros(1000, np.float32)
    step = device.kernel(library, group_size=50).bind([device.array(X), y, TWO], groups=20)
    gc.collect()
    device.run([step])
    del device, step
    gc.collect()
    assert (y.read() == 2 * X).all()


def test_threads_may_share_a_device(resident, saxpy):
    def scaled(factor):
        y = resident.zeros(1000, np.float32)
        resident.run([saxpy.bind([X, y, np.float32(factor)], threads=1000)])
        return y.read()

    with ThreadPoolExecutor(4) as pool:
        assert (np.stack(list(pool.map(scaled, range(8)))) == np.outer(range(8), X)).all()


def test_mistakes_are_named(resident, saxpy, library):
    x, other = resident.array(X), air_opt.Device()
    step = saxpy.bind([x, x, TWO], threads=1)
    stages = air_opt.Library.open(tools.ROOT / "examples/embed/triangle.ll")
    julia = air_opt.Library.open(tools.ROOT / "examples/julia.ll")
    mistakes = {
        "uses buffer 2": lambda: saxpy.bind([x, x], threads=1),
        "a float takes 4": lambda: saxpy.bind([x, x, np.float16(2)], threads=1),
        "--threads": lambda: saxpy.bind([x, x, TWO]),
        "buffer 0 is on another device": lambda: saxpy.bind([other.array(X), x, TWO], threads=1),
        "of another device": lambda: other.run([step]),
        "expected float32 of shape": lambda: x.write(X[1:]),
        "Metal has no float64": lambda: resident.zeros(4, float),
        "no entry": lambda: resident.kernel(library, "absent"),
        "1 to 10,000": lambda: resident.time([step], 0),
        "that Kernel.bind gives": lambda: resident.run([saxpy]),
        "1 second or more": lambda: air_opt.Device(timeout=0),
        "only SPIR-V": lambda: resident.kernel(library, emit="msl"),
        "uses a texture": lambda: resident.kernel(stages, "weave"),
        "is not a kernel": lambda: resident.kernel(julia, "julia"),
        "nonesuch": lambda: air_opt.Device("nonesuch"),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(air_opt.RunError, match=message):
            mistake()


def test_the_child_of_a_fork_is_refused_the_device(resident):
    x = resident.array(X)

    def read():
        with pytest.raises(air_opt.RunError, match="the process that opened it"):
            x.read()

    child = multiprocessing.get_context("fork").Process(target=read)
    child.start()
    child.join(30)
    assert child.exitcode == 0


def test_tensor_cores_can_be_turned_off():
    flags = to_flags({"cooperative_matrices": False, "uniform_buffers": False})
    assert flags == ["cooperative-matrices=false"]


def test_each_geometry_is_a_flag():
    flags = to_flags({"geometry": {"s": ["triangles=a", "boxes=b"], "t": "boxes=c"}})
    assert flags == ["geometry=s=triangles=a", "geometry=s=boxes=b", "geometry=t=boxes=c"]


@pytest.mark.usefixtures("recent_driver")
def test_a_transformer_block_matches_numpy(rng):
    sizes, device = transformer.Sizes(64, 128, 64), air_opt.Device()
    weights = transformer.random_weights(sizes, rng)
    graph = transformer.Graph(device, air_opt.Library.open(corpus.library("mlx")))
    x = rng.normal(0, 1, (64, 128)).astype(np.float16)
    result = graph.block(device.array(x), weights)
    device.run(graph.steps)
    assert transformer.error_of(result.read(), transformer.block_in_numpy(x, weights)) < 0.002
