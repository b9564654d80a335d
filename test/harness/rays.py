"""Kernels that trace rays, scenes for them, and a brute-force tracer in NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from harness import air
from harness.runner import Array, Data, Key

TAGS = "instancing.triangle_data"
HIT = "{ i32, float, i32, i32, p1, i32, i32, <2 x float>, i1 }"
STRUCTURE = air.Argument(
    "scene",
    "p1",
    "acceleration_structure<instancing>",
    ("air.instance_acceleration_structure", "air.location_index", 2, 1, "air.read"),
)
TABLE = air.Argument(
    "table",
    "p1",
    "intersection_function_table<instancing, triangle_data>",
    ("air.intersection_function_table", "air.location_index", 3, 1, "air.read_write"),
)
#: Of a ray in buffer 0, which has its origin, least distance, direction and greatest distance.
LOAD_RAY = """
    %first = load <4 x float>, p1 %rays[<4 x float>, $(mul i32 %id, 2)]
    %second = load <4 x float>, p1 %rays[<4 x float>, $(add i32 $(mul i32 %id, 2), 1)]
    %origin = shufflevector <4 x float> %first, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
    %way = shufflevector <4 x float> %second, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
    %least = extractelement <4 x float> %first, i32 3
    %most = extractelement <4 x float> %second, i32 3"""
RAY = "<3 x float> %origin, <3 x float> %way, float %least, float %most"
#: What `intersector` writes to buffer 1.
RECORD = np.dtype(
    [
        *[(name, "u4") for name in ("kind", "primitive", "geometry", "instance", "user", "front")],
        ("distance", "f4"),
        ("payload", "u4"),
        ("uv", "f4", 2),
        ("data", "u4"),
        ("unused", "u4"),
    ]
)


def settings(
    winding: int = 0, cull: int = 0, skip: int = 0, opacity_cull: int = 0, opacity: int = 0
) -> str:
    """The operands from the winding up to, but without, "accept any hit"."""
    numbers = winding, cull, skip, opacity_cull, opacity, 3, -1, -1, 0
    return ", ".join(f"i32 {number}" for number in numbers) + ", i1 false"


def store(name: str, type: str, value: str) -> str:
    """Into the thread's `RECORD`."""
    assert RECORD.fields
    offset = f"$(add i32 $(mul i32 %id, {RECORD.itemsize}), {RECORD.fields[name][1]})"
    return f"store {type} {value}, p1 %hits[i8, {offset}], align 4"


def kernel(body: str, *arguments: air.Argument) -> str:
    buffers = air.buffer("rays", 0, "float4"), air.buffer("hits", 1)
    return air.entry("kernel", "trace", LOAD_RAY + body, [*buffers, *arguments, air.THREAD])


def intersector(
    mask: int = -1, table: bool = False, data: bool = False, any_hit: bool = False, **set: int
) -> str:
    """The entry `trace`. Its payload is one word, which starts at 0."""

    def part(index: int) -> str:
        return f"$(extractvalue {HIT} %hit, {index})"

    handle = "%table" if table else "$(call p1 @air.get_null_intersection_function_table())"
    words = {"kind": 0, "primitive": 2, "geometry": 3, "instance": 5, "user": 6}
    lines = [
        "\n%payload = alloca i32\nstore i32 0, p0 %payload",
        f"%hit = call {HIT} @air.intersect.{TAGS}({RAY}, p1 %scene, i32 {mask}, p1 {handle}, "
        f"p0 %payload, i64 4, {settings(**set)}, i1 {str(any_hit).lower()})",
        *(store(name, "i32", part(index)) for name, index in words.items()),
        store("distance", "float", part(1)),
        store("uv", "<2 x float>", part(7)),
        store("front", "i32", f"$(zext i1 {part(8)} to i32)"),
        store("payload", "i32", "$(load i32, p0 %payload)"),
    ]
    if data:
        lines += [
            f"br i1 $(icmp eq i32 {part(0)}, 0), label %done, label %read\nread:",
            store("data", "i32", f"$(load i32, p1 {part(4)})"),
            "br label %done\ndone:\nret void",
        ]
    return kernel("\n".join(lines), STRUCTURE, *[TABLE] * table)


def function(name: str, kind: str, body: str, *inputs: air.Argument) -> str:
    """An intersection function, whose body defines `%accept`, and for a box `%distance`."""
    outputs = [air.builtin("accept", "accept_intersection", "bool")]
    outputs += [air.builtin("distance", "distance", "float")] * (kind == "bounding_box")
    tags = [f"air.{tag}" for tag in (kind, *TAGS.split("."))]
    return air.entry("intersection", name, body, inputs, outputs, tags)


def _dot(first: str, second: str) -> str:
    return f"$(call float @air.dot.v3f32(<3 x float> {first}, <3 x float> {second}))"


#: Each box holds a sphere: its centre and its radius, in the table's buffer 7.
SPHERE = function(
    "sphere",
    "bounding_box",
    f"""
    %ball = load <4 x float>, p1 %balls[<4 x float>, %primitive]
    %centre = shufflevector <4 x float> %ball, <4 x float> poison, <3 x i32> <i32 0, i32 1, i32 2>
    %radius = extractelement <4 x float> %ball, i32 3
    %from = fsub <3 x float> %origin, %centre
    %a = fadd float 0.0, {_dot("%way", "%way")}
    %b = fadd float 0.0, {_dot("%from", "%way")}
    %c = fsub float {_dot("%from", "%from")}, $(fmul float %radius, %radius)
    %square = fsub float $(fmul float %b, %b), $(fmul float %a, %c)
    %root = call float @air.sqrt.f32(float %square)
    %distance = fdiv float $(fsub float $(fneg float %b), %root), %a
    %accept = fcmp ogt float %square, 0.0""",
    air.builtin("origin", "origin", "float3"),
    air.builtin("way", "direction", "float3"),
    air.builtin("primitive", "primitive_id"),
    air.buffer("balls", 7, "float4", access="read"),
)
#: Takes the half of a triangle where u > v, and sets the primitive's bit of the payload.
CUTOUT = function(
    "cutout",
    "triangle",
    """
    store i32 $(or i32 $(load i32, p5 %payload), $(shl i32 1, %primitive)), p5 %payload
    %u = extractelement <2 x float> %uv, i32 0
    %accept = fcmp ogt float %u, $(extractelement <2 x float> %uv, i32 1)""",
    air.builtin("uv", "barycentric_coord", "float2"),
    air.builtin("primitive", "primitive_id"),
    air.Argument("payload", "p5", "uint", ("air.payload", "air.arg_type_size", 4)),
)

#: MTLAccelerationStructureInstanceDescriptor.
DESCRIPTOR = np.dtype(
    [("columns", "f4", (4, 3)), *[(name, "u4") for name in ("options", "mask", "offset", "index")]]
)


def instance(index: int, columns: Array | None = None, mask: int = 0xFF, **rest: int) -> Array:
    made = np.zeros(1, DESCRIPTOR)
    made["columns"] = np.eye(4, 3) if columns is None else columns
    for name, number in {"index": index, "mask": mask, **rest}.items():
        made[name] = number
    return made


def boxes_around(spheres: Array) -> Array:
    return np.hstack([spheres[:, :3] - spheres[:, 3:], spheres[:, :3] + spheres[:, 3:]])


def random_rays(rng: np.random.Generator, count: int = 512) -> Array:
    """From all around, toward the unit cube."""
    origins = rng.normal(size=(count, 3))
    origins *= 4 / np.linalg.norm(origins, axis=1, keepdims=True)
    ways = rng.uniform(-1, 1, (count, 3)) - origins
    return np.column_stack([origins, np.zeros(count), ways, np.full(count, np.inf)]).astype("f4")


def meet_triangle(corners: Array, origins: Array, ways: Array) -> tuple[Array, Array, Array]:
    """The distance (infinite for a miss), the barycentrics, and whether the front is met."""
    edges = corners[1:].astype(float) - corners[0]
    systems = np.stack([-ways, *np.broadcast_to(edges[:, None], (2, *ways.shape))], axis=-1)
    solved = np.linalg.solve(systems, (origins - corners[0])[..., None])[..., 0]
    uv = solved[:, 1:]
    is_inside = (uv >= 0).all(1) & (uv.sum(1) <= 1)
    return np.where(is_inside, solved[:, 0], np.inf), uv, ways @ np.cross(*edges) < 0


def meet_sphere(sphere: Array, origins: Array, ways: Array) -> Array:
    offsets = origins - sphere[:3]
    a, b = (ways**2).sum(1), (offsets * ways).sum(1)
    square = b**2 - a * ((offsets**2).sum(1) - float(sphere[3]) ** 2)
    distances: Array = np.where(square > 0, (-b - np.sqrt(np.abs(square))) / a, np.inf)
    return distances


@dataclass
class Scene:
    """Each structure is a list of geometries: triangles (n, 3, 3) or spheres (n, 4)."""

    structures: Sequence[Sequence[Array]]
    instances: Array
    #: More properties of a geometry, by structure and geometry.
    properties: dict[tuple[int, int], str] = field(default_factory=dict)

    def flags(self, key: Key = 2) -> list[str]:
        names = ":".join(f"s{index}" for index in range(len(self.structures)))
        flags = [f"--instance-structure={key}=descriptors=instances,structures={names}"]
        for index, geometries in enumerate(self.structures):
            for number, shapes in enumerate(geometries):
                words = [f"{'boxes' if shapes.ndim == 2 else 'triangles'}=g{index}-{number}"]
                words += filter(None, [self.properties.get((index, number))])
                flags.append(f"--geometry=s{index}={','.join(words)}")
        return flags

    def buffers(self) -> dict[Key, Data]:
        buffers: dict[Key, Data] = {"instances": self.instances}
        for index, geometries in enumerate(self.structures):
            for number, shapes in enumerate(geometries):
                buffers[f"g{index}-{number}"] = boxes_around(shapes) if shapes.ndim == 2 else shapes
        return buffers

    def candidates(self, rays: Array) -> Array:
        """A row of `RECORD`s for each primitive of each instance, in which misses have kind 0."""
        rows = []
        for number, placed in enumerate(self.instances):
            inverse = np.linalg.inv(placed["columns"][:3].astype(float))
            origins, ways = (rays[:, :3] - placed["columns"][3]) @ inverse, rays[:, 4:7] @ inverse
            for geometry, shapes in enumerate(self.structures[placed["index"]]):
                for primitive, shape in enumerate(shapes):
                    row = np.zeros(len(rays), RECORD)
                    row[["primitive", "geometry"]] = primitive, geometry
                    row["instance"] = row["user"] = number
                    if shape.ndim == 1:
                        distance = meet_sphere(shape, origins, ways)
                    else:
                        distance, row["uv"], row["front"] = meet_triangle(shape, origins, ways)
                    row["distance"] = distance
                    is_met = (distance > rays[:, 3]) & (distance < rays[:, 7])
                    row["kind"] = is_met * (3 - shape.ndim)
                    rows.append(row)
        return np.array(rows)


def nearest(candidates: Array, rays: Array, allowed: Array | bool = True) -> Array:
    distances = np.where((candidates["kind"] > 0) & allowed, candidates["distance"], np.inf)
    hits: Array = candidates[distances.argmin(0), np.arange(len(rays))]
    misses = np.isinf(distances.min(0))
    hits[misses] = np.zeros((), RECORD)
    hits["distance"][misses] = rays[misses, 7]
    return hits


def assert_same(actual: Array, expected: Array) -> None:
    assert 0 < np.count_nonzero(expected["kind"]) < len(expected)
    for name in ("kind", "primitive", "geometry", "instance", "user", "front"):
        np.testing.assert_array_equal(actual[name], expected[name], name)
    for name in ("distance", "uv"):
        np.testing.assert_allclose(actual[name], expected[name], atol=5e-4, err_msg=name)
