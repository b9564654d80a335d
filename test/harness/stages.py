"""Post-tessellation, object and mesh functions as LLVM text."""

from harness import air
from harness.drawing import output, vector

TINT = air.varying("tint", "float4", "center", "perspective")
SHADE = air.entry("fragment", "shade", output("%tint"), [TINT], [air.color()])


def patch_function(domain: str) -> str:
    """`surface` blends attribute 0, and has (u, v, attribute 1, patch + 8 instance)."""
    is_quad = domain == "quad"
    place = air.builtin("place", "position_in_patch", "float2" if is_quad else "float3")
    weights = ["%u", "%v", f"$(extractelement {place.type} %place, i32 2)"]
    if is_quad:
        pairs = ("%s", "%t"), ("%u", "%t"), ("%u", "%v"), ("%s", "%v")
        weights = [f"$(fmul float {a}, {b})" for a, b in pairs]
    getter, point = "_Z5Point.MTL_CONTROL_POINT_FN", "{ <2 x float>, float }"
    total = "zeroinitializer"
    for index, weight in enumerate(weights):
        corner = f"$(extractvalue {point} $(call {point} @{getter}(i32 {index}, p0 %points)), 0)"
        part = f"$(fmul <2 x float> {corner}, {vector('float', weight, weight)})"
        total = f"$(fadd <2 x float> {total}, {part})"
    body = f"""
      %u = extractelement {place.type} %place, i32 0
      %v = extractelement {place.type} %place, i32 1
      %s = fsub float 1.0, %u
      %t = fsub float 1.0, %v
      %position = shufflevector <2 x float> {total}, <2 x float> <float 0.5, float 1.0>, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
      %number = uitofp i32 $(add i32 %patch, $(mul i32 %instance, 8)) to float
      {output(vector("float", "$(fmul float %u, %u)", "%v", "%mark", "%number"), "tint")}"""  # noqa: E501
    fields = [
        air.value("corner", "float2", "air.location_index", 0, 1).fields(),
        air.value("unread", "float", "air.location_index", 2, 1).fields(),
    ]
    role = ["air.patch_control_point_function", air.Raw(f"ptr @{getter}")]
    inputs = [
        air.Argument("points", "p0", "points", ("air.patch_control_point_input", role, *fields)),
        air.value("mark", "float", "air.patch_input", "air.location_index", 1, 1),
        place,
        air.builtin("patch", "patch_id"),
        air.builtin("instance", "instance_id"),
    ]
    patch: air.Field = ["air.patch", domain, "air.patch_control_point", len(weights)]
    outputs = air.POSITION, air.varying("tint", "float4")
    declared = f'declare {point} @{getter}(i32, p0) section "air.externally_defined"\n'
    return declared + air.entry("vertex", "surface", body, inputs, outputs, [patch])


PAYLOAD = air.Argument("payload", "p6", "Payload", ("air.payload", "air.arg_type_size", 32))
_GROUP = air.builtin("group", "threadgroup_position_in_grid")
_THREAD = air.builtin("thread", "thread_index_in_threadgroup")

#: Group g launches `counts[g]` meshes. Each of its 8 threads t puts 100 g + t in the payload.
OBJECT = air.entry(
    "object",
    "launch",
    f"""
      store i32 $(add i32 $(mul i32 %group, 100), %thread), p6 %payload[i32, %thread]
      br i1 $(icmp eq i32 %thread, 3), label %set, label %done
    set:
      %grid = freeze <3 x i32> {vector("i32", "$(load i32, p1 %counts[i32, %group])", 1, 1)}
      call void @air.set_threadgroups_per_grid_mesh_properties(p3 %properties, <3 x i32> %grid)
      ret void
    done:
      ret void""",
    [
        PAYLOAD,
        air.Argument("properties", "p3", "mesh_grid_properties", ("air.mesh_grid_properties",)),
        air.buffer("counts", 0),
        _GROUP,
        _THREAD,
    ],
)


def _field(role: str, number: int, name: str, metal_type: str) -> list[air.Field]:
    key = air.varying(name, metal_type).role[1]
    return air.value(name, metal_type, f"air.mesh_{role}_data", number, key).fields()


_MESH: air.Field = [
    "air.mesh_type_info",
    [air.POSITION.fields(), _field("vertex", 0, "across", "float")],
    [
        _field("primitive", 0, "mark", "uint"),
        air.builtin("culled", "primitive_culled", "bool").fields(),
    ],
    6,
    4,
    "air.triangle",
]

#: Mesh m of object g is cell (m, g) of a grid of 4 by 4, in two triangles with the mark
#: `payload[m] + 10 triangle`. Buffer 0 has a mark that is culled. Its 4 threads end one by one.
MESH = air.entry(
    "mesh",
    "cells",
    f"""
      %word = load i32, p6 %payload[i32, %group]
      %right = and i32 %thread, 1
      %column = uitofp i32 $(add i32 %group, %right) to float
      %row = uitofp i32 $(add i32 $(udiv i32 %word, 100), $(lshr i32 %thread, 1)) to float
      %x = fsub float $(fmul float %column, 0.5), 1.0
      %y = fsub float 1.0, $(fmul float %row, 0.5)
      call void @air.set_position_mesh(p7 %mesh, i32 %thread, <4 x float> {vector("float", "%x", "%y", 0.5, 1.0)})
      call void @air.set_vertex_data_mesh.f32(p7 %mesh, i32 0, i32 %thread, float $(uitofp i32 %right to float))
      br i1 $(icmp ult i32 %thread, 2), label %primitive, label %done
    primitive:
      %mark = add i32 %word, $(mul i32 %thread, 10)
      call void @air.set_primitive_data_mesh.i32(p7 %mesh, i32 0, i32 %thread, i32 %mark)
      call void @air.set_primitive_culled_mesh(p7 %mesh, i32 %thread, i1 $(icmp eq i32 %mark, $(load i32, p1 %culled)))
      br i1 $(icmp eq i32 %thread, 1), label %last, label %done
    last:
      call void @air.set_indices_mesh.v4i8(p7 %mesh, i32 0, <4 x i8> <i8 0, i8 1, i8 2, i8 2>)
      call void @air.set_index_mesh(p7 %mesh, i32 4, i8 1)
      call void @air.set_index_mesh(p7 %mesh, i32 5, i8 3)
      call void @air.set_primitive_count_mesh(p7 %mesh, i32 2)
      ret void
    done:
      ret void""",  # noqa: E501
    [
        air.Argument("mesh", "p7", "mesh", ("air.mesh", _MESH)),
        PAYLOAD,
        air.buffer("culled", 0),
        _GROUP,
        _THREAD,
    ],
)

MARKS = air.entry(
    "fragment",
    "marks",
    output(vector("float", "$(uitofp i32 %mark to float)", "%across", 0.0, 1.0)),
    [air.varying("across", "float", "center", "perspective"), air.varying("mark", "uint", "flat")],
    [air.color()],
)
