"""A transformer block on MLX's own kernels, unchanged: python transformer.py mlx.metallib

It is the block of Llama, less the rotary embedding: RMS norm, causal attention, RMS norm, and a
gated MLP, each added to its input. The weights are random halves.
"""

import argparse
import functools
import statistics
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from air_opt import Device, DeviceArray, Dispatch, Kernel, Library

Array = NDArray[Any]
EPSILON = 1e-5
#: Of a head.
FEATURES = 64


@dataclass(frozen=True)
class Sizes:
    """Each is a multiple of 64, and the width at most 4,096."""

    tokens: int = 128
    width: int = 128
    hidden: int = 256


def random_weights(sizes: Sizes, rng: np.random.Generator) -> dict[str, Array]:
    width, hidden = sizes.width, sizes.hidden
    shapes = dict.fromkeys(["query", "key", "value", "out"], (width, width))
    shapes |= {"gate": (width, hidden), "up": (width, hidden), "down": (hidden, width)}
    weights = {name: rng.normal(0, shape[0] ** -0.5, shape) for name, shape in shapes.items()}
    weights |= {name: rng.normal(1, 0.1, width) for name in ("attention_norm", "mlp_norm")}
    return {name: weight.astype(np.float16) for name, weight in weights.items()}


def block_in_numpy(x: Array, halves: dict[str, Array]) -> Array:
    w = {name: weight.astype(np.float32) for name, weight in halves.items()}

    def norm(x: Array, name: str) -> Array:
        return np.asarray(x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * w[name])

    x = x.astype(np.float32)
    h = norm(x, "attention_norm")
    q, k, v = (
        (h @ w[name]).reshape(len(x), -1, FEATURES).swapaxes(0, 1)
        for name in ("query", "key", "value")
    )
    scores = np.where(np.tri(len(x), dtype=bool), q @ k.swapaxes(1, 2) / FEATURES**0.5, -np.inf)
    shares = np.exp(scores - scores.max(2, keepdims=True))
    attended = shares / shares.sum(2, keepdims=True) @ v
    x = x + attended.swapaxes(0, 1).reshape(x.shape) @ w["out"]
    h = norm(x, "mlp_norm")
    gate = h @ w["gate"]
    return np.asarray(x + (gate / (1 + np.exp(-gate)) * (h @ w["up"])) @ w["down"])


def packed(*fields: Array | np.generic) -> bytes:
    """A struct whose fields need no padding."""
    return b"".join(field.tobytes() for field in fields)


class Graph:
    """Each method adds a dispatch, as MLX would make it, and gives the array of its result."""

    def __init__(self, device: Device, library: Library, **options: Any) -> None:
        self.device = device
        self.steps: list[Dispatch] = []

        @functools.cache
        def kernel(entry: str, group: tuple[int, ...], **constants: bool) -> Kernel:
            return device.kernel(library, entry, group_size=group, constants=constants, **options)

        self.kernel = kernel

    def each(self, entry: str, *inputs: DeviceArray) -> DeviceArray:
        out = self.device.zeros(inputs[0].shape, np.float16)
        size = out.shape[0] * out.shape[1]
        arguments = (*inputs, out, np.uint32(size))
        self.steps.append(self.kernel(entry, (256,)).bind(arguments, threads=size // 4))
        return out

    def norm(self, x: DeviceArray, weight: DeviceArray) -> DeviceArray:
        out, (rows, width) = self.device.zeros(x.shape, np.float16), x.shape
        kernel = self.kernel("rmsfloat16", (-(-width // 128) * 32,))
        arguments = (x, weight, out, np.float32(EPSILON), np.uint32(width), np.uint32(1))
        self.steps.append(kernel.bind(arguments, groups=rows))
        return out

    def matmul(self, a: DeviceArray, b: DeviceArray) -> DeviceArray:
        (m, k), n = a.shape, b.shape[1]
        out, groups = self.device.zeros((m, n), np.float16), (n // 64, m // 64)
        parameters = packed(
            np.array([m, n, k, k, n, n, *groups], np.int32),
            np.zeros(3, np.int64),
            np.array([0, k // 16, 1], np.int32),
        )
        kernel = self.kernel(
            "steel_gemm_fused_nn_float16_float16_bm64_bn64_bk16_wm1_wn2",
            (32, 2),
            **dict.fromkeys(["has_batch", "use_out_source", "do_axpby"], False),
            **dict.fromkeys(["align_M", "align_N", "align_K"], True),
        )
        self.steps.append(kernel.bind([a, b, None, out, parameters], groups=groups))
        return out

    def attention(self, q: DeviceArray, k: DeviceArray, v: DeviceArray) -> DeviceArray:
        """The heads of a token lie side by side."""
        out, (tokens, width) = self.device.zeros(q.shape, np.float16), q.shape
        heads, blocks = width // FEATURES, tokens // 32
        parameters = packed(
            np.array([1, heads, FEATURES, tokens, tokens, 1], np.int32),
            np.float32(FEATURES**-0.5),
            np.array([blocks, blocks, blocks, blocks, 0, 0, 0], np.int32),
            np.array([tokens * width, FEATURES, width] * 4, np.int64),
        )
        kernel = self.kernel(
            "steel_attention_float16_bq32_bk32_bd64_bv64_wm4_wn1_maskbool_",
            (32, 4),
            **dict.fromkeys(["has_mask", "has_sinks", "save_lse"], False),
            **dict.fromkeys(["align_Q", "align_K", "do_causal"], True),
        )
        self.steps.append(kernel.bind([q, k, v, out, parameters], groups=(blocks, heads)))
        return out

    def block(self, x: DeviceArray, weights: dict[str, Array]) -> DeviceArray:
        w = {name: self.device.array(weight) for name, weight in weights.items()}
        h = self.norm(x, w["attention_norm"])
        attended = self.attention(*(self.matmul(h, w[name]) for name in ("query", "key", "value")))
        x = self.each("vvn_Addfloat16", x, self.matmul(attended, w["out"]))
        h = self.norm(x, w["mlp_norm"])
        gate = self.matmul(h, w["gate"])
        gate = self.each("vvn_Multiplyfloat16", gate, self.each("vn_Sigmoidfloat16float16", gate))
        h = self.each("vvn_Multiplyfloat16", gate, self.matmul(h, w["up"]))
        return self.each("vvn_Addfloat16", x, self.matmul(h, w["down"]))


def error_of(actual: Array, expected: Array) -> float:
    return float(np.abs(actual - expected).max() / np.abs(expected).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="mlx.metallib, from MLX's wheel")
    library = Library.open(parser.parse_args().library)
    sizes, rng, device = Sizes(), np.random.default_rng(0), Device()
    weights, graph = random_weights(sizes, rng), Graph(device, library)
    tokens = device.zeros((sizes.tokens, sizes.width), np.float16)
    result = graph.block(tokens, weights)

    # Only the input and the result pass between the host and the device.
    for _ in range(2):
        x = rng.normal(0, 1, tokens.shape).astype(np.float16)
        tokens.write(x)
        device.run(graph.steps)
        error = error_of(result.read(), block_in_numpy(x, weights))
        print(f"differs from NumPy by {error:.5f} of the largest number")
        if not error < 0.005:
            raise SystemExit(1)
    milliseconds = statistics.median(device.time(graph.steps, 3))
    print(f"{len(graph.steps)} dispatches take {milliseconds:.2f} ms on {device.name}")


if __name__ == "__main__":
    main()
