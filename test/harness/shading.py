"""Draws of corpus fragment functions over a grid of inputs, with the reference's pixels."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np

from air_workbench import inputs
from harness import air, census, dispatches, drawing, metal
from harness.runner import Array, Key, Runner, Texture

SIDE = 8
#: Each shape's layers or depth, rows and columns.
SHAPES = {
    "1d": (1, 1, 4),
    "1d_array": (2, 1, 4),
    "2d": (1, 4, 4),
    "2d_array": (2, 4, 4),
    "3d": (4, 4, 4),
    "cube": (6, 4, 4),
    "cube_array": (12, 4, 4),
}
FORMATS = {"float": ("f", np.float32), "int": ("i", np.int32), "uint": ("ui", np.uint32)}


@dataclass
class Draw:
    function: census.Outcome
    constants: dict[str, object]
    #: The source of the vertex function, and what it gives each pixel.
    vertex: str
    varyings: Array
    buffers: dict[int, Array]
    textures: dict[int, Array]
    #: By target, with the lanes that the function writes.
    expected: dict[int, Array]

    def check(self, targets: Array | dict[int, Array]) -> None:
        for target, expected in self.expected.items():
            actual = targets[target][..., : expected.shape[-1]]
            # A fast function is undefined outside its domain, and may be on halves.
            known = np.isfinite(expected)
            np.testing.assert_allclose(
                actual[known], expected[known], 4e-3, 4e-3, err_msg=self.function.name
            )


def _vertex_function(ports: list[Any], planes: Array) -> str:
    """Covers the screen. Lane L of varying V is `planes[V, L] @ (1, u, v)`."""
    body = [
        "%u = uitofp i32 $(and i32 $(shl i32 %vertex, 1), 2) to float",
        "%v = uitofp i32 $(and i32 %vertex, 2) to float",
        "%x = fadd float $(fmul float %u, 2.0), -1.0",
        "%y = fsub float 1.0, $(fmul float %v, 2.0)",
        drawing.output(drawing.vector("float", "%x", "%y", 0.5, 1.0), "position"),
    ]
    outputs = [air.POSITION]
    for index, (port, plane) in enumerate(zip(ports, planes, strict=True)):
        output = air.value(f"v{index}", port["type_name"], "air.vertex_output", port["key"])
        scalar = air.llvm_type(port["type_name"].rstrip("234"))
        cast = "bitcast" if scalar == "float" else "fptrunc" if scalar == "half" else "fptosi"
        lanes = [
            f"$({cast} float $(fadd float $(fadd float {base}, $(fmul float %u, {du})), "
            f"$(fmul float %v, {dv})) to {scalar})"
            for base, du, dv in plane[: port["components"]]
        ]
        value = drawing.vector(scalar, *lanes) if len(lanes) > 1 else lanes[0]
        body.append(drawing.output(value, output.name, output.type))
        outputs.append(output)
    vertex = [air.builtin("vertex", "vertex_id")]
    return air.module(air.entry("vertex", "screen", "\n".join(body), vertex, outputs))


def find(
    function: census.Outcome, cpu: Runner, rng: np.random.Generator, filter: str = ""
) -> Draw | None:
    """Inputs on which the reference reports no fault. Samplers filter if the MSL can."""
    reflection = function.reflection()
    ports = [port for port in reflection["inputs"] if "key" in port]
    # Eighths and quarters, so that even a half is interpolated exactly.
    planes = rng.integers(1, 4, (len(ports), 4, 3)) / (8, 4, 4)
    for port, plane in zip(ports, planes, strict=True):
        if port["interpolation"] == "flat":
            plane *= (8, 0, 0)
    v, u = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE
    varyings = np.einsum("vlk,kyx->vyxl", planes, np.stack([np.ones_like(u), u, v]))

    names = {*function.constants, *(each["name"] for each in reflection.get("constants", []))}
    constants: dict[str, object] = {name: int(rng.integers(2)) for name in sorted(names)}
    vertex = _vertex_function(ports, planes)
    flags = [f"--vertex-library={cpu.file(vertex)}"]
    buffers, images = {}, {}
    textures: dict[Key, Texture] = {}
    assert function.file
    filter = filter or ("linear" if metal.filters(function.file.read_text()) else "nearest")
    for resource in reflection["resources"]:
        slot = resource.get("slot")
        if resource["kind"] == "buffer":
            guess = inputs.Guess(2, (), 64)
            data = inputs.buffer_data(resource, guess, random.Random(int(rng.integers(1 << 30))))
            buffers[slot] = dispatches.to_array(data, rng)
        elif resource["kind"] == "sampler" and "state" not in resource:
            flags.append(f"--sampler={slot}=filter={filter}")
        elif resource["kind"] == "texture":
            if resource["shape"] not in SHAPES:
                return None
            shape = SHAPES[resource["shape"]]
            size = f"shape={resource['shape']},size={'x'.join(map(str, shape[::-1]))}"
            suffix, dtype = FORMATS[resource["texel"]]
            images[slot] = (
                rng.integers(0, 256, (*shape, 4)) / (256 if suffix == "f" else 1)
            ).astype(dtype)
            format = "depth32f" if resource.get("depth") else f"rgba32{suffix}"
            texels = images[slot][..., 0] if resource.get("depth") else images[slot]
            textures[slot] = (f"format={format},{size}", texels.ravel())
    colors = [port for port in reflection["outputs"] if "location" in port]
    textures["color0"] = f"size={SIDE}x{SIDE}"
    for port in colors:
        suffix, _ = FORMATS[port["component_type"]]
        textures[f"color{port['location']}"] = f"format=rgba32{suffix},size={SIDE}x{SIDE}"
    result = cpu.run(
        function.library,
        *("--vertex=screen", "--vertices=3", *flags),
        entry=function.name,
        buffers=dict[Key, Any](buffers.items()),
        textures=textures,
        constants=dict[Key, object](constants.items()),
        expect=None,
    )
    if result.status != "ok" or not colors:
        return None
    expected = {
        port["location"]: result.textures[f"color{port['location']}"].reshape(SIDE, SIDE, 4)[
            ..., : port["components"]
        ]
        for port in colors
    }
    return Draw(function, constants, vertex, varyings, buffers, images, expected)
