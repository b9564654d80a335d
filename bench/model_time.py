"""Time of the transformer block of examples/, against the same block in PyTorch.

Meant for a GPU: set AIR_TEST_DEVICE=native. It needs the package air_opt. Results are checked.
"""

import argparse
import collections
import statistics
import time
from typing import Any

import numpy as np

import air_opt
from bench import measure
from bench.run_time import pytorch_milliseconds, quotient
from examples import transformer
from harness import corpus, tools

VARIANTS: dict[str, dict[str, object]] = {
    "Default": {},
    "`--matrix-operands=half`": {"matrix_operands": "half"},
    "`--cooperative-matrices=false`": {"cooperative_matrices": False},
}


def block_in_pytorch(torch: Any, x: Any, w: dict[str, Any]) -> Any:
    functions = torch.nn.functional
    h = functions.rms_norm(x, x.shape[1:], w["attention_norm"], transformer.EPSILON)
    q, k, v = (
        (h @ w[name]).view(1, len(x), -1, transformer.FEATURES).transpose(1, 2)
        for name in ("query", "key", "value")
    )
    attended = functions.scaled_dot_product_attention(q, k, v, is_causal=True)
    x = x + attended.transpose(1, 2).reshape(x.shape) @ w["out"]
    h = functions.rms_norm(x, x.shape[1:], w["mlp_norm"], transformer.EPSILON)
    return x + (functions.silu(h @ w["gate"]) * (h @ w["up"])) @ w["down"]


def rows(sizes: transformer.Sizes, library: air_opt.Library) -> list[list[object]]:
    rng, device = np.random.default_rng(0), air_opt.Device()
    weights = transformer.random_weights(sizes, rng)
    x = rng.normal(0, 1, (sizes.tokens, sizes.width)).astype(np.float16)
    expected = transformer.block_in_numpy(x, weights)
    pytorch = pytorch_milliseconds(
        lambda torch, x, *w: block_in_pytorch(torch, x, dict(zip(weights, w, strict=True))),
        [x, *weights.values()],
    )
    found: list[list[object]] = []
    for name, options in VARIANTS.items():
        graph = transformer.Graph(device, library, **options)
        result = graph.block(device.array(x), weights)
        device.run(graph.steps)
        assert transformer.error_of(result.read(), expected) < 0.005, name
        own = statistics.median(device.time(graph.steps, 30 if tools.NATIVE else 1))
        begin = time.perf_counter()
        device.run(graph.steps)
        call = 1000 * (time.perf_counter() - begin)
        parts: dict[str, float] = collections.defaultdict(float)
        for step in graph.steps:
            parts[step.entry[:10]] += statistics.median(device.time([step], 3))
        shares = [parts[part] / sum(parts.values()) for part in ("steel_gemm", "steel_atte")]
        title = f"{sizes.tokens} x {sizes.width}, {name}"
        found.append([title, own, call, pytorch, quotient(own, pytorch), *shares])
    return found


def main() -> None:
    argparse.ArgumentParser("scripts/bench model_time", description=__doc__).parse_args()
    library = air_opt.Library.open(corpus.library("mlx"), helper=False)
    # GPT-2's smallest, and a Llama of a billion weights.
    real = [transformer.Sizes(1024, 768, 2048), transformer.Sizes(2048, 2048, 8192)]
    header = ["Tokens x width", "ms", "With the call", "PyTorch", "Times", "GEMM", "Attention"]
    sizes = real if tools.NATIVE else [transformer.Sizes(64, 64, 64)]
    measure.print_table(header, (row for each in sizes for row in rows(each, library)))


if __name__ == "__main__":
    main()
