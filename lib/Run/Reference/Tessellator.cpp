#include "Run/Reference/Tessellator.h"

#include <cmath>

using namespace llvm;

namespace mlir::air::reference {
namespace {

/// From 0 to 1.
using Cuts = std::vector<double>;
using Row = std::vector<Texel>;

struct Tessellator {
  Cuts divide(double factor, bool isInside) const;
  void stitch(const Row &outer, const Row &inner);
  void add(const Texel &a, const Texel &b, const Texel &c);
  void fillTriangle(ArrayRef<double> factors);
  void fillQuad(ArrayRef<double> factors);

  const Options &options;
  unsigned liberty;
  std::vector<DomainTriangle> triangles;
};

} // namespace

Cuts Tessellator::divide(double factor, bool isInside) const {
  Partition partition = options.partition;
  double level = std::fmax(factor, 1);
  if (partition == Partition::Pow2)
    level = std::exp2(std::ceil(std::log2(level)));
  bool isOtherKind =
      partition == (options.maxFactor % 2 ? Partition::FractionalEven
                                          : Partition::FractionalOdd);
  level = std::fmin(level, std::max(options.maxFactor - isOtherKind, 1u));
  // An inside of one segment would have no vertex to join the edges to.
  if (isInside)
    level = std::fmax(level, 1 + 1e-9);
  unsigned count = std::ceil(level);
  if (partition == Partition::FractionalEven) {
    level = std::fmax(level, 2);
    count += count % 2;
  } else if (partition == Partition::FractionalOdd) {
    count |= 1;
  } else {
    level = count;
  }
  // Tessellators blend either the numbers of segments or their lengths.
  if (!(liberty & 4) && count > 2)
    level = 1 / std::lerp(1.0 / count, 1.0 / (count - 2), (count - level) / 2);
  Cuts cuts(count + 1, 0.5);
  // Two segments, one in each half, are what the others leave.
  unsigned shorter = liberty & 2 ? 0 : count / 2 - 1;
  double at = 0;
  for (unsigned index = 0; 2 * index < count; ++index) {
    cuts[index] = at;
    cuts[count - index] = 1 - at;
    at += index == shorter ? (1 - (count - 2.0) / level) / 2 : 1 / level;
  }
  return cuts;
}

static Texel mix(const Texel &from, const Texel &to, double weight) {
  Texel mixed = {};
  for (unsigned axis : seq(3))
    mixed[axis] = float(from[axis] * (1 - weight) + to[axis] * weight);
  return mixed;
}

static Row cutLine(const Texel &from, const Texel &to, ArrayRef<double> cuts) {
  Row row;
  double length = cuts.back() - cuts.front();
  for (double cut : cuts)
    row.push_back(mix(from, to, length ? (cut - cuts.front()) / length : 0));
  return row;
}

void Tessellator::add(const Texel &a, const Texel &b, const Texel &c) {
  double area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
  bool keepsOrder =
      (area < 0) == (options.patchWinding == PatchWinding::Clockwise);
  triangles.push_back({a, keepsOrder ? b : c, keepsOrder ? c : b});
}

/// Fills the strip between two rows that run the same way.
void Tessellator::stitch(const Row &outer, const Row &inner) {
  for (size_t a = 0, b = 0; a + 1 < outer.size() || b + 1 < inner.size();) {
    size_t left = (a + 1) * inner.size(), right = (b + 1) * outer.size();
    if (b + 1 == inner.size() ||
        (a + 1 < outer.size() && left < right + liberty % 2)) {
      add(outer[a], outer[a + 1], inner[b]);
      ++a;
    } else {
      add(outer[a], inner[b + 1], inner[b]);
      ++b;
    }
  }
}

void Tessellator::fillTriangle(ArrayRef<double> factors) {
  // Edge n lies opposite corner n.
  auto getCorner = [](unsigned corner, double inset) {
    Texel at = {2 * inset / 3, 2 * inset / 3, 2 * inset / 3};
    at[corner % 3] = 1 - 4 * inset / 3;
    return at;
  };
  auto getEdge = [&](unsigned edge, ArrayRef<double> cuts) {
    return cutLine(getCorner(edge + 1, cuts[0]), getCorner(edge + 2, cuts[0]),
                   cuts);
  };
  Cuts inside = divide(factors[3], /*isInside=*/true);
  ArrayRef<double> ring;
  for (unsigned edge : seq(3)) {
    Row outer = getEdge(edge, divide(factors[edge], /*isInside=*/false));
    for (ring = inside; ring.size() > 2;) {
      ring = ring.drop_front().drop_back();
      Row inner = getEdge(edge, ring);
      stitch(std::exchange(outer, inner), inner);
    }
  }
  if (ring.size() == 2)
    add(getCorner(0, ring[0]), getCorner(1, ring[0]), getCorner(2, ring[0]));
}

void Tessellator::fillQuad(ArrayRef<double> factors) {
  std::array<Cuts, 2> inside;
  for (auto [cuts, factor] : zip(inside, factors.take_back(2)))
    cuts = ArrayRef(divide(factor, /*isInside=*/true))
               .drop_front()
               .drop_back()
               .vec();
  // A row along an axis, at a place on the other.
  auto getRow = [](unsigned axis, ArrayRef<double> cuts, double across) {
    Row row;
    for (double cut : cuts)
      row.push_back(axis ? Texel{across, cut} : Texel{cut, across});
    return row;
  };
  // The edges are u = 0, v = 0, u = 1 and v = 1.
  for (unsigned edge : seq(4)) {
    unsigned axis = 1 - edge % 2;
    stitch(
        getRow(axis, divide(factors[edge], /*isInside=*/false), edge >= 2),
        getRow(axis, inside[axis],
               edge < 2 ? inside[1 - axis].front() : inside[1 - axis].back()));
  }
  for (auto [top, bottom] : zip(inside[1], drop_begin(inside[1])))
    stitch(getRow(0, inside[0], top), getRow(0, inside[0], bottom));
}

std::vector<DomainTriangle>
tessellate(ArrayRef<double> factors, const Options &options, unsigned liberty) {
  bool isQuad = factors.size() == 6;
  if (!all_of(factors.take_front(3 + isQuad),
              [](double factor) { return factor > 0; }))
    return {};
  Tessellator tessellator{options, liberty};
  if (any_of(factors, [&](double factor) {
        return tessellator.divide(factor, false).size() > 2;
      }))
    isQuad ? tessellator.fillQuad(factors) : tessellator.fillTriangle(factors);
  else if (isQuad)
    tessellator.stitch({{0, 0}, {1, 0}}, {{0, 1}, {1, 1}});
  else
    tessellator.add({1, 0, 0}, {0, 1, 0}, {0, 0, 1});
  return tessellator.triangles;
}

} // namespace mlir::air::reference
