"""Dispatches and draws WGSL in Chromium, and has Chromium and wgpu make its pipelines."""

import base64
import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from harness import glsl, webgpu
from harness.browser import Browser, RejectedError
from harness.runner import Array
from harness.webgpu import Stage

SCALARS = {"float": ("f32", "float"), "int": ("i32", "sint"), "uint": ("u32", "uint")}
_KINDS = {"uint8": "8unorm", "float16": "16float", "float32": "32float"}
_KINDS |= {"uint32": "32uint", "int32": "32sint"}
#: What the page makes by itself.
_UNGIVEN = ("buffer_table", "constant_data", "threadgroup_buffer")


def translate(source: Path, *flags: object, to: Path | None = None) -> Stage:
    output = to or source.with_name(source.name + ".wgsl")
    return output, glsl.translate(source, output, *flags)


def _shader(stage: Stage) -> dict[str, Any]:
    return {"code": stage[0].read_text(), "reflection": copy.deepcopy(stage[1])}


def _located(ports: Sequence[Any]) -> list[Any]:
    return [port for port in ports if "location" in port and port.get("used", True)]


def _feeder(fragment: Any) -> dict[str, Any]:
    """A vertex shader that writes what the fragment function's reflection says that it reads."""
    members = ["@builtin(position) position: vec4f"]
    for port in _located(fragment["inputs"]):
        scalar, how = SCALARS[port["component_type"]][0], port["interpolation"]
        if how != "flat":
            how = f"{'linear' if '_no_' in how else 'perspective'}, {how.split('_')[0]}"
        type = scalar if port["components"] == 1 else f"vec{port['components']}<{scalar}>"
        members.append(f"@location({port['location']}) @interpolate({how}) v{len(members)}: {type}")
    code = f"struct V {{ {', '.join(members)} }} @vertex fn main() -> V {{ return V(); }}"
    needs: Any = {"bindGroupLayouts": [], "requiredFeatures": [], "requiredLimits": {}}
    return {"code": code, "reflection": {"stage": "vertex", "entry_point": "main", "webgpu": needs}}


def _least_pipeline(stage: Stage) -> tuple[list[Any], dict[str, Any]]:
    """The shaders and the state of a pipeline around one stage."""
    reflection, shader = stage[1], _shader(stage)
    state: dict[str, Any] = {
        "depthStencil": {
            "format": "depth16unorm",
            "depthWriteEnabled": True,
            "depthCompare": "less",
        }
    }
    if reflection["stage"] == "kernel":
        return [shader], {}
    if reflection["stage"] == "vertex":
        attributes = [
            {
                "shaderLocation": port["location"],
                "offset": 0,
                "format": f"{SCALARS[port['component_type']][1]}32x4",
            }
            for port in _located(reflection["inputs"])
        ]
        state["vertex"] = {"buffers": [{"arrayStride": 16, "attributes": attributes}]}
        return [shader], state
    formats = {
        port["location"]: {"format": f"r16{SCALARS[port['component_type']][1]}"}
        for port in _located(reflection["outputs"])
    }
    state["fragment"] = {"targets": [formats.get(n) for n in range(max(formats, default=-1) + 1)]}
    return [_feeder(reflection), shader], state


def chromium_objection(browser: Browser, stage: Stage, needs_more: bool = False) -> str:
    """Why Chromium makes no pipeline of the stage, with the layout that reflection gives."""
    shaders, state = _least_pipeline(stage)
    job = {"shaders": shaders, "state": state, "needsMore": needs_more}
    try:
        try:
            browser.run(job)
        except TimeoutError:
            browser.run(job | {"onlyModules": True})
            return "slow: Chromium accepts the WGSL, and its device builds no pipeline in time"
    except (RejectedError, TimeoutError) as error:
        return f"Chromium: {' '.join(str(error).split())[:400]}"
    return ""


def _to_python(value: Any) -> Any:
    """WebGPU's dictionaries, with wgpu-py's keys."""
    if isinstance(value, dict):
        return {
            "".join(f"_{c.lower()}" if c.isupper() else c for c in key): _to_python(inner)
            for key, inner in value.items()
        }
    return [_to_python(inner) for inner in value] if isinstance(value, list) else value


def wgpu_objection(stage: Stage) -> str:
    """The same, of wgpu."""
    import wgpu

    shaders, state = _least_pipeline(stage)
    device, state = webgpu.device(), _to_python(state)
    try:
        for shader in shaders:
            name = shader["reflection"]["stage"].replace("kernel", "compute")
            state.setdefault(name, {})["module"] = device.create_shader_module(code=shader["code"])
        layouts = _to_python(stage[1]["webgpu"]["bindGroupLayouts"])
        groups = [device.create_bind_group_layout(**each) for each in layouts]
        layout = device.create_pipeline_layout(bind_group_layouts=groups)
        if "compute" in state:
            device.create_compute_pipeline(layout=layout, **state)
        else:
            # wgpu-py has no gaps among targets.
            for key in {"fragment"} & state.keys():
                gap = {"format": "r8unorm", "write_mask": 0}
                state[key]["targets"] = [each or gap for each in state[key]["targets"]]
            device.create_render_pipeline(layout=layout, **state)
    except wgpu.GPUError as error:
        return f"wgpu: {' '.join(str(error).split())[:400]}"
    return ""


def _encode(array: Array) -> str:
    return base64.b64encode(array.tobytes()).decode()


def _describe_texture(given: Any, shape: str, **uses: bool) -> dict[str, Any]:
    properties, *levels = given if isinstance(given, tuple) else ("", given)
    levels = [each[None] if shape == "2d" else each for each in levels]
    levels = [each if each.ndim == 4 else each[..., None] for each in levels]
    first = levels[0]
    return {
        "levels": [_encode(each) for each in levels],
        "size": first.shape[2::-1],
        "texelBytes": first[0, 0, 0].nbytes,
        "format": "rgba"[: first.shape[3]] + _KINDS[first.dtype.name],
        "dimension": "3d" if shape == "3d" else "2d",
        "isDepth": "depth" in properties,
        **uses,
    }


def _describe_sampler(properties: str, compares: bool) -> dict[str, Any]:
    state = dict(each.split("=") for each in properties.split(","))
    address = state.get("address", "clamp_to_edge").replace("_", "-")
    return {
        **{f"addressMode{axis}": address for axis in "UVW"},
        **dict.fromkeys(("magFilter", "minFilter"), state.get("filter", "nearest")),
        "lodMaxClamp": 32 if state.get("mip") == "nearest" else 0,
        **({"compare": state["compare"]} if compares else {}),
    }


def _forbid_filtering(layouts: Any) -> None:
    """What a host does that binds depths where the shader's type is a colour's."""
    for entry in (entry for layout in layouts for entry in layout["entries"]):
        if entry.get("texture", {}).get("sampleType") == "float":
            entry["texture"]["sampleType"] = "unfilterable-float"
        if entry.get("sampler") == {"type": "filtering"}:
            entry["sampler"]["type"] = "non-filtering"


@dataclass
class Job:
    """As `webgpu.Job`. A key is also a resource's name, or the slot of a buffer."""

    browser: Browser
    buffers: Mapping[Any, Array] = field(default_factory=dict)
    textures: Mapping[str, Any] = field(default_factory=dict)
    samplers: Mapping[str, str] = field(default_factory=dict)
    constants: Mapping[str, float] = field(default_factory=dict)
    #: Whether the device gets what reflection asks for, and not the defaults.
    needs_more: bool = False
    _objects: list[Any] = field(default_factory=list)
    _places: dict[Any, Any] = field(default_factory=dict)
    _results: dict[str, str] = field(default_factory=dict)

    def _add(self, object: dict[str, Any]) -> int:
        self._objects.append(object)
        return len(self._objects) - 1

    def _place(self, resource: Any, binding: Any, shared: dict[Any, int]) -> Any:
        given = {"buffer": self.buffers, "texture": self.textures}.get(
            binding["kind"], self.samplers
        )
        parts = (resource.get("set"), resource.get("binding"), binding.get("element"))
        keys = resource.get("name"), ".".join(str(part) for part in parts if part is not None)
        key = next((key for key in (*keys, resource.get("slot")) if key in given), keys[0])
        value: Any = given[key]
        if binding["kind"] == "sampler":
            return {
                "index": self._add({"sampler": _describe_sampler(value, "comparison" in binding)})
            }
        if binding["kind"] == "texture":
            is_storage = binding["descriptor"] == "storage_image"
            texture = _describe_texture(
                value, binding["shape"], isStorage=is_storage, isRead=is_storage
            )
            self._places["texture", key] = self._add(texture)
            return {"index": self._places["texture", key]}
        # Buffers on one binding lie one after the other.
        where = binding["set"], binding["binding"]
        if where not in shared:
            shared[where] = self._add({"bytes": b"", "isRead": False})
        buffer = self._objects[shared[where]]
        size = (
            -(-value.nbytes // 16) * 16
            if binding["descriptor"] == "uniform_buffer"
            else -(-value.nbytes // 4) * 4
        )
        place = {"index": shared[where], "offset": len(buffer["bytes"]), "size": size}
        buffer["bytes"] += value.tobytes() + bytes(-value.nbytes % 16)
        buffer["isRead"] |= resource["written"]
        self._places["buffer", key] = place
        return place

    def _run(self, stages: Sequence[Stage], state: dict[str, Any], **work: Any) -> None:
        shaders, shared = [_shader(stage) for stage in stages], dict[Any, int]()
        for shader in shaders:
            for resource in shader["reflection"]["resources"]:
                if "state" not in resource and resource["kind"] not in _UNGIVEN:
                    for binding in resource["bindings"]:
                        binding["given"] = self._place(resource, binding, shared)
            if any(each.get("isDepth") for each in self._objects):
                _forbid_filtering(shader["reflection"]["webgpu"]["bindGroupLayouts"])
            name = shader["reflection"]["stage"].replace("kernel", "compute")
            own = {
                id: value for id, value in self.constants.items() if f"@id({id})" in shader["code"]
            }
            state.setdefault(name, {})["constants"] = own
        for index in shared.values():
            self._objects[index]["bytes"] = base64.b64encode(self._objects[index]["bytes"]).decode()
        job = {"shaders": shaders, "state": state, "objects": self._objects, **work}
        self._results = self.browser.run(job | {"needsMore": self.needs_more})

    def dispatch(self, kernel: Stage, counts: Sequence[int]) -> None:
        self._run([kernel], {}, groups=list(counts))

    def draw(
        self,
        vertex: Stage,
        fragment: Stage,
        size: int | Array,
        vertices: int = 4,
        attributes: Mapping[int, Array] = {},
        location: int = 0,
    ) -> Array:
        """The picture of a strip, on a blank square of that size or on the array."""
        before = np.zeros((size, size, 4), np.float32) if isinstance(size, int) else size
        target = _describe_texture(before, "2d", isTarget=True, isRead=True)
        index = self._add(target)
        layouts = [
            {
                "arrayStride": rows[0].nbytes,
                "attributes": [
                    {"shaderLocation": number, "offset": 0, "format": f"float32x{rows.shape[1]}"}
                ],
            }
            for number, rows in attributes.items()
        ]
        color = {"format": target["format"]}
        state = {
            "primitive": {"topology": "triangle-strip"},
            "vertex": {"buffers": layouts},
            "fragment": {"targets": [*[None] * location, color]},
        }
        self._run(
            [vertex, fragment],
            state,
            vertices=vertices,
            targets=[*[None] * location, index],
            attributes=[self._add({"bytes": _encode(rows)}) for rows in attributes.values()],
        )
        return self._read_texels(index, before)

    def _read(self, index: int) -> Array:
        return np.frombuffer(base64.b64decode(self._results[str(index)]), np.uint8)

    def _read_texels(self, index: int, like: Array) -> Array:
        (width, height, layers), bytes = (self._objects[index][k] for k in ("size", "texelBytes"))
        rows = self._read(index).reshape(height * layers, -1)[:, : width * bytes]
        return np.ascontiguousarray(rows).view(like.dtype).reshape(like.shape)

    def read_buffer(self, key: Any) -> Array:
        before, place = self.buffers[key], self._places.get(("buffer", key))
        if not place or str(place["index"]) not in self._results:
            return before
        return self._read(place["index"])[place["offset"] :][: before.nbytes].view(before.dtype)

    def read_texture(self, key: str) -> Array:
        given = self.textures[key]
        return self._read_texels(
            self._places["texture", key], given[1] if isinstance(given, tuple) else given
        )
