"""Generated inputs that are large in one way."""

import random

from harness import air, drawing
from harness.ssa import Function

#: air-run's arguments for `uber_shader`.
UBER_DRAW = [
    *("--entry=shade", "--vertex=screen", "--vertices=3", "--sampler=0"),
    *("--buffer=0=random:u32:1024:1", "--texture=color0=format=rgba32f,size=32x32"),
    *(f"--texture={slot}=format=rgba8,size=32x32,random:u8:4096:{slot}" for slot in range(4)),
]


def uber_shader(features: int = 215) -> str:
    """A fragment function of switches, early exits, loops and samples in branches."""
    rng, f = random.Random(0), Function({"color": "<4 x float>", "step": "i32"})
    x, y = (f"$(extractelement <2 x i32> %pixel, i32 {lane})" for lane in (0, 1))
    f.do("%scaled = fmul <2 x float> %uv, splat (float 32.0)")
    f.do("%pixel = call <2 x i32> @air.convert.u.v2i32.f.v2f32(<2 x float> %scaled)")
    f.do(f"%key = mul i32 $(add i32 {x}, $(shl i32 {y}, 5)), -1640531535")
    f.values = {"color": "splat (float 0.5)", "step": "0"}

    def blend(sampled: bool) -> None:
        other = f"splat (float {rng.randrange(16) / 16})"
        if sampled:
            other = drawing.sample(f"%image{rng.randrange(4)}", "%sampler")
        total = f"$(fadd <4 x float> {f.values['color']}, {other})"
        f.values["color"] = f.let(f"fmul <4 x float> {total}, splat (float 0.5)")

    for feature in range(features):
        hints = ["on", "sample", "tint", "loop", "maybe", "exit", "next"]
        on, sample, tint, loop, maybe, exit, following = map(f.label, hints)
        setting = f.let(f"load i32, p2 %settings[i32, {feature % 1024}]")
        f.branch(f.let(f"icmp sgt i32 {setting}, 0"), on, following)
        f.begin(on)
        mixed, f.values["step"] = f.let(f"mul i32 %key, {setting}"), "0"
        cases = " ".join(f"i32 {i}, label %{to}" for i, to in enumerate([sample, tint, loop]))
        f.end(f"switch i32 $(lshr i32 {mixed}, 30), label %{maybe} [{cases}]")
        f.begin(sample)
        blend(True)
        f.jump(rng.choice([tint, following]))
        f.begin(tint)
        blend(False)
        f.jump(following)
        f.begin(loop)
        blend(rng.random() < 0.2)
        f.values["step"] = f.let(f"add i32 {f.values['step']}, 1")
        f.branch(
            f.let(f"icmp ult i32 {f.values['step']}, $(and i32 {setting}, 3)"), loop, following
        )
        f.begin(maybe)
        f.branch(f.let(f"icmp ugt i32 {mixed}, -30000000"), exit, following)
        f.begin(exit)
        blend(False)
        f.jump("done")
        f.begin(following)
    f.jump("done")
    f.begin("done")
    f.do(drawing.output(f.values["color"]))
    images = [air.texture(f"image{slot}", slot) for slot in range(4)]
    inputs = air.buffer("settings", 0, space=2), air.sampler("sampler", 0), *images
    return drawing.full_screen(f.text(), *inputs)


_OUT = air.buffer("out", 0)


def _store(index: int) -> str:
    return f"store i32 $(add i32 %id, {index}), p1 %out[i32, $(xor i32 %id, {index})]"


def _test(index: int) -> str:
    return f"$(icmp eq i32 $(load i32, p1 %out[i32, {index}]), %id)"


def early_exits(count: int) -> str:
    steps = (
        f"br i1 {_test(i)}, label %done, label %b{i}\nb{i}:\n{_store(i)}" for i in range(count)
    )
    return air.kernel("\n".join([*steps, "br label %done\ndone:"]), _OUT, air.THREAD)


def nested_ifs(count: int) -> str:
    down = (f"br i1 {_test(i)}, label %b{i}, label %m{i}\nb{i}:" for i in range(count))
    up = (f"{_store(i)}\nbr label %m{i}\nm{i}:" for i in reversed(range(count)))
    return air.kernel("\n".join([*down, *up]), _OUT, air.THREAD)


def long_block(count: int) -> str:
    steps = (f"store i32 $(zext i1 {_test(i)} to i32), p1 %out[i32, {i + 7}]" for i in range(count))
    return air.kernel("\n".join(steps), _OUT, air.THREAD)


def big_switch(count: int) -> str:
    cases = " ".join(f"i32 {i}, label %b{i}" for i in range(count))
    arms = (f"b{i}:\n{_store(i)}\nbr label %done" for i in range(count))
    body = "\n".join([f"switch i32 %id, label %done [{cases}]", *arms, "done:"])
    return air.kernel(body, _OUT, air.THREAD)


def many_phis(count: int) -> str:
    """One loop that carries this many values."""
    phis = (f"%v{i} = phi i32 [ {i}, %start ], [ %n{i}, %loop ]" for i in range(count))
    steps = (f"%n{i} = add i32 %v{i}, %v{(i + 1) % count}" for i in range(count))
    body = ["start:\nbr label %loop\nloop:", *phis, *steps]
    body += [f"br i1 {_test(0)}, label %loop, label %done\ndone:\nstore i32 %n0, p1 %out"]
    return air.kernel("\n".join(body), _OUT, air.THREAD)


def many_functions(count: int) -> str:
    functions = (
        f"define internal i32 @f{i}(i32 %x) {{\nret i32 $(mul i32 $(xor i32 %x, {i}), %x)\n}}"
        for i in range(count)
    )
    calls = (f"%r{i + 1} = call i32 @f{i}(i32 %r{i})" for i in range(count))
    body = ["%r0 = load i32, p1 %out", *calls, f"store i32 %r{count}, p1 %out[i32, %id]"]
    return air.kernel("\n".join(body), _OUT, air.THREAD, prelude="\n".join(functions))


def loops_in_a_row(count: int) -> str:
    loops = (
        f"""br label %l{i}
        l{i}:
        %i{i} = phi i32 [ 0, %b{i} ], [ %j{i}, %l{i} ]
        store i32 {i}, p1 %out[i32, %i{i}]
        %j{i} = add i32 %i{i}, 1
        br i1 $(icmp ult i32 %j{i}, %id), label %l{i}, label %b{i + 1}
        b{i + 1}:"""
        for i in range(count)
    )
    return air.kernel("\n".join(["b0:", *loops]), _OUT, air.THREAD)


def many_entries(count: int) -> str:
    return air.module(
        *(air.entry("kernel", f"k{i}", _store(i), [_OUT, air.THREAD]) for i in range(count))
    )


def many_resources(count: int) -> str:
    """Textures in an argument buffer, each read once."""
    table = air.Struct(
        "Table", 8 * count, [(8 * i, air.texture(f"t{i}", i), 0) for i in range(count)]
    )
    width = "call i32 @air.get_width_texture_2d(p1 $(load p1, p2 %table[p1, {}]), i32 0)"
    steps = (f"store i32 $({width.format(i)}), p1 %out[i32, {i}]" for i in range(count))
    return air.kernel(
        "\n".join(steps), _OUT, air.buffer("table", 1, table, space=2, reference=True)
    )


def call_tree(depth: int) -> str:
    """Each function calls the one below it twice."""
    mixed = "$(xor i32 %product, $(lshr i32 %product, 13))"
    bodies = [f"%product = mul i32 %x, 1664525\nret i32 {mixed}"]
    for level in range(1, depth + 1):
        first = f"$(xor i32 $(call i32 @level{level - 1}(i32 %x)), {level})"
        bodies.append(f"ret i32 $(add i32 $(call i32 @level{level - 1}(i32 {first})), %x)")
    functions = (f"define internal i32 @level{i}(i32 %x) {{\n{b}\n}}" for i, b in enumerate(bodies))
    call = f"$(call i32 @level{depth}(i32 $(load i32, p1 %out[i32, %id])))"
    body = f"store i32 {call}, p1 %out[i32, %id]"
    return air.kernel(body, _OUT, air.THREAD, prelude="\n".join(functions))


def recursive(name: str, last: int | str, more: str, before: str = "") -> str:
    """`name(n)` is `last` if n is 0 or less, and else `more`, of `%n` and `%less`."""
    return f"""
        define internal i32 @{name}(i32 %n) {{
          {before}
          br i1 $(icmp sle i32 %n, 0), label %last, label %more
        last:
          ret i32 {last}
        more:
          %less = sub i32 %n, 1
          ret i32 {more}
        }}"""


def many_roots(roots: int, accesses: int | None = None) -> str:
    """Copies words from the buffer that `out[0]` names. By default there are ten to a root."""
    steps = ["%choice = load i32, p1 %out", "%p0 = getelementptr i32, p1 %in0, i32 0"]
    for i in range(1, roots):
        steps.append(f"%p{i} = select i1 $(icmp eq i32 %choice, {i}), p1 %in{i}, p1 %p{i - 1}")
    for i in range(accesses or 10 * roots):
        steps.append(f"store i32 $(load i32, p1 %p{roots - 1}[i32, {i}]), p1 %out[i32, {i + 1}]")
    text = "\n".join(steps).replace("%p", "%pointer")
    return air.kernel(text, _OUT, *(air.buffer(f"in{i}", i + 1) for i in range(roots)))


def record_loop() -> str:
    """Each thread sums `count` records of 80 bytes, from its own index on, word by word."""
    body = """
    entry:
      %count = load i32, p2 %sizes
      %mask = load i32, p2 %sizes[i32, 1]
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %sum0 = phi i32 [0, %entry], [%sum20, %loop]
      %index = zext i32 $(and i32 $(add i32 %id, $(mul i32 %i, 97)), %mask) to i64
      %record = getelementptr inbounds [20 x i32], p1 %records, i64 %index
    """
    for word in range(20):
        body += (
            f"%sum{word + 1} = add i32 %sum{word}, $(load i32, p1 %record[i32, {word}], align 4)\n"
        )
    body += """
      %next = add i32 %i, 1
      br i1 $(icmp ult i32 %next, %count), label %loop, label %done
    done:
      store i32 %sum20, p1 %out[i32, %id]"""
    sizes = air.buffer("sizes", 2, "uint2", space=2, reference=True)
    return air.kernel(body, _OUT, air.buffer("records", 1, access="read"), sizes, air.THREAD)
