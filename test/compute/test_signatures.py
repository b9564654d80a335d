"""Each intrinsic signature seen in real libraries agrees with the reference, or is refused by name.

signatures.tsv has each one's name, result and operands.
"""

import re
from pathlib import Path

import numpy as np
import pytest

from harness import air, drawing, tools
from harness.air import buffer
from harness.arrays import bfloat16, random
from harness.generated_docs import REFUSED_INTRINSICS

ROWS = [
    line.split("\t")
    for line in Path(__file__).with_name("signatures.tsv").read_text().splitlines()[1:]
    # These need a stage or a scene of their own: see test/stages.
    if not re.search(r"_mesh|\.p6\.|intersect|imageblock", line)
]

#: The last operands, where random data will not do; `_` keeps the data.
FIXED = {
    r"cmpxchg": "0; 0; 2; true",
    r"atomic": "0; 2; true",
    r"barrier": "2; 1",
    r"clz|ctz|llvm\.abs": "false",
    r"clamp\.s": "-9999; 99999999",
    r"clamp\.v": "splat (ELEMENT 0.25); splat (ELEMENT 0.5)",
    r"clamp": "0.25; 0.5",
    r"ldexp": "-3",
    r"and_fill": "3; 8",
    r"shuffle": "3",
    r"assume": "true",
    r"mem(cpy|set)": "13; false",
    r"8x8_(load|store)": "8; zeroinitializer; false",
    r"8x8_init": "1.5",
    r"copy_1d": "4; 4; @shared; %cells; 40",
    r"copy_2d.p3": "4; 4; @shared; 8; 1; splat (i64 8); %cells; 9; 1; splat (i64 6); zeroinitializer; 0",
    r"copy_2d.p1": "4; 4; %cells; 8; 1; splat (i64 6); @shared; 9; 1; splat (i64 6); zeroinitializer; 0",
    r"wait_simdgroup": "0; _",
    r"is_function_constant": "@_Z4flag.MTL_FC_INIT_0_b",
}
ELEMENTS = {"float": np.float32, "half": np.float16, "bfloat": bfloat16, "i1": np.uint8}
TEXTURE = re.compile(r"air\.([a-z_]+?)_(texture|depth)_(\dd(?:_array)?|cube(?:_array)?)")


def lookup(table, name):
    return next((row for pattern, row in table.items() if re.search(pattern, name)), None)


def element(type):
    return re.search(r"half|b?float|i\d+|p\d|void", type)[0]


def dtype(type):
    return ELEMENTS.get(element(type)) or np.dtype(f"uint{element(type)[1:]}")


class Case:
    """64 threads that each call the intrinsic on data of their own, and store its result."""

    def __init__(self, name, result, operands, rng):
        self.name, self.rng, self.types = name, rng, air.operand_types(operands)
        self.inputs, self.buffers, self.textures = [buffer("out", 0), buffer("cells", 1)], {}, {}
        self.buffers[1] = random(rng, np.float16 if "p1f16" in name else np.float32, 1024)
        self.own = "0" if "simdgroup_" in name else "$(mul i32 %id, 4)"
        if match := TEXTURE.match(name):
            values = self.texture_operands(*match.groups())
        else:
            fixed = (lookup(FIXED, name) or "").replace("ELEMENT", element(result)).split("; ")
            fixed = (["_"] * len(self.types) + list(filter(None, fixed)))[-len(self.types) :]
            values = [
                self.data(type) if given == "_" else given
                for type, given in zip(self.types, fixed, strict=False)
            ]
        if name.startswith("llvm.memcpy.p1.p1"):
            values[1] = self.source(1)
        arguments = ", ".join(
            f"{type} {value}" for type, value in zip(self.types, values, strict=True)
        )
        self.body = f"""
            %local = alloca <4 x i32>
            store <4 x i32> $(load <4 x i32>, p1 %cells[<4 x i32>, 100]), p0 %local
            {self.keep(result, f"call {result} @{name}({arguments})")}"""

    def source(self, space, array=None):
        slot = len(self.inputs)
        self.inputs.append(buffer(f"in{slot}", slot, space=space, access="read"))
        self.buffers[slot] = random(self.rng, np.float32, 256) if array is None else array
        return f"%in{slot}"

    def data(self, type):
        if re.fullmatch(r"p\d", type):
            shared = {"p1": "%cells", "p3": "@shared"}
            if type in shared:
                return f"$(getelementptr i32, {type} {shared[type]}, i32 {self.own})"
            return {"p0": "%local"}.get(type) or (self.source(2) if type == "p2" else "null")
        array = random(self.rng, dtype(type), 256, 0.1, 90 if "convert" in self.name else 0.9)
        stored = re.sub(r"i1\b", "i8", type.replace("<64", "<2"))
        value = f"$(load {stored}, p1 {self.source(1, array)}[{stored}, %id])"
        if "<64" in type:
            mask = ", ".join(["i32 0", "i32 1", *["i32 poison"] * 62])
            return f"$(shufflevector {stored} {value}, {stored} poison, <64 x i32> <{mask}>)"
        return value if stored == type else f"$(trunc {stored} {value} to {type})"

    def texture_operands(self, operation, family, shape):
        token = re.search(r"(\.[su])?\.v4(\w+)$", self.name)
        texel = {".u": "uint", ".s": "int"}.get(token and token[1], "float")
        declared = {"f16": "half", "i16": "ushort"}.get(token and token[2], texel)
        access = operation if operation in ("read", "write") else "sample"
        self.inputs += [
            air.texture("image", 0, f"{family}{shape}", declared, access),
            air.sampler("sampler", 0),
        ]
        extent = [6] * (shape not in ("1d", "2d")) + [8] * (1 if "1d" in shape else 2)
        texels = self.rng.integers(0, 200, (*extent, 4)) / (200 if texel == "float" else 1)
        texels = texels.astype(f"{texel}32")
        self.textures[0] = (
            ("format=depth32f", texels[..., 0]) if family == "depth" else (f"shape={shape}", texels)
        )

        place = drawing.vector("i32", "$(and i32 %id, 7)", "$(lshr i32 %id, 3)")
        handles = {
            "p1": "%image",
            "p2": "$(call p2 @air.get_read_sampler())" if access == "read" else "%sampler",
        }
        values, placed = [], False
        for type in self.types:
            if type in handles or type == "i1":
                values.append(handles.get(type, "false" if "1d" in shape else "true"))
            elif type == "i32":
                values.append(
                    "1" if family == "depth" and operation == "sample" and not placed else "0"
                )
            elif not placed or type.startswith("<4"):
                values.append(place if type == "<2 x i32>" else self.data(type))
                placed = True
            else:
                values.append("zeroinitializer")
        if access != "sample":
            values[-1] = "1" if access == "read" else "2"
        return values

    def keep(self, type, call):
        self.buffers[0] = np.zeros(512, np.uint32 if element(type)[0] in "pv" else dtype(type))
        if element(type)[0] in "pv":
            return f"{call}\n store i32 1, p1 %out[i32, %id]"
        value = f"$({call})"
        if type.startswith("{"):
            value, type = f"$(extractvalue {type} {value}, 0)", air.operand_types(type[1:])[0]
        if "<64" in type:
            value = f"$(shufflevector {type} {value}, {type} poison, <2 x i32> <i32 0, i32 1>)"
        stored = re.sub(r"i1\b", "i8", type.replace("<64", "<2"))
        if element(type) == "i1":
            value = f"$(zext {type} {value} to {stored})"
        return f"store {stored} {value}, p1 %out[{stored}, %id]"

    def kernel(self):
        """Also shows what the call left in thread and threadgroup memory."""
        exchange = "call void @air.wg.barrier(i32 3, i32 1)"
        shared = "p3 @shared[<4 x i32>, %id]"
        body = f"""
            store <4 x i32> $(load <4 x i32>, p1 %cells[<4 x i32>, $(and i32 %id, 31)]), {shared}
            {exchange}
            {self.body}
            {exchange}
            store <4 x i32> $(load <4 x i32>, {shared}), p1 %left[<4 x i32>, %id]
            store <4 x i32> $(load <4 x i32>, p0 %local), p1 %left[<4 x i32>, $(add i32 %id, 64)]"""
        self.buffers[30] = np.zeros(512, np.float32)
        prelude = "@shared = internal addrspace(3) global [64 x <4 x i32>] undef"
        inputs = *self.inputs, buffer("left", 30), air.THREAD
        return air.kernel(body, *inputs, prelude=prelude, constants=[("flag", "bool")])

    def fragment(self):
        pixel = "$(call <4 x i32> @air.convert.u.v4i32.f.v4f32(<4 x float> %position))"
        x, y = (f"$(extractelement <4 x i32> {pixel}, i32 {lane})" for lane in (0, 1))
        body = (
            f"%id = add i32 {x}, $(shl i32 {y}, 3)\n store i32 2, p1 %cells[i32, %id]\n{self.body}"
        )
        return drawing.full_screen(f"{body}\n{drawing.output('%position')}", *self.inputs)


@pytest.mark.usefixtures("recent_driver")
@pytest.mark.parametrize(("name", "result", "operands"), ROWS, ids=[row[0] for row in ROWS])
def test_signature(name, result, operands, vulkan, rng, tmp_path):
    if re.fullmatch(r"llvm\.lifetime.*i64", name):
        # LLVM leaves these declarations behind when it upgrades old bitcode; nothing calls them.
        source = air.kernel("", prelude=f"declare void @{name}(i64)")
        tools.air_opt("-o", tmp_path / "out.spv", stdin=source)
        return
    case = Case(name, result, operands, rng)
    if feature := lookup(REFUSED_INTRINSICS, name):
        assert re.search(feature, tools.refusal("-o", tmp_path / "out.spv", stdin=case.kernel()))
    elif re.search("dfd|fwidth|discard", name):
        drawing.draw(vulkan, case.fragment(), "--check", buffers=case.buffers)
    else:
        threads = 32 if "simdgroup_" in name else 64
        source, flags = case.kernel(), ["--check", "--sampler=0", "--constant=flag=1"]
        vulkan.run(
            source, *flags, groups=1, group=threads, buffers=case.buffers, textures=case.textures
        )
