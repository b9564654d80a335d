"""The reference and the compiler on ordinary optimized LLVM IR, against Python's own arithmetic."""

import functools
import random

import numpy as np
import pytest

from harness import tools
from harness.air import THREAD, buffer, builtin, kernel

OUT, IN = buffer("out", 0), buffer("in", 1)
WIDTHS = (7, 33, 64, 65, 96, 128)


def signed(value, width):
    return value - (value >> (width - 1) << width)


def to_cells(values):
    return np.frombuffer(b"".join(value.to_bytes(16, "little") for value in values), np.uint8)


def from_cells(array):
    return [int.from_bytes(cell.tobytes(), "little") for cell in array.reshape(-1, 16)]


def words(runner, body, count, given=(0,), *flags, threads=1, group=None, prelude=""):
    source = kernel(body, OUT, IN, THREAD, prelude=prelude)
    buffers = [np.zeros(count, np.uint32), np.uint32(given)]
    job = {"threads": threads, "group": group or threads, "buffers": buffers}
    return runner.run(source, *flags, **job)[0].tolist()


def integer_operations(w):
    """Expressions of %a, %b and the shift %s, each with its value."""
    t, s = f"i{w}", functools.partial(signed, width=w)

    def call(name, *operands, result=t):
        return f"call {result} @llvm.{name}({', '.join(f'{t} %{x}' for x in operands)})"

    def overflows(name):
        pair = f"{{{t}, i1}}"
        flag = f"extractvalue {pair} $({call(f'{name}.with.overflow', *'ab', result=pair)}), 1"
        return f"zext i1 $({flag}) to {t}"

    def saturate(x):
        return max(-(1 << w - 1), min(x, (1 << w - 1) - 1))

    def quotient(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else a

    return {
        f"mul {t} %a, %b": lambda a, b: a * b,
        f"sub {t} %a, %b": lambda a, b: a - b,
        f"udiv {t} %a, %b": quotient,
        f"sdiv {t} %a, %b": lambda a, b: quotient(s(a), s(b)),
        f"srem {t} %a, %b": lambda a, b: b and s(a) - s(b) * quotient(s(a), s(b)),
        f"shl {t} %a, %s": lambda a, b: a << b % w,
        f"ashr {t} %a, %s": lambda a, b: s(a) >> b % w,
        f"select i1 $(icmp slt {t} %a, %b), {t} %a, {t} %b": lambda a, b: min(s(a), s(b)),
        f"freeze {t} $(xor {t} %a, -2)": lambda a, b: a ^ -2,
        call("umax", *"ab"): max,
        call("scmp", *"ab"): lambda a, b: (s(a) > s(b)) - (s(a) < s(b)),
        call("ucmp", *"ab"): lambda a, b: (a > b) - (a < b),
        call("sadd.sat", *"ab"): lambda a, b: saturate(s(a) + s(b)),
        call("usub.sat", *"ab"): lambda a, b: max(a - b, 0),
        call("sshl.sat", *"as"): lambda a, b: saturate(s(a) << b % w),
        call("fshl", *"abb"): lambda a, b: (a << w | b) << b % w >> w,
        call("ctpop", "a"): lambda a, b: a.bit_count(),
        call("bitreverse", "a"): lambda a, b: int(f"{a:0{w}b}"[::-1], 2),
        overflows("smul"): lambda a, b: saturate(s(a) * s(b)) != s(a) * s(b),
        overflows("umul"): lambda a, b: a * b >> w != 0,
        overflows("usub"): lambda a, b: a < b,
    }


@pytest.mark.parametrize("width", WIDTHS)
def test_integers_of_any_width(width, device):
    rng, t = random.Random(width), f"i{width}"
    edges = [0, 1, 2**width - 1, 2 ** (width - 1)]
    values = edges + [rng.getrandbits(bits) for bits in (width, width, width // 2)]
    pairs = [(a, b) for a in values for b in values]
    operations = integer_operations(width)
    body = [
        f"%a = load {t}, p1 %in[i128, $(mul i32 %id, 2)]",
        f"%b = load {t}, p1 %in[i128, $(or i32 $(mul i32 %id, 2), 1)]",
        f"%s = urem {t} %b, {width}",
        f"%first = mul i32 %id, {len(operations)}",
        *(
            f"store {t} $({text}), p1 %out[i128, $(add i32 %first, {index})]"
            for index, text in enumerate(operations)
        ),
    ]
    expected = [int(f(a, b)) % 2**width for a, b in pairs for f in operations.values()]
    buffers = [to_cells([0] * len(expected)), to_cells([x for pair in pairs for x in pair])]
    source = kernel("\n".join(body), OUT, IN, THREAD)
    assert (
        from_cells(device.run(source, threads=len(pairs), group=8, buffers=buffers)[0]) == expected
    )


def test_wide_integers_cross_phis_calls_switches_and_floats(device):
    twice = "define {i8, i100} @twice(i100 %x) {\n"
    twice += (
        "ret {i8, i100} $(insertvalue {i8, i100} zeroinitializer, i100 $(shl i100 %x, 1), 1)\n}"
    )
    body = f"""
    entry:
      br label %loop
    loop:
      %x = phi i100 [3, %entry], [%y, %loop]
      %y = extractvalue {{i8, i100}} $(call {{i8, i100}} @twice(i100 %x)), 1
      switch i100 %y, label %loop [i100 {3 << 90}, label %done]
    done:
      %real = sitofp i100 $(sub i100 0, %y) to float
      store float %real, p1 %out
      store <4 x i32> $(bitcast i128 $(fptosi float %real to i128) to <4 x i32>), p1 %out[i32, 4]"""
    result = np.uint32(words(device, body, 8, prelude=twice))
    assert result.view(np.float32)[0] == -3.0 * 2**90
    assert from_cells(result[4:].view(np.uint8)) == [2**128 - (3 << 90)]


def test_vectors_have_no_gaps_in_memory(device):
    body = """
      %bits = load <12 x i1>, p1 %in, align 1
      store <12 x i1> $(xor <12 x i1> %bits, splat (i1 true)), p1 %out, align 1
      store i12 $(bitcast <12 x i1> %bits to i12), p1 %out[i32, 1]
      store <2 x i24> <i24 1, i24 2>, p1 %out[i32, 2], align 1"""
    assert words(device, body, 4, [0xA53]) == [0x5AC, 0xA53, 0x02000001, 0]


def test_vector_reductions(device):
    given = [5, 2**32 - 3, 9, 6]
    rows = {"add": 17, "mul": 2**32 - 810, "xor": 5 ^ given[1] ^ 9 ^ 6, "smin": given[1], "umin": 5}
    body = "%v = load <4 x i32>, p1 %in\n" + "\n".join(
        f"store i32 $(call i32 @llvm.vector.reduce.{name}(<4 x i32> %v)), p1 %out[i32, {index}]"
        for index, name in enumerate(rows)
    )
    total = "call float @llvm.vector.reduce.fadd(float 0.5, <4 x float> %reals)"
    body += (
        f"\n%reals = sitofp <4 x i32> %v to <4 x float>\nstore float $({total}), p1 %out[i32, 5]"
    )
    assert words(device, body, 6, given) == [*rows.values(), np.float32(17.5).view(np.uint32)]


def test_float_classes_minima_and_maxima(device):
    # In the order of the class bits, from a signalling NaN to infinity.
    classes = [0x7F800001, 0x7FC00000, 0xFF800000, 0xBF800000, 0x80000001, 0x80000000]
    classes += [0, 1, 0x3F800000, 0x7F800000]
    body = "%x = load float, p1 %in[i32, %id]\n%m0 = add i32 0, 0\n"
    for bit in range(10):
        test = f"$(call i1 @llvm.is.fpclass(float %x, i32 {1 << bit}))"
        body += f"%m{bit + 1} = select i1 {test}, i32 $(or i32 %m{bit}, {1 << bit}), i32 %m{bit}\n"
    body += "store i32 %m10, p1 %out[i32, %id]"
    assert words(device, body, 10, classes, threads=10) == [1 << bit for bit in range(10)]

    def extreme(name, a, b):
        call = f"call float @llvm.{name}(float $(load float, p1 %in), float %b)"
        body = f"%b = load float, p1 %in[i32, 1]\nstore float $({call}), p1 %out"
        return str(np.uint32(words(device, body, 1, np.float32([a, b]).view("u4"))).view("f4")[0])

    for a, b in ((0.0, -0.0), (-0.0, 0.0)):
        assert (extreme("minimum", a, b), extreme("maximum", a, b)) == ("-0.0", "0.0")
    assert extreme("minimum", 1, np.nan) == extreme("maximum", np.nan, 1) == "nan"


def test_every_atomic_operation(device):
    rows = [
        *(("xchg", 9, 4, 4), ("sub", 9, 4, 5), ("nand", 12, 6, ~4), ("xor", 12, 6, 10)),
        *(("max", -9, 4, 4), ("min", -9, 4, -9), ("umax", -9, 4, -9), ("umin", -9, 4, 4)),
        *(("uinc_wrap", 3, 4, 4), ("uinc_wrap", 4, 4, 0), ("udec_wrap", 0, 4, 4)),
        *(("udec_wrap", 3, 4, 2), ("usub_cond", 3, 4, 3), ("usub_sat", 3, 4, 0)),
        *(("fsub", 1.5, 4.0, -2.5), ("fmax", np.nan, 4.0, 4.0), ("fminimum", 0.0, -0.0, -0.0)),
    ]

    def bits(x):
        return int((np.float32(x) if isinstance(x, float) else np.int32(x)).view(np.uint32))

    body = ["fence seq_cst"]
    for index, (name, old, given, _) in enumerate(rows):
        operand = f"{'float' if name[0] == 'f' else 'i32'} {given}"
        body.append(f"store atomic i32 {bits(old)}, p1 %out[i32, {index}] release, align 4")
        body.append(f"atomicrmw {name} p1 %out[i32, {index}], {operand} monotonic")
    body = "\n".join(f"%r{n} = {x}" if x.startswith("atomic") else x for n, x in enumerate(body))
    assert words(device, body, len(rows)) == [bits(row[3]) for row in rows]


def test_compare_exchange_tells_whether_it_succeeded(cpu):
    operands = "p1 %in, p0 %cell, i32 8, i32 0, i32 0, i32 2, i1 true"
    swap = f"call i1 @air.atomic.global.cmpxchg.weak.i32({operands})"
    body = f"""
      %cell = alloca i32
      store i32 4, p0 %cell
      store i32 $(zext i1 $({swap}) to i32), p1 %out[i32, %id]
      %pair = cmpxchg p1 %in, i32 8, i32 2 seq_cst seq_cst
      %swapped = extractvalue {{i32, i1}} %pair, 1
      store i32 $(zext i1 %swapped to i32), p1 %out[i32, $(add i32 %id, 2)]"""
    assert words(cpu, body, 4, [4], threads=2) == [1, 0, 1, 0]


WAIT = """
define void @wait(p1 %flag, i32 %value) {
entry:
  br label %spin
spin:
  %tries = phi i32 [0, %entry], [%more, %spin]
  %more = add i32 %tries, 1
  %seen = load atomic i32, p1 %flag acquire, align 4
  br i1 $(icmp eq i32 %seen, %value), label %done, label %spin
done:
  ret void
}"""


@pytest.mark.parametrize("group", [1, 2, 6])
def test_threads_that_spin_take_turns(group, cpu):
    """The last thread goes first, and each has two turns."""
    turn = """
      call void @wait(p1 %in, i32 $(sub i32 {0}, %id))
      store i32 %id, p1 %out[i32, $(sub i32 {0}, %id)]
      store atomic i32 $(sub i32 {1}, %id), p1 %in release, align 4"""
    body = turn.format(5, 6) + turn.format(11, 12)
    assert words(cpu, body, 12, threads=6, group=group, prelude=WAIT) == [5, 4, 3, 2, 1, 0] * 2


def test_a_barrier_waits_for_a_thread_that_spins(cpu):
    body = """
      br i1 $(icmp eq i32 %id, 0), label %waits, label %signals
    waits:
      call void @wait(p1 %in, i32 1)
      store i32 7, p3 @shared
      br label %meet
    signals:
      store atomic i32 1, p1 %in release, align 4
      br label %meet
    meet:
      call void @air.wg.barrier(i32 2, i32 1)
      store i32 $(load i32, p3 @shared), p1 %out[i32, %id]"""
    prelude = WAIT + "\n@shared = internal addrspace(3) global i32 undef"
    assert words(cpu, body, 40, threads=40, prelude=prelude) == [7] * 40


def test_pointers_survive_as_bytes_and_in_the_generic_space(device):
    body = """
      %slots = alloca [3 x ptr], align 8
      %copy = alloca [3 x ptr], align 8
      store ptr addrspacecast (p2 @table to ptr), ptr %slots
      store ptr $(addrspacecast p1 %out[i32, 1] to ptr), p0 %slots[i64, 1]
      store ptr $(inttoptr i32 $(load i32, p1 %in) to ptr), p0 %slots[i64, 2]
      store <6 x float> $(load <6 x float>, ptr %slots, align 8), ptr %copy, align 8
      %odd = getelementptr i8, ptr $(load ptr, p0 %copy[i64, 1]), i64 3
      %even = call ptr @llvm.ptrmask(ptr %odd, i64 -4)
      store i32 $(load i32, ptr $(load ptr, ptr %copy)), ptr %even
      store i64 $(load i64, p0 %copy[i64, 2]), p1 %out[i64, 1]"""
    table = "@table = internal addrspace(2) constant i32 42"
    assert words(device, body, 4, prelude=table) == [0, 42, 0, 0]


def test_guarded_copies_do_the_part_inside(cpu):
    copy = "call void @llvm.memcpy.p1.p1.i64(p1 %out[i32, {}], p1 %in[i32, {}], i64 {}, i1 false)"
    fill = "call void @llvm.memset.p1.i64(p1 %out[i32, -1], i8 1, i64 -1, i1 false)\n"
    ones = 0x01010101
    for to, start, size, expected in [
        (2, 0, 400, [ones, ones, 5, 6, 0]),
        (-1, 0, 8, [6, ones, ones, ones, ones]),
        (0, -1, 16, [0, 5, 6, 0, ones]),
    ]:
        body = fill + copy.format(to, start, size)
        assert words(cpu, body, 5, [5, 6], "--guard-bounds") == expected


def test_signs_uniformity_and_small_packings(device):
    body = """
      %x = load i32, p1 %in[i32, %id]
      %same = zext i1 $(call i1 @air.is_uniform.i32(i32 %x)) to i32
      store i32 %same, p1 %out[i32, $(lshr i32 %id, 5)]
      store i32 $(call i32 @air.max.s32(i32 -4, i32 2)), p1 %out[i32, 2]
      store i32 $(call i32 @air.min.u32(i32 -4, i32 2)), p1 %out[i32, 3]
      %packed = call i16 @air.pack.snorm2x8.v2f32(<2 x float> <float -1.0, float 1.0>)
      store i16 %packed, p1 %out[i32, 4]
      store float $(call float @air.unpack.unorm1x16.f32(i16 -1)), p1 %out[i32, 5]"""
    assert words(device, body, 6, [3] * 39 + [4], threads=40) == [1, 0, 2, 2, 0x7F81, 0x3F800000]


def test_a_logged_float_is_dropped(device):
    log = """define void @log(i64 %bytes, ...) {
      %list = alloca ptr
      call void @llvm.va_start(ptr %list)
      %values = load ptr, ptr %list
      call void @air.os_log(p2 null, p2 null, i32 0, p2 null, ptr %values, i64 %bytes)
      call void @llvm.va_end(ptr %list)
      ret void\n}"""
    body = "call void (i64, ...) @log(i64 8, double $(fpext float $(load float, p1 %in) to double))"
    assert words(device, body + "\nstore i32 3, p1 %out", 1, prelude=log) == [3]


@pytest.mark.parametrize(
    "call",
    [
        "i32 @air.max.i32(i32 %id, i32 1)",
        "i32 @air.udiv.i32(i32 %id, i32 1)",
        "i32 @air.atomic.global.rotate.u.i32(p1 %out, i32 1, i32 0, i32 2, i1 true)",
        "i32 @air.simd_prefix_exclusive_max.u.i32(i32 %id)",
        "i32 @air.simd_shuffle_and_fill_left.u.i32(i32 %id, i32 %id, i16 1)",
        "i32 @air.convert.x.i32.f.f32(float 1.0)",
        "i32 @air.cluster.barrier(i32 2, i32 1)",
        "i32 @llvm.experimental.cttz.elts.i32.v2i1(<2 x i1> splat (i1 true), i1 false)",
    ],
)
def test_what_is_not_known_is_refused_by_name(call, cpu):
    source = kernel(f"store i32 $(call {call}), p1 %out", OUT, THREAD)
    message = cpu.run(source, threads=1, buffers=["zeros:4"], expect="refused").message
    assert call.split("@")[1].split("(")[0] in message


def test_an_unknown_builtin_is_refused(cpu):
    source = kernel("store i32 %x, p1 %out", OUT, builtin("x", "simdgroups_per_grid"))
    cpu.run(source, threads=1, buffers=["zeros:4"], expect="refused")


def test_only_a_constant_that_is_read_is_warned_of(cpu):
    constants = [("spare", "uint"), ("count", "uint")]
    source = kernel("store i32 $(load i32, p2 @count), p1 %out", OUT, constants=constants)
    required = cpu.file(source.replace("i1 false}", "i1 true}"))
    job = "--device=cpu", "--threads=1", "--buffer=0=zeros:4"
    warnings = tools.run(tools.AIR_RUN, required, *job).stderr
    assert "count" in warnings and "spare" not in warnings
