"""Asks wgpu, with the default limits, to take a module and to run it."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from harness import tools
from harness.runner import Array

#: wgpu takes no sizes from specialization constants.
OPTIONS = ["--target=webgpu", "--group-size=64", "--threadgroup-memory=0=8192"]

#: WebGPU's defaults for the limits that a module can exceed; wgpu would grant the adapter's.
LIMITS = {
    "max-storage-buffers-per-shader-stage": 8,
    "max-uniform-buffers-per-shader-stage": 12,
    "max-compute-workgroup-storage-size": 16384,
}


@functools.cache
def device() -> Any:
    import wgpu

    tools.select_driver()
    adapter = wgpu.gpu.request_adapter_sync()
    # SwiftShader lacks these, so they run here. A module must enable them by itself.
    features = {"shader-f16", "dual-source-blending"} & adapter.features
    return adapter.request_device_sync(required_features=features, required_limits=LIMITS)


def objection(module: Path, is_kernel: bool) -> str:
    """Why wgpu rejects the module, or a kernel's pipeline; empty if it does not."""
    import wgpu

    try:
        shader = device().create_shader_module(code=module.read_bytes())
        if is_kernel:
            stage = {"module": shader, "entry_point": "main"}
            device().create_compute_pipeline(layout="auto", compute=stage)
    except wgpu.GPUError as error:
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        return "wgpu: " + re.sub(r"\[\d+\]", "[N]", " ".join(lines[-2:]))
    return ""


#: A module and its reflection.
Stage = tuple[Path, Any]

_FORMATS = {
    ("uint32", 4): "rgba32uint",
    ("uint8", 4): "rgba8unorm",
    ("float32", 4): "rgba32float",
    ("float32", 1): "r32float",
}

#: WebGPU cannot copy into a depth texture, so a pass writes it.
_FILL_DEPTH = """
@group(0) @binding(0) var depths: texture_2d<f32>;
@vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
  return vec4f(f32(i & 1) * 4 - 1, f32(i >> 1) * 4 - 1, 0, 1);
}
@fragment fn fill(@builtin(position) at: vec4f) -> @builtin(frag_depth) f32 {
  return textureLoad(depths, vec2u(at.xy), 0).x;
}
"""


def _texture(levels: Sequence[Array], is_layered: bool) -> Any:
    levels = [each if is_layered else each[None] for each in levels]
    levels = [each if each.ndim == 4 else each[..., None] for each in levels]
    texture = device().create_texture(
        size=levels[0].shape[2::-1],
        format=_FORMATS[levels[0].dtype.name, levels[0].shape[3]],
        mip_level_count=len(levels),
        usage="TEXTURE_BINDING|STORAGE_BINDING|COPY_DST|COPY_SRC|RENDER_ATTACHMENT",
    )
    for level, array in enumerate(levels):
        layout = {"bytes_per_row": array[0, 0].nbytes, "rows_per_image": array.shape[1]}
        place = {"texture": texture, "mip_level": level}
        device().queue.write_texture(place, array.tobytes(), layout, array.shape[2::-1])
    return texture


def _depth_texture(values: Any) -> Any:
    usage = "TEXTURE_BINDING|RENDER_ATTACHMENT"
    texture = device().create_texture(size=values.size, format="depth32float", usage=usage)
    shader = device().create_shader_module(code=_FILL_DEPTH)
    pipeline = device().create_render_pipeline(
        layout="auto",
        vertex={"module": shader},
        fragment={"module": shader, "targets": []},
        depth_stencil={
            "format": "depth32float",
            "depth_write_enabled": True,
            "depth_compare": "always",
        },
    )
    entries = [{"binding": 0, "resource": values.create_view()}]
    group = device().create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    encoder = device().create_command_encoder()
    target = {"view": texture.create_view(), "depth_load_op": "load", "depth_store_op": "store"}
    drawing = encoder.begin_render_pass(color_attachments=[], depth_stencil_attachment=target)
    drawing.set_pipeline(pipeline)
    drawing.set_bind_group(0, group)
    drawing.draw(3)
    drawing.end()
    device().queue.submit([encoder.finish()])
    return texture


def _read(texture: Any, like: Array) -> Array:
    height = texture.size[1]
    layout = {"bytes_per_row": like.nbytes // texture.size[2] // height, "rows_per_image": height}
    data = device().queue.read_texture({"texture": texture}, layout, texture.size)
    return np.frombuffer(data, like.dtype).reshape(like.shape)


@dataclass
class Job:
    """Binds by reflection alone. Keys and values are air-run's, for the original bindings."""

    buffers: Mapping[str, Array] = field(default_factory=dict)
    textures: Mapping[str, Any] = field(default_factory=dict)
    samplers: Mapping[str, str] = field(default_factory=dict)
    constants: dict[str, int] = field(default_factory=dict)
    _objects: dict[str, Any] = field(default_factory=dict)

    def _bind_buffer(self, key: str, binding: Any) -> tuple[Any, Any]:
        usage = "STORAGE|UNIFORM|COPY_SRC"
        self._objects[key] = device().create_buffer_with_data(
            data=self.buffers[key].tobytes(), usage=usage
        )
        kind = "read-only-storage" if binding["access"] == "read" else "storage"
        layout = {"type": "uniform" if binding["descriptor"] == "uniform_buffer" else kind}
        return {"buffer": layout}, {"buffer": self._objects[key]}

    def _bind_sampler(self, key: str, binding: Any) -> tuple[Any, Any]:
        state = dict(each.split("=") for each in self.samplers[key].split(","))
        address = state.get("address", "clamp_to_edge").replace("_", "-")
        sampler = device().create_sampler(
            address_mode_u=address,
            address_mode_v=address,
            lod_max_clamp=32 if state.get("mip") == "nearest" else 0,
            compare=state["compare"] if binding.get("comparison") else None,
        )
        kind = "comparison" if binding.get("comparison") else "non-filtering"
        return {"sampler": {"type": kind}}, sampler

    def _bind_texture(self, key: str, binding: Any) -> tuple[Any, Any]:
        given = self.textures[key]
        properties, *levels = given if isinstance(given, tuple) else ("", given)
        texture = _texture(levels, "cube" in properties or "array" in properties)
        self._objects[key] = _depth_texture(texture) if "depth" in properties else texture
        if "layers_spec_id" in binding:
            self.constants[str(binding["layers_spec_id"])] = texture.size[2]
        layout = {"view_dimension": binding["shape"].replace("_", "-")}
        view = self._objects[key].create_view(dimension=layout["view_dimension"])
        if binding["descriptor"] == "storage_image":
            layout |= {"format": texture.format, "access": f"{binding['access']}-only"}
            return {"storage_texture": layout}, view
        texel = binding["texel"].replace("float", "unfilterable-float")
        layout["sample_type"] = "depth" if binding["depth"] else texel
        return {"texture": layout}, view

    def _bind(self, reflection: Any, stage: str) -> tuple[Any, list[Any]]:
        """The pipeline's layout, and its groups."""
        layouts: list[list[Any]] = [[] for _ in range(4)]
        entries: list[list[Any]] = [[] for _ in range(4)]
        for resource in reflection["resources"]:
            for binding in resource["bindings"]:
                place = (resource["set"], resource["binding"], binding.get("element"))
                key = ".".join(str(part) for part in place if part is not None)
                layout, value = getattr(self, f"_bind_{binding['kind']}")(key, binding)
                number = {"binding": binding["binding"]}
                layouts[binding["set"]].append({**number, "visibility": stage, **layout})
                entries[binding["set"]].append({**number, "resource": value})
        sets = [device().create_bind_group_layout(entries=each) for each in layouts]
        groups = [
            device().create_bind_group(layout=layout, entries=each)
            for layout, each in zip(sets, entries, strict=True)
        ]
        return device().create_pipeline_layout(bind_group_layouts=sets), groups

    def _program(self, stage: Stage) -> dict[str, Any]:
        code = stage[0].read_text() if stage[0].suffix == ".wgsl" else stage[0].read_bytes()
        module = device().create_shader_module(code=code)
        return {
            "module": module,
            "entry_point": stage[1]["entry_point"],
            "constants": self.constants,
        }

    def dispatch(self, kernel: Stage, counts: Sequence[int]) -> None:
        layout, groups = self._bind(kernel[1], "COMPUTE")
        encoder = device().create_command_encoder()
        computing = encoder.begin_compute_pass()
        computing.set_pipeline(
            device().create_compute_pipeline(layout=layout, compute=self._program(kernel))
        )
        for number, group in enumerate(groups):
            computing.set_bind_group(number, group)
        computing.dispatch_workgroups(*counts)
        computing.end()
        device().queue.submit([encoder.finish()])

    def draw(self, vertex: Stage, fragment: Stage, size: int, blend: Any = None) -> Array:
        """The picture of a strip of four vertices; only the fragment stage has resources."""
        layout, groups = self._bind(fragment[1], "FRAGMENT")
        blank = np.zeros((size, size, 4), np.uint8 if blend else np.float32)
        target = _texture([blank], False)
        pipeline = device().create_render_pipeline(
            layout=layout,
            vertex=self._program(vertex),
            primitive={"topology": "triangle-strip"},
            fragment={
                **self._program(fragment),
                "targets": [{"format": target.format, "blend": blend}],
            },
        )
        encoder = device().create_command_encoder()
        attachment = {"view": target.create_view(), "load_op": "load", "store_op": "store"}
        drawing = encoder.begin_render_pass(color_attachments=[attachment])
        drawing.set_pipeline(pipeline)
        for number, group in enumerate(groups):
            drawing.set_bind_group(number, group)
        drawing.draw(4)
        drawing.end()
        device().queue.submit([encoder.finish()])
        return _read(target, blank)

    def read_buffer(self, key: str) -> Array:
        data = device().queue.read_buffer(self._objects[key])
        return np.frombuffer(data, self.buffers[key].dtype)

    def read_texture(self, key: str) -> Array:
        return _read(self._objects[key], self.textures[key][1])
