"""Intersectors, queries and intersection functions, against brute force in NumPy."""

import numpy as np
import pytest

from harness import air, rays, tools
from harness.rays import RECORD, Scene, instance, nearest

pytestmark = pytest.mark.usefixtures("recent_driver")


def triangles(rng, count=6):
    return rng.uniform(-1, 1, (count, 3, 3)).astype("f4")


def spheres(rng, count=4):
    return np.c_[rng.uniform(-0.8, 0.8, (count, 3)), rng.uniform(0.1, 0.3, count)].astype("f4")


def turned(rng):
    return np.r_[np.eye(3) + rng.uniform(-0.3, 0.3, (3, 3)), rng.uniform(-0.3, 0.3, (1, 3))]


@pytest.fixture
def scene(rng):
    placed = [instance(0, mask=1), instance(1, turned(rng), 2), instance(0, turned(rng), 4)]
    return Scene([[triangles(rng), triangles(rng)], [triangles(rng)]], np.concatenate(placed))


@pytest.fixture
def shot(rng):
    return rays.random_rays(rng)


def trace(run, source, scene, shot, *flags, buffers=None, **job):
    given = {0: shot, 1: np.zeros(len(shot), RECORD), **scene.buffers(), **(buffers or {})}
    flags = *scene.flags(), *flags
    return run(source, *flags, entry="trace", threads=len(shot), group=64, buffers=given, **job)[1]


def test_the_nearest_hit(run, scene, shot):
    shot[::3, 3], shot[::5, 7] = 0.95, 1.0
    hits = trace(run, air.module(rays.intersector()), scene, shot)
    rays.assert_same(hits, nearest(scene.candidates(shot), shot))


def test_the_mask_picks_instances(device, scene, shot):
    hits = trace(device.run, air.module(rays.intersector(mask=5)), scene, shot)
    met = scene.candidates(shot)
    rays.assert_same(hits, nearest(met, shot, met["instance"] != 1))


@pytest.mark.parametrize("winding", [0, 1])
@pytest.mark.parametrize("cull", [1, 2])
def test_winding_and_culling(device, scene, shot, winding, cull):
    scene.instances["options"] = 0, 2, 1
    hits = trace(device.run, air.module(rays.intersector(winding=winding, cull=cull)), scene, shot)
    met = scene.candidates(shot)
    met["front"] ^= (met["instance"] == 1) ^ bool(winding)
    kept = (met["front"] == (cull == 2)) | (met["instance"] == 2)
    rays.assert_same(hits, nearest(met, shot, kept))


@pytest.mark.parametrize(("cull", "forced"), [(1, 0), (2, 0), (1, 2)])
def test_culling_by_opacity(device, scene, shot, cull, forced):
    scene.properties = {(0, 1): "opaque=true"}
    source = air.module(rays.intersector(opacity_cull=cull, opacity=forced))
    met = scene.candidates(shot)
    is_opaque = (met["geometry"] == 1) & (forced == 0)
    expected = nearest(met, shot, is_opaque == (cull == 2))
    rays.assert_same(trace(device.run, source, scene, shot), expected)


def test_rays_that_vulkan_leaves_undefined_miss(device, scene, shot):
    expected = nearest(scene.candidates(shot), shot)["kind"]
    shot[0::4, 7], shot[1::4, 4], shot[2::4, 0] = -1, np.nan, np.inf
    hits = trace(device.run, air.module(rays.intersector()), scene, shot)
    np.testing.assert_array_equal(hits["kind"], expected * (np.arange(len(shot)) % 4 == 3))


def test_any_hit_is_one_of_the_hits(device, scene, shot):
    hits = trace(device.run, air.module(rays.intersector(any_hit=True)), scene, shot)
    met = scene.candidates(shot)
    np.testing.assert_array_equal(hits["kind"], met["kind"].max(0))
    is_found = (met["kind"] > 0) & np.isclose(met["distance"], hits["distance"], atol=1e-3)
    np.testing.assert_array_equal(is_found.any(0), hits["kind"])


def test_primitive_data_and_user_ids(device, scene, shot):
    scene.properties = dict.fromkeys([(0, 0), (0, 1), (1, 0)], "data=marks,data_stride=8")
    expected = nearest(scene.candidates(shot), shot)
    words = np.c_[scene.instances.view("u4").reshape(3, 16), [1 << 30, 7, 9]].astype("u4")
    expected["user"] = words[expected["instance"], 16] * expected["kind"]
    given = {"marks": np.arange(100, 112, dtype="u4"), "instances": words}
    flag = scene.flags()[0] + ",user_ids=true"
    source = air.module(rays.intersector(data=True))
    hits = trace(device.run, source, scene, shot, flag, buffers=given)
    rays.assert_same(hits, expected)
    np.testing.assert_array_equal(hits["data"], (100 + 2 * hits["primitive"]) * hits["kind"])


@pytest.mark.parametrize("skip", [0, 1, 2])
def test_intersection_functions(run, rng, shot, skip):
    balls = spheres(rng)
    placed = np.concatenate([instance(0), instance(1, turned(rng), offset=1)])
    offsets = {(0, 1): "table_offset=1", (1, 0): "table_offset=1"}
    scene = Scene([[triangles(rng, 2), triangles(rng)], [balls]], placed, offsets)
    source = air.module(rays.intersector(table=True, skip=skip), rays.SPHERE, rays.CUTOUT)
    table = "--intersection-table=3=functions=:cutout:sphere,7=balls"
    hits = trace(run, source, scene, shot, table, buffers={"balls": balls})
    met = scene.candidates(shot)
    is_cut = (met["kind"] == 1) & (met["geometry"] == 1)
    kept = ~(is_cut & (met["uv"][..., 0] <= met["uv"][..., 1])) & (met["kind"] != skip)
    rays.assert_same(hits, nearest(met, shot, kept))
    # The function may see any candidate, and must have seen the hit.
    seen = np.bitwise_or.reduce(is_cut.astype("u4") << met["primitive"]) * (skip != 1)
    needed = ((hits["kind"] == 1) & (hits["geometry"] == 1)).astype("u4") << hits["primitive"]
    assert not (hits["payload"] & ~seen).any() and not (needed & ~hits["payload"]).any()


def test_the_form_with_a_callback(device, scene, shot):
    pair = "{ p9, p5 }"
    operands = f"{rays.RAY}, p1 %scene, i32 -1, p1 null, p0 %payload, i64 4, {rays.settings()}"
    result = f"_intersection_result.{rays.TAGS}(p9 %result)"
    body = f"""
      %payload = alloca i32
      %both = call {pair} @air.intersect_direct_access.{rays.TAGS}({operands}, i1 false)
      %result = extractvalue {pair} %both, 0
      {rays.store("kind", "i32", f"$(call i32 @air.get_type{result})")}
      {rays.store("distance", "float", f"$(call float @air.get_distance{result})")}"""
    hits = trace(device.run, air.module(rays.kernel(body, rays.STRUCTURE)), scene, shot)
    expected = nearest(scene.candidates(shot), shot)
    is_hit = expected["kind"] > 0
    np.testing.assert_array_equal(hits["kind"], expected["kind"])
    np.testing.assert_allclose(hits["distance"][is_hit], expected["distance"][is_hit], atol=1e-3)


def test_guards_take_no_structure_that_the_shader_could_make_up(cpu):
    source = air.module(rays.intersector()).replace(
        "addrspace(1) %scene, i32 -1", "addrspace(1) %rays, i32 -1"
    )
    flags = "--guard-bounds", "--emit=spirv"
    assert "cannot check an acceleration structure" in tools.refusal(cpu.file(source), *flags)


def ask(verb, type="void", operands=""):
    call = f"call {type} @air.{verb}_intersection_query.{rays.TAGS}(p0 %query{operands})"
    return call if type == "void" else f"$({call})"


@pytest.mark.parametrize("asks_last", [False, True])
def test_a_query_is_not_kept_across_recursion(asks_last, cpu):
    steps = [f"%more = freeze i1 {ask('next', 'i1')}", "call void @again(i32 $(sub i32 %n, 1))"]
    helper = f"""define void @again(i32 %n) {{
      br i1 $(icmp eq i32 %n, 0), label %done, label %work
    work:
      %query = call p0 @air.allocate_intersection_query.{rays.TAGS}()
      {chr(10).join(steps[:: -1 if asks_last else 1])}
      {ask("deallocate")}
      br label %done
    done:
      ret void
    }}"""
    source = air.kernel("call void @again(i32 %id)", air.THREAD, prelude=helper)
    said = tools.run(tools.AIR_OPT, cpu.file(source), status=int(asks_last)).stderr
    assert ("across a recursive call" in said) == asks_last


def test_a_query_that_takes_odd_triangles(device, scene, shot):
    columns = "{ <3 x float>, <3 x float>, <3 x float>, <3 x float> }"
    to_world = ask("get_committed_object_to_world_transform", columns)
    ids = {"kind": "intersection_type", "user": "user_instance_id"}
    ids |= {name: f"{name}_id" for name in ("primitive", "geometry", "instance")}
    front = ask("is_committed_triangle_front_facing", "i1")
    stores = [
        rays.store(name, "i32", ask(f"get_committed_{of}", "i32")) for name, of in ids.items()
    ]
    body = f"""
      %query = call p0 @air.allocate_intersection_query.{rays.TAGS}()
      {ask("reset", operands=f", {rays.RAY}, p1 %scene, i32 -1, {rays.settings()}, i1 false")}
      br label %next
    next:
      br i1 {ask("next", "i1")}, label %look, label %done
    look:
      br i1 $(trunc i32 {ask("get_candidate_primitive_id", "i32")} to i1), label %take, label %next
    take:
      {ask("commit_triangle_intersection")}
      br label %next
    done:
      {chr(10).join(stores)}
      {rays.store("distance", "float", ask("get_committed_distance", "float"))}
      %uv = freeze <2 x float> {ask("get_committed_triangle_barycentric_coord", "<2 x float>")}
      {rays.store("uv", "<2 x float>", "%uv")}
      {rays.store("front", "i32", f"$(zext i1 {front} to i32)")}
      %moved = extractvalue {columns} {to_world}, 3
      {rays.store("data", "float", "$(extractelement <3 x float> %moved, i32 1)")}
      {ask("deallocate")}"""
    hits = trace(device.run, air.module(rays.kernel(body, rays.STRUCTURE)), scene, shot)
    met = scene.candidates(shot)
    rays.assert_same(hits, nearest(met, shot, met["primitive"] % 2 == 1))
    moved = scene.instances["columns"][hits["instance"], 3, 1] * hits["kind"]
    np.testing.assert_allclose(hits["data"].view("f4"), moved, atol=1e-6)


def test_a_primitive_structure_with_indices(device, rng, shot):
    hit = "{ i32, float, i32, i32, p1 }"
    role = "air.primitive_acceleration_structure", "air.location_index", 2, 1, "air.read"
    body = f"""
      %hit = call {hit} @air.intersect({rays.RAY}, p1 %scene, p1 null, p0 null, i64 0, {rays.settings()})
      {rays.store("distance", "float", f"$(extractvalue {hit} %hit, 1)")}"""  # noqa: E501
    source = air.module(rays.kernel(body, air.Argument("scene", "p1", "structure", role)))
    points, indices = (
        rng.uniform(-1, 1, (8, 4)).astype("f4"),
        np.uint16([0, 1, 2, 2, 5, 7, 3, 6, 4]),
    )
    given = {0: shot, 1: np.zeros(len(shot), RECORD), "points": points, "order": indices}
    flag = "--geometry=2=triangles=points,stride=16,indices=order,opaque=true"
    hits = device.run(source, flag, threads=len(shot), group=64, buffers=given)[1]
    met = Scene([[points[indices, :3].reshape(3, 3, 3)]], instance(0)).candidates(shot)
    np.testing.assert_allclose(hits["distance"], nearest(met, shot)["distance"], atol=1e-4)


def test_an_intersection_function_alone_is_a_kernel(device, rng, shot):
    record = {"origin": ("3f4", 0), "way": ("3f4", 16), "primitive": ("u4", 32)}
    record |= {"accept": ("u1", 36), "distance": ("f4", 40), "end": ("u4", 44)}
    candidates, balls = np.zeros(len(shot), np.dtype(record)), spheres(rng) * np.float32(2)
    candidates["origin"], candidates["way"], candidates["primitive"] = shot[:, :3], shot[:, 4:7], 2
    given = {"candidates": candidates, 7: balls}
    answers = device.run(air.module(rays.SPHERE), threads=len(shot), buffers=given)["candidates"]
    expected = rays.meet_sphere(balls[2], shot[:, :3], shot[:, 4:7])
    assert np.isfinite(expected).any()
    actual = np.where(answers["accept"], answers["distance"], np.inf)
    np.testing.assert_allclose(actual, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("tag", "name"),
    [("curve_data", "curves"), ("instance_motion", "motion"), ("multi_level_instancing",) * 2],
)
def test_what_stays_refused(cpu, tag, name):
    source = air.module(rays.intersector().replace(rays.TAGS, f"{rays.TAGS}.{tag}"))
    assert f"ray tracing with {name} is not supported" in tools.refusal(
        cpu.file(source), "-o", cpu.folder / "out.spv"
    )


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--geometry=s0=triangles=nowhere", "needs buffer nowhere"),
        ("--geometry=s0=triangles=g0-0,stride=4", "must be 12 or more"),
        ("--geometry=s0=triangles=g0-0,indices=instances,colour=red", "colour: expected one of"),
        ("--geometry=s0=boxes=g0-0", "has triangles and boxes"),
        ("--geometry=s0=triangles=g0-0,data=g0-0,data_stride=400", "too little data"),
        ("--geometry=0=triangles=g0-0", "the key 0 is given twice"),
        ("--instance-structure=2=descriptors=instances,structures=s0", "names no structure"),
        ("--instance-structure=2=descriptors=g0-0,structures=s0", "no whole descriptors"),
        ("--intersection-table=3=31=g0-0", "slot from 0 to 30"),
    ],
)
def test_a_bad_scene_is_named(cpu, scene, shot, flag, message):
    with pytest.raises(AssertionError, match=message):
        trace(cpu.run, air.module(rays.intersector()), scene, shot, flag)
