"""Kernels whose threads work together, by barriers, SIMD-groups and matrices, against NumPy."""

import numpy as np
import pytest

from harness import corpus, matrices, mlx
from harness.arrays import FLOATS, assert_same, exact, random
from harness.matrices import attended, c_name
from harness.mlx import ceil_div, f32, i32, i64, u64

pytestmark = pytest.mark.usefixtures("recent_driver")


@pytest.fixture(params=FLOATS)
def dtype(request):
    return FLOATS[request.param]


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


@pytest.mark.parametrize("kind", ["block", "looped"])
def test_softmax(kind, device, dtype, rng):
    x = random(rng, dtype, (3, 301), -4, 4)
    out = mlx.softmax(x, f"{kind}_softmax").result(device)
    # Scaled so that the tolerance, which is absolute below 1, bites.
    assert_same(out * dtype(256), softmax(exact(x)) * 256, slack=2)


@pytest.mark.parametrize("kind", ["block", "looped"])
def test_logsumexp(kind, device, dtype, rng):
    x = random(rng, dtype, (3, 301), -4, 4) + np.array([[0], [-5], [3]], dtype)
    out = mlx.softmax(x, f"{kind}_logsumexp").result(device)
    assert_same(out, np.log(np.exp(exact(x)).sum(1)))


@pytest.mark.parametrize("kind", ["rms", "rms_looped"])
def test_rms_norm(kind, device, dtype, rng):
    x, weight = random(rng, dtype, (3, 301), -4, 4), random(rng, dtype, 301)
    out = mlx.rms_norm(x, weight, 0.01, kind).result(device)
    x = exact(x)
    assert_same(out, x / np.sqrt((x * x).mean(1, keepdims=True) + 0.01) * exact(weight))


@pytest.mark.parametrize("kind", ["layer_norm", "layer_norm_looped"])
def test_layer_norm(kind, device, dtype, rng):
    x, (weight, bias) = random(rng, dtype, (3, 601), -2, 6), random(rng, dtype, (2, 601))
    # A thread that lies wholly past the row stores outside an array of its own. The reference
    # would report that; on a device it must do no harm.
    flags = ["--guard-bounds"] * (device.device == "cpu")
    out = mlx.layer_norm(x, weight, bias, 0.01, kind).result(device, *flags)
    x = exact(x)
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 0.01)
    assert_same(out, normal * exact(weight) + exact(bias))


def summable(rng, dtype, shape):
    """Small whole numbers, whose sums every type holds exactly in any order."""
    return rng.integers(-2, 3, shape).astype(dtype)


@pytest.mark.parametrize("operation", ["sum", "max"])
def test_row_reduce(operation, device, dtype, rng):
    x = (
        summable(rng, dtype, (6, 301))
        if operation == "sum"
        else random(rng, dtype, (6, 301), -9, 9)
    )
    out = mlx.row_reduce(x, operation).result(device)
    assert_same(out, getattr(exact(x), operation)(1), slack=0)


@pytest.mark.parametrize(
    ("operation", "element"),
    [*(("sum", name) for name in FLOATS), ("sum", "int64"), ("min", "int8"), ("prod", "uint32")],
)
def test_all_reduce(operation, element, device, rng):
    dtype = FLOATS.get(element) or np.dtype(element)
    x = summable(rng, dtype, 999) if element in FLOATS else random(rng, dtype, 999) | 1
    buffers = [x, np.zeros(1, dtype), u64(999), u64(999)]
    dispatch = mlx.dispatch(f"all_reduce_{operation}{element}", 1, buffers, groups=1, group=96)
    assert_same(dispatch.result(device), getattr(exact(x), operation)(), slack=0)


@pytest.mark.parametrize("kind", ["small_1", "looped_1_32_32"])
def test_column_reduce(kind, device, dtype, rng):
    """In col_reduce_small, the threads past the last column return before the barrier."""
    rows, columns = 45, 37
    x = summable(rng, dtype, (rows, columns))
    buffers = [x, np.zeros(columns, dtype), u64(rows), i64(columns), i32(1), i64(0), i32(0)]
    buffers += [i32(rows), i64(columns), i32(1), u64(1), *[i64(0)] * ("looped" in kind)]
    entry = f"col_reduce_{kind}_reduce_sum{x.dtype.name}"
    group = (8, 4) if "small" in kind else 256
    out = mlx.dispatch(entry, 1, buffers, groups=2, group=group).result(device)
    assert_same(out, exact(x).sum(0), slack=0)


@pytest.mark.parametrize("operation", ["argmax", "argmin"])
def test_arg_reduce(operation, device, dtype, rng):
    x = random(rng, dtype, (3, 301), -9, 9)
    buffers = [x, np.zeros(3, np.uint32), i32(3), i64(301), i64(1), u64(1), i64(1), u64(301)]
    dispatch = mlx.dispatch(f"{operation}_{x.dtype.name}", 1, buffers, groups=(1, 3), group=96)
    assert_same(dispatch.result(device), getattr(exact(x), operation)(1))


@pytest.mark.parametrize("kind", ["inclusive", "reverse_inclusive", "reverse_exclusive"])
def test_scan(kind, device, dtype, rng):
    x = summable(rng, dtype, (2, 301))
    entry = f"contig_scan_{kind}_sum_{x.dtype.name}_{x.dtype.name}"
    out = mlx.dispatch(entry, 1, [x, np.zeros_like(x), u64(301)], groups=(1, 2), group=64)
    step = -1 if "reverse" in kind else 1
    sums = exact(x)[:, ::step].cumsum(1)[:, ::step]
    assert_same(out.result(device), sums - exact(x) * ("exclusive" in kind), slack=0)


def test_strided_scan(device, dtype, rng):
    x = summable(rng, dtype, (45, 37))
    entry = f"strided_scan_inclusive_sum_{x.dtype.name}_{x.dtype.name}"
    buffers = [x, np.zeros_like(x), u64(45), u64(37), u64(2)]
    out = mlx.dispatch(entry, 1, buffers, groups=(1, 2), group=256).result(device)
    assert_same(out, exact(x).cumsum(0), slack=0)


@pytest.mark.parametrize("indices", [False, True], ids=["sort", "argsort"])
def test_sort(indices, device, dtype, rng):
    x = random(rng, dtype, (2, 201), -9, 9)
    out = np.zeros(x.shape, np.uint32 if indices else dtype)
    entry = f"c{'arg' * indices}_block_sort_{x.dtype.name}_{out.dtype.name}_bn64_tn4"
    buffers = [x, out, i32(201), i32(1), i32(1), i32(201), i32(201)]
    out = mlx.dispatch(entry, 1, buffers, groups=(1, 2), group=64).result(device)
    assert_same(out, (np.argsort if indices else np.sort)(exact(x), kind="stable"), slack=0)


@pytest.mark.parametrize("traditional", [False, True])
def test_rope(traditional, device, dtype, rng):
    x = random(rng, dtype, (5, 36))
    buffers = {0: x, 1: np.zeros_like(x), 2: i32(7), 3: f32(0.25), 4: i64(36), 10: f32(np.log2(99))}
    constants = {"forward": True, "traditional": traditional}
    entry = f"rope_single_{x.dtype.name}"
    out = mlx.dispatch(entry, 1, buffers, threads=(18, 5), group=(8, 4), constants=constants)
    real, imaginary = (
        (np.s_[:, ::2], np.s_[:, 1::2]) if traditional else (np.s_[:, :18], np.s_[:, 18:])
    )
    turned = (exact(x)[real] + 1j * exact(x)[imaginary]) * np.exp(
        1.75j * 99 ** (-np.arange(18) / 18)
    )
    expected = np.zeros(x.shape)
    expected[real], expected[imaginary] = turned.real, turned.imag
    assert_same(out.result(device), expected)


@pytest.mark.parametrize(
    ("n", "per_thread", "steps"), [(64, 4, {4: 3}), (60, 5, {3: 1, 4: 1, 5: 1})]
)
def test_fft_with_threads_that_return_early(n, per_thread, steps, device, rng):
    # Four transforms to a group, so that three quarters of the second group return.
    x = random(rng, np.complex64, (8, n))
    constants = {f"radix_{r}_steps_": steps.get(r, 0) for r in (2, 3, 4, 5, 6, 7, 8, 11, 13)}
    constants |= {"inv_": 0, "is_power_of_2_": n == 64, "elems_per_thread_": per_thread}
    threads = ceil_div(n, per_thread)
    dispatch = mlx.dispatch(
        "fft_mem_256_float2_float2",
        1,
        [x, np.zeros_like(x), i32(n), i32(5)],
        threads=(2, 4, threads),
        group=(1, 4, threads),
        constants=constants,
    )
    assert_same(dispatch.result(device)[:5], np.fft.fft(exact(x[:5])))


@pytest.mark.parametrize(
    ("tiles", "transposed"),
    [
        ("bm1_bn8_sm1_sn32_tm4_tn4", False),
        ("bm4_bn1_sm1_sn32_tm4_tn4", False),
        ("bm1_bn2_sm8_sn4_tm4_tn4", True),
    ],
)
def test_gemv(tiles, transposed, device, dtype, rng):
    matrix, vector = random(rng, dtype, (22, 1100)), random(rng, dtype, 1100, -0.2, 0.2)
    out = mlx.gemv(matrix.T if transposed else matrix, vector, tiles, transposed).result(device)
    assert_same(out, exact(matrix) @ exact(vector))


@pytest.mark.parametrize(("layout", "m", "n", "k"), [("nn", 64, 32, 32), ("nt", 37, 41, 27)])
def test_steel_gemm(layout, m, n, k, device, dtype, rng):
    a, b = random(rng, dtype, (m, k)), random(rng, dtype, (k, n))
    out = matrices.gemm(a, b, "bm32_bn32_bk16_wm2_wn2", layout).result(device)
    assert_same(out, exact(a) @ exact(b))


@pytest.mark.parametrize(("kind", "rows", "columns"), [("qmv_fast", 16, 512), ("qmv", 11, 320)])
def test_quantized_matrix_vector(kind, rows, columns, device, dtype, rng):
    levels = rng.integers(0, 16, (rows, columns), np.uint8)
    scales, biases = random(rng, dtype, (2, rows, columns // 64), -0.1, 0.1)
    # The kernel sums the vector in its own type, which holds sixteenths exactly.
    x = summable(rng, dtype, columns) / dtype(16)
    buffers = [levels[:, ::2] | levels[:, 1::2] << 4, scales, biases, x, np.zeros(rows, dtype)]
    buffers += [i32(columns), i32(rows), *[mlx.UNUSED] * 8]
    entry = f"affine_{kind}_{c_name(x)}_gs_64_b_4_batch_0_pr_0_hgs_0_r_4"
    out = mlx.dispatch(entry, 4, buffers, groups=(1, ceil_div(rows, 8)), group=(32, 2))
    weights = levels * exact(scales).repeat(64, 1) + exact(biases).repeat(64, 1)
    assert_same(out.result(device), weights @ exact(x))


def attention_inputs(rng, dtype, queries, keys):
    """Two heads of queries, keys and values."""
    return [random(rng, dtype, (2, length, 64), -2, 2) for length in (queries, keys, keys)]


def test_vector_attention(device, dtype, rng):
    q, k, v = attention_inputs(rng, dtype, 1, 45)
    buffers = [q, k, v, np.zeros_like(q), i32(1), i32(45), *[u64(45 * 64), u64(64)] * 2, f32(1 / 8)]
    off = ["has_mask", "query_transposed", "do_causal", "bool_mask", "float_mask", "has_sinks"]
    entry = f"sdpa_vector_{c_name(q)}_64_64"
    out = mlx.dispatch(entry, 3, buffers, groups=2, group=1024, constants=dict.fromkeys(off, 0))
    assert_same(out.result(device), attended(q, k, v))


def test_steel_attention(device, dtype, rng):
    q, k, v = attention_inputs(rng, dtype, 37, 45)
    out = matrices.attention(q, k, v, causal=True).result(device)
    assert_same(out, attended(q, k, v, causal=True))


@pytest.mark.parametrize(("m", "n", "k", "splits"), [(32, 32, 64, 2), (37, 21, 45, 1)])
def test_flash_attention_sgemm(m, n, k, splits, device, rng):
    a, b = random(rng, np.float32, (m, k)), random(rng, np.float32, (k, n))
    constants = dict.fromkeys([10, 11, 13, 21, 100, 101, 102, 103, 113, 50000, 50001], 0)
    constants |= {"M": m, "N": n, "K": k, "alpha": 1, "M_simd": 16, "N_simd": 16, "K_simd": 32}
    constants |= {"M_splits": splits, "N_splits": splits}
    tile = 16 * splits
    result = device.run(
        corpus.library("mfa"),
        f"--threadgroup-memory=0={4 * 2 * 32 * tile}",
        entry="sgemm",
        buffers=[a, b, np.zeros((m, n), np.float32)],
        groups=(ceil_div(n, tile), ceil_div(m, tile)),
        group=32 * splits**2,
        constants=constants,
    )
    assert_same(result[2], exact(a) @ exact(b))
