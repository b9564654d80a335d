"""How MLX and PyTorch dispatch their matrix products and attention, with and without tensors."""

import re

import numpy as np

from harness.arrays import exact, packed
from harness.mlx import UNUSED, Dispatch, ceil_div, f32, i32, i64, u32, u64
from harness.runner import Array, Data

TORCH = "torch/kernels-1"


def c_name(array: Array) -> str:
    return "float" if array.dtype == np.float32 else f"{array.dtype.name}_t"


def torch_name(array: Array) -> str:
    return {"float32": "float", "float16": "half", "bfloat16": "bfloat"}[array.dtype.name]


def gemm(a: Array, b: Array, tiles: str, layout: str = "nn", tensors: bool = False) -> Dispatch:
    """`a @ b` by steel, each stored transposed if `layout` has a t for it."""
    bm, bn, bk, wm, wn = map(int, re.findall(r"\d+", tiles))
    (m, k), n = a.shape, b.shape[1]
    a, b = (x.T if order == "t" else x for x, order in zip((a, b), layout, strict=True))
    groups = ceil_div(n, bn), ceil_div(m, bm)
    sizes = np.array([m, n, k, a.shape[1], b.shape[1], n, *groups], i32)
    parameters = packed(sizes, np.zeros(3, i64), np.array([0, k // bk, 1], i32))
    constants = {"has_batch": 0, "use_out_source": 0, "do_axpby": 0}
    constants |= {"align_M": m % bm == 0, "align_N": n % bn == 0, "align_K": k % bk == 0}
    entry = f"steel_gemm_fused{'_nax' * tensors}_{layout}_{a.dtype.name}_{a.dtype.name}_{tiles}"
    buffers = [a, b, None, np.zeros((m, n), a.dtype), parameters]
    job = {"buffers": buffers, "groups": groups, "group": (32, wn, wm), "constants": constants}
    return Dispatch(entry, 3, job, "mlx26" if tensors else "mlx")


def dequantized(levels: Array, scales: Array, biases: Array) -> Array:
    """Four-bit weights in groups of 64, rounded as the kernels round them."""
    weights = levels * exact(scales).repeat(64, 1) + exact(biases).repeat(64, 1)
    return exact(weights.astype(scales.dtype))


def qmm(x: Array, levels: Array, scales: Array, biases: Array, tensors: bool = False) -> Dispatch:
    """`x @ dequantized(levels, scales, biases).T`."""
    (m, k), n, block = x.shape, len(levels), 64 if tensors else 32
    buffers: list[Data] = [levels[:, ::2] | levels[:, 1::2] << 4, scales, biases, x]
    buffers += [np.zeros((m, n), x.dtype), i32(k), i32(n), i32(m), *[UNUSED] * 8]
    entry = f"affine_qmm_t{'_nax' * tensors}_{c_name(x)}_gs_64_b_4"
    entry += f"{'_bm64_bn64_bk64_wm2_wn2' * tensors}_alN_{str(n % block == 0).lower()}_batch_0"
    job = {"buffers": buffers, "groups": (ceil_div(n, block), ceil_div(m, block))}
    return Dispatch(entry, 4, job | {"group": (32, 2, 2)}, "mlx26" if tensors else "mlx")


def attended(q: Array, k: Array, v: Array, causal: bool = False) -> Array:
    """Each array has heads, positions and features."""
    scores = exact(q) @ exact(k).swapaxes(1, 2) / np.sqrt(q.shape[2])
    queries, keys = scores.shape[1:]
    visible = np.tri(queries, keys, keys - queries if causal else keys, dtype=bool)
    scores = np.where(visible, scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True) @ exact(v))


def _strides(*arrays: Array) -> list[Array]:
    return [np.array([x.size, x[0].size, x.shape[2]], i64) for x in arrays]


def attention(
    q: Array, k: Array, v: Array, causal: bool = False, tensors: bool = False
) -> Dispatch:
    (heads, queries, features), keys = q.shape, k.shape[1]
    bq, bk = (64, 32) if tensors else (32, 32 if features < 128 else 16)
    blocks = [ceil_div(queries, bq), ceil_div(keys, bk), queries // bq, keys // bk]
    parameters = packed(
        np.array([1, heads, features, queries, keys, 1], i32),
        f32(features**-0.5),
        np.array([*blocks, queries % bq, keys % bk, keys - queries], i32),
        *_strides(q, k, v, q),
    )
    constants = dict.fromkeys(["has_mask", "has_sinks", "save_lse"], False)
    constants |= {"align_Q": queries % bq == 0, "align_K": keys % bk == 0, "do_causal": causal}
    entry = f"steel_attention_{q.dtype.name}_bq{bq}_bk{bk}_bd{features}_bv{features}"
    buffers, grid = [q, k, v, np.zeros_like(q), parameters], (blocks[0], heads)
    job = {"buffers": buffers, "constants": constants, "groups": grid, "group": (32, 4)}
    return Dispatch(f"{entry}_wm4_wn1_maskbool_", 3, job, "mlx26" if tensors else "mlx")


def torch_attention(q: Array, k: Array, v: Array, gpu: str) -> Dispatch:
    """`gpu` is a10 or pre_a10, whose kernels assume different layouts."""
    (heads, queries, features), keys = q.shape, k.shape[1]
    sizes = np.array([1, heads, features, queries, keys, 1], i32)
    parameters = packed(sizes, f32(features**-0.5), i32(features), *_strides(q, k, v, q))
    buffers = [q, k, v, np.zeros_like(q), parameters, None, None, np.zeros((heads, queries), f32)]
    name = torch_name(q)
    entry = f"prefill_attention_mpp_{gpu}_{name}_bd{features}_hm0_dc0_ck0_mask{name}"
    job = {"buffers": buffers, "groups": (ceil_div(queries, 64), heads), "group": (32, 4)}
    return Dispatch(entry, 3, job, TORCH)


def _torch_sizes(a: Array, b: Array, layout: str) -> list[Array]:
    (m, k), n = a.shape, b.shape[1]
    strides = [(k, 1) if layout[0] == "n" else (1, m), (n, 1) if layout[1] == "n" else (1, k)]
    return [np.array([m, n, k], u32), np.array([*strides, (n, 1)], u64)]


def torch_matmul(a: Array, b: Array, rows: int = 64, layout: str = "nn") -> Dispatch:
    """One `matmul2d` to each tile of `rows` x 64."""
    m, n = len(a), b.shape[1]
    stored = [x.T if order == "t" else x for x, order in zip((a, b), layout, strict=True)]
    buffers = [*stored, np.zeros((m, n), a.dtype), packed(*_torch_sizes(a, b, layout))]
    job = {"buffers": buffers, "groups": (ceil_div(n, 64), ceil_div(m, rows))}
    entry = f"matmul_mpp_{layout}_{torch_name(a)}_bm{rows}"
    return Dispatch(entry, 2, job | {"group": 128 if rows == 64 else 64}, TORCH)


def torch_wide_matmul(a: Array, b: Array) -> Dispatch:
    """The same in tiles of 64 x 256, as a grouped product with one group."""
    m, n = len(a), b.shape[1]
    parameters = packed(*_torch_sizes(a, b, "nn"), u32(1), u64(b.size))
    buffers = [a, b, i32(m), np.zeros((m, n), a.dtype), parameters]
    job = {"buffers": buffers, "groups": (ceil_div(n, 256), ceil_div(m, 64)), "group": 256}
    return Dispatch(f"grouped_mm_rows_mpp_nn_{torch_name(a)}_bm64_bn256", 3, job, TORCH)
