#include "Run/Reference/Operation.h"

#include <cmath>

using namespace llvm;

namespace mlir::air::reference {

enum RayFlag {
  Opaque = 1,
  NoOpaque = 2,
  EndsAtFirstHit = 4,
  CullsBack = 16,
  CullsFront = 32,
  CullsOpaque = 64,
  CullsNoOpaque = 128,
  SkipsTriangles = 256,
  SkipsBoxes = 512
};

template <typename Number>
static Point toPoint(const Number *numbers) {
  return {numbers[0], numbers[1], numbers[2]};
}
static Point operator-(Point a, Point b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
static double dot(Point a, Point b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
static Point cross(Point a, Point b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
          a[0] * b[1] - a[1] * b[0]};
}

/// `w` is 1 for a position, and 0 for a direction.
static Point apply(const Transform &transform, Point point, double w) {
  Point result;
  for (auto [row, sum] : enumerate(result))
    sum =
        dot({transform[0][row], transform[1][row], transform[2][row]}, point) +
        transform[3][row] * w;
  return result;
}

static Transform invert(const Transform &given) {
  Transform inverse = {};
  double volume = dot(given[0], cross(given[1], given[2]));
  for (unsigned row : seq(3))
    for (unsigned column : seq(3))
      inverse[column][row] =
          cross(given[(row + 1) % 3], given[(row + 2) % 3])[column] / volume;
  inverse[3] = Point() - apply(inverse, given[3], 0);
  return inverse;
}

/// `slack` moves the edges outward.
static bool meetTriangle(Hit &hit, const std::array<float, 3> *corners,
                         double slack) {
  Point a = toPoint(corners[0].data()), first = toPoint(corners[1].data()) - a,
        second = toPoint(corners[2].data()) - a, normal = cross(first, second),
        from = hit.origin - a, turned = cross(from, hit.direction);
  double facing = -dot(hit.direction, normal), u = dot(second, turned) / facing,
         v = -dot(first, turned) / facing;
  hit.distance = dot(from, normal) / facing;
  hit.barycentrics = {u, v};
  hit.isFront = facing > 0;
  return u >= -slack && v >= -slack && u + v <= 1 + slack;
}

static bool meetBox(Hit &hit, const std::array<float, 3> *corners,
                    double least) {
  double exit = INFINITY;
  hit.distance = least;
  for (unsigned axis : seq(3)) {
    double a = (corners[0][axis] - hit.origin[axis]) / hit.direction[axis],
           b = (corners[1][axis] - hit.origin[axis]) / hit.direction[axis];
    // A ray that runs in a face's plane gives NaN.
    if (std::isnan(a) || std::isnan(b))
      continue;
    hit.distance = std::max(hit.distance, std::min(a, b));
    exit = std::min(exit, std::max(a, b));
  }
  return hit.distance <= exit && std::isfinite(hit.distance);
}

void Traversal::start(const Scene &scene, const InstanceStructure &structure,
                      Variant variant) {
  unsigned edges = variant[Liberty::Edges];
  double slack = !edges ? 0 : edges % 2 ? 1e-5 : -1e-5;
  for (auto [number, instance] : enumerate(structure.instances)) {
    if (!(instance.mask & mask & 0xFF))
      continue;
    Hit hit{.instance = unsigned(number)};
    for (auto [to, from] : zip(hit.toWorld, instance.transform))
      to = toPoint(from.data());
    hit.toObject = invert(hit.toWorld);
    hit.origin = apply(hit.toObject, origin, 1);
    hit.direction = apply(hit.toObject, direction, 0);
    for (auto [index, geometry] : enumerate(
             scene.primitives.at(structure.structures[instance.structure]))) {
      hit.geometry = index;
      hit.kind = geometry.isBoxes ? Hit::Box : Hit::Triangle;
      hit.isOpaque =
          flags & (Opaque | NoOpaque) ? flags & Opaque
          : instance.options & (Instance::Opaque | Instance::NonOpaque)
              ? instance.options & Instance::Opaque
              : geometry.isOpaque;
      if (flags & ((hit.isOpaque ? CullsOpaque : CullsNoOpaque) |
                   (geometry.isBoxes ? SkipsBoxes : SkipsTriangles)))
        continue;
      for (hit.primitive = 0; hit.primitive < geometry.getPrimitiveCount();
           ++hit.primitive) {
        const auto *corners =
            &geometry.corners[hit.primitive * geometry.getCornerCount()];
        if (geometry.isBoxes
                ? !meetBox(hit, corners, least)
                : !meetTriangle(hit, corners, slack) || !(hit.distance > least))
          continue;
        hit.isFront ^= bool(instance.options & Instance::FlipsFaces);
        if (geometry.isBoxes || instance.options & Instance::NeverCulls ||
            !(flags & (hit.isFront ? CullsFront : CullsBack)))
          pending.push_back(hit);
      }
    }
  }
  if (variant[Liberty::Order] % 2 == 0)
    std::ranges::reverse(pending);
}

bool Traversal::proceed() {
  while (!pending.empty()) {
    candidate = pending.back();
    pending.pop_back();
    if (candidate.distance > most)
      continue;
    if (candidate.kind == Hit::Box || !candidate.isOpaque)
      return true;
    commit(candidate.distance);
  }
  return false;
}

void Traversal::commit(double distance) {
  committed = candidate;
  most = committed.distance = distance;
  if (flags & EndsAtFirstHit)
    pending.clear();
}

/// Nothing for a verb that is no question.
static std::optional<Texel> answer(StringRef verb, const Hit &hit,
                                   bool isCommitted, unsigned column) {
  for (auto [name, number] :
       {std::pair<StringRef, double>{"kind", hit.kind - !isCommitted},
        {"distance", hit.distance},
        {"instance", hit.instance},
        {"geometry", hit.geometry},
        {"primitive", hit.primitive},
        {"front", hit.isFront},
        {"opaque_box", hit.isOpaque}})
    if (verb == name)
      return Texel{number};
  for (auto [name, point] : {std::pair{"origin", hit.origin},
                             {"direction", hit.direction},
                             {"object_to_world", hit.toWorld[column % 4]},
                             {"world_to_object", hit.toObject[column % 4]}})
    if (verb == name)
      return Texel{point[0], point[1], point[2]};
  return verb == "barycentrics" ? std::optional(hit.barycentrics)
                                : std::nullopt;
}

static Step decodeStart(const Operation &op) {
  return eachLane([&machine = op.machine, query = op[0], address = op[2],
                   flags = op[3], mask = op[4], origin = op[5], least = op[6],
                   direction = op[7], most = op[8]](unsigned lane) {
    const Scene &scene = machine.memory.job.scene;
    if (address.get(lane) - 1 >= scene.instances.size() || address.get(lane, 1))
      return machine.fault(lane, "a ray's buffer is no acceleration structure");
    Traversal &ray = machine.traversals[{query.get(lane), lane}] = {
        unsigned(flags.get(lane)),
        unsigned(mask.get(lane)),
        toPoint(origin.getTexel(lane, false).data()),
        toPoint(direction.getTexel(lane, false).data()),
        least.getReal(lane),
        most.getReal(lane)};
    ray.start(scene,
              std::next(scene.instances.begin(), address.get(lane) - 1)->second,
              machine.variant);
  });
}

std::optional<Step> decodeRayQuery(const Operation &op) {
  StringRef verb = op.stem;
  if (!verb.consume_front("ray_query_"))
    return std::nullopt;
  if (verb == "start")
    return decodeStart(op);
  return eachLane([&machine = op.machine, verb, result = op.result,
                   query = op[0], isCommitted = op[1],
                   last = op.operands.back()](unsigned lane) {
    Traversal &ray = machine.traversals[{query.get(lane), lane}];
    if (verb == "proceed")
      return result.set(lane, 0, ray.proceed());
    if (verb == "terminate")
      return ray.pending.clear();
    if (verb == "confirm" || verb == "generate")
      return ray.commit(verb == "confirm" ? ray.candidate.distance
                                          : last.getReal(lane));
    std::optional<Texel> value =
        answer(verb, isCommitted.get(lane) ? ray.committed : ray.candidate,
               isCommitted.get(lane), last.get(lane));
    if (!value)
      return machine.refuse("air.ray_query_" + verb);
    for (double &number : *value)
      number = result.real ? machine.perturb(number, result.real) : number;
    result.setTexel(lane, *value);
  });
}

} // namespace mlir::air::reference
