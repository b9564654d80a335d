"""Real matrix kernels against NumPy: on the reference, lane by lane, and on tiles."""

import json

import ml_dtypes
import numpy as np
import pytest

from harness import corpus, matrices, tools
from harness.arrays import FLOATS, assert_same, exact, packed, random
from harness.matrices import TORCH
from harness.mlx import UNUSED, Dispatch, ceil_div, i32, i64, u32, u64

pytestmark = pytest.mark.usefixtures("recent_driver")
f16 = np.float16
#: What runs on Vulkan without --full.
QUICK = ("test_steel_gemm", "test_torch_matmul2d", "test_quantized_gemm", "test_convolution")


@pytest.fixture(params=["cpu", "lanes", "tiles"])
def compute(request, full):
    if request.param != "cpu" and not full and not request.node.name.startswith(QUICK):
        pytest.skip("lavapipe takes long to build it; give --full")
    runner = request.getfixturevalue("cpu" if request.param == "cpu" else "vulkan")
    if request.param == "tiles" and not tools.has_cooperative_matrices():
        pytest.skip("needs a build with current Khronos headers")
    flags = {"lanes": ["--cooperative-matrices=false"], "tiles": ["--cooperative-matrices"]}
    return lambda dispatch, *more: dispatch.result(runner, *flags.get(request.param, []), *more)


def operands(rng, dtype, m, n, k):
    return random(rng, dtype, (m, k)), random(rng, dtype, (k, n))


@pytest.mark.parametrize(
    ("dtype", "tiles", "layout", "sizes"),
    [
        ("float16", "bm64_bn64_bk16_wm1_wn2", "nn", (64, 128, 48)),
        ("float16", "bm64_bn32_bk32_wm2_wn2", "nt", (70, 37, 45)),
        ("float16", "bm64_bn32_bk8_wm4_wn1", "tn", (64, 32, 24)),
        ("bfloat16", "bm32_bn64_bk16_wm1_wn2", "tt", (32, 64, 40)),
    ],
)
def test_steel_gemm(dtype, tiles, layout, sizes, compute, rng):
    a, b = operands(rng, FLOATS[dtype], *sizes)
    assert_same(compute(matrices.gemm(a, b, tiles, layout)), exact(a) @ exact(b))


@pytest.mark.parametrize("tensors", [False, True])
def test_quantized_gemm(tensors, compute, rng):
    x, levels = random(rng, f16, (37, 128)), rng.integers(0, 16, (64, 128), np.uint8)
    scales, biases = random(rng, f16, (2, 64, 2), -0.1, 0.1)
    expected = exact(x) @ matrices.dequantized(levels, scales, biases).T
    assert_same(compute(matrices.qmm(x, levels, scales, biases, tensors)), expected, slack=3)


def heads(rng, queries, keys):
    return [random(rng, f16, (2, length, 64), -2, 2) for length in (queries, keys, keys)]


@pytest.mark.parametrize("tensors", [False, True])
def test_attention(tensors, compute, rng):
    q, k, v = heads(rng, 64, 96)
    out = compute(matrices.attention(q, k, v, causal=True, tensors=tensors))
    assert_same(out, matrices.attended(q, k, v, causal=True))


def test_attention_with_rounded_weights(vulkan, rng):
    q, k, v = heads(rng, 37, 45)
    out = matrices.attention(q, k, v).result(vulkan, "--matrix-operands=half")
    assert_same(out, matrices.attended(q, k, v))


@pytest.mark.parametrize(("layout", "sizes"), [("nn", (64, 64, 256)), ("tt", (64, 64, 256))])
def test_mlx_matmul2d(layout, sizes, compute, rng):
    a, b = operands(rng, f16, *sizes)
    out = compute(matrices.gemm(a, b, "bm64_bn64_bk256_wm2_wn2", layout, tensors=True))
    assert_same(out, exact(a) @ exact(b))


@pytest.mark.parametrize(
    ("dtype", "rows", "layout", "sizes"),
    [
        ("float16", 64, "nn", (70, 130, 83)),
        ("float16", 32, "nt", (32, 64, 64)),
        ("float32", 16, "tn", (19, 37, 21)),
        ("bfloat16", 32, "tt", (33, 65, 17)),
    ],
)
def test_torch_matmul2d(dtype, rows, layout, sizes, compute, rng):
    a, b = operands(rng, FLOATS[dtype], *sizes)
    assert_same(compute(matrices.torch_matmul(a, b, rows, layout)), exact(a) @ exact(b))


def test_wide_tiles(compute, rng):
    a, b = operands(rng, f16, 65, 300, 40)
    assert_same(compute(matrices.torch_wide_matmul(a, b)), exact(a) @ exact(b))


def test_integers_are_exact(compute, rng):
    # The first cell is past what a float holds exactly.
    m, n, k = 20, 70, 1100
    a, b = operands(rng, np.int8, m, n, k)
    a[0], b[:, 0] = 127, 127
    a[0, 0] = 126
    strides = np.array([k, 1, n, 1, n, 1], u64)
    buffers = [a, b, np.zeros((m, n), i32), strides, np.array([m, k, n, 0], u32)]
    job = {"buffers": buffers, "groups": (2, 1), "group": 128}
    assert_same(compute(Dispatch("int_mm_mpp_64_64_4", 2, job, TORCH)), a.astype(i64) @ b)


@pytest.mark.parametrize("scaled", [False, True])
def test_fp8(scaled, compute, rng):
    m, n, k = 20, 48, 64
    codes = [rng.integers(0, 127, (rows, k), np.uint8) for rows in (m, n)]
    a, b = (x | rng.integers(0, 2, x.shape, np.uint8) << 7 for x in codes)
    scales = [rng.integers(118, 121, (rows, k // 32), np.uint8) for rows in (m, n)]
    left, right = (x.view(ml_dtypes.float8_e4m3fn).astype(float) for x in (a, b))
    sizes = np.array([m, n, k, k // 32], u32)
    parameters = packed(sizes, np.array([k, 1, 1, k, n, 1], i64), np.uint8([0, not scaled, 0, 0]))
    if scaled:
        left, right = (
            x * 2.0 ** (s.repeat(32, 1) - 127.0) for x, s in zip((left, right), scales, strict=True)
        )
        rest = [*scales, UNUSED, UNUSED, UNUSED, parameters]
    else:
        left, right = left / 128, right / 128
        rest = [np.float32(1 / 128), np.float32(1 / 128), UNUSED, parameters]
    entry = f"scaled_mm_native{'_mxfp8' * scaled}_float"
    job = {"buffers": [a, b, np.zeros((m, n), np.float32), *rest], "groups": 1, "group": 128}
    assert_same(compute(Dispatch(entry, 2, job, "torch/kernels-2")), left @ right.T, slack=5)


@pytest.mark.parametrize("stride", [1, 2])
def test_convolution(stride, compute, rng):
    depth, height, width, inputs, outputs = 3, 9, 11, 21, 20
    x = random(rng, f16, (depth, height, width, inputs))
    weights, bias = random(rng, f16, (3, 3, 3, inputs, outputs)), random(rng, f16, outputs)
    padded = np.pad(exact(x), [(1, 1)] * 3 + [(0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3, 3), (0, 1, 2))
    windows = windows[::stride, ::stride, ::stride]
    expected = np.einsum("dhwizyx,zyxio->odhw", windows, exact(weights))
    _, out_depth, out_height, out_width = expected.shape
    plane = [1, inputs, outputs, height, width, out_height, out_width, 3, 3, stride, stride]
    plane += [1, 1, 1, 1, inputs, outputs, 1]
    parameters = np.array([*plane, depth, out_depth, 3, stride, 1, 1, 1, 0], i32)
    buffers = [x, weights, np.zeros(expected.shape, f16), parameters, bias]
    groups = 1, ceil_div(out_width, 8), ceil_div(out_height, 8) * out_depth
    entry = f"conv3d_mpp_half_b32_w8_h8_s2_k333_s{111 * stride}_d111_cdyn_bias_ncdhw_ungrouped"
    out = compute(Dispatch(entry, 2, {"buffers": buffers, "groups": groups, "group": 64}, TORCH))
    assert_same(out, expected + exact(bias)[:, None, None, None])


@pytest.mark.parametrize(("gpu", "layout"), [("a10", "quads"), ("pre_a10", "pairs")])
def test_each_layout_suits_the_kernels_that_assume_it(gpu, layout, compute, rng):
    q, k, v = heads(rng, 20, 45)
    out = compute(matrices.torch_attention(q, k, v, gpu), f"--tensor-layout={layout}")
    assert_same(out, matrices.attended(q, k, v))


def test_the_other_layout_is_wrong_for_them(cpu, rng):
    q, k, v = heads(rng, 20, 45)
    out = matrices.torch_attention(q, k, v, "pre_a10").result(cpu)
    assert np.abs(out - matrices.attended(q, k, v)).max() > 0.1


@pytest.mark.parametrize(
    ("entry", "flags", "layout"),
    [
        ("prefill_attention_mpp_a10_half_bd64_hm0_dc0_ck0_maskhalf", [], "quads"),
        ("matmul_mpp_nn_half_bm16", ["--tensor-layout=pairs"], "pairs"),
        ("conv3d_mpp_half_b32_w8_h8_s2_k333_s111_d111_c3_bias_ncdhw_ungrouped", [], None),
    ],
)
def test_reflection_says_whether_a_layout_is_assumed(entry, flags, layout, tmp_path):
    reflection = tmp_path / "out.json"
    output = ["-o", tmp_path / "out.spv", f"--reflect={reflection}"]
    tools.air_opt(corpus.library(TORCH), f"--entry={entry}", *flags, *output)
    assert json.loads(reflection.read_text()).get("tensor_layout") == layout
