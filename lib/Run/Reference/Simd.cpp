// SIMD-group and quad operations, and the SIMD-group's matrices and copies.
#include "Run/Reference/Operation.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace mlir::air::reference {
namespace {

/// The active lanes of one SIMD-group or quad.
struct Team {
  Lanes lanes;
  unsigned first, mask;

  bool isActive(uint64_t position) const {
    return position < simdWidth && mask >> position & 1;
  }
  uint64_t read(const Register &value, uint64_t position,
                unsigned index) const {
    return isActive(position) ? value.get(first + position, index) : 0;
  }
};

} // namespace

static Step eachTeam(unsigned size, std::function<void(const Team &)> body) {
  return [=](Lanes lanes) {
    while (!lanes.empty()) {
      Team team{{}, lanes[0] / size * size, 0};
      team.lanes = lanes.take_while(
          [&](unsigned lane) { return lane < team.first + size; });
      for (unsigned lane : team.lanes)
        team.mask |= 1u << (lane - team.first);
      body(team);
      lanes = lanes.drop_front(team.lanes.size());
    }
  };
}

/// A step that sets each scalar of the result to `body(team, lane, index)`.
static Step
eachMember(const Operation &op, unsigned size,
           std::function<uint64_t(const Team &, unsigned, unsigned)> body) {
  return eachTeam(size, [body, result = op.result](const Team &team) {
    for (unsigned lane : team.lanes)
      for (unsigned index = 0; index < result.count; ++index)
        result.set(lane, index, body(team, lane, index));
  });
}

static Step decodeReduction(const Operation &op, StringRef name,
                            unsigned size) {
  bool isInclusive = name.consume_front("prefix_inclusive_"),
       isExclusive = name.consume_front("prefix_exclusive_");
  Register value = op[0], result = op.result;
  Combiner combine = getCombiner(name, value, op.isSigned());
  bool isScan = isInclusive || isExclusive,
       accumulates = name == "sum" || name == "product";
  if (!combine || (isScan && !accumulates) ||
      is_contained({"add", "sub", "mul"}, name))
    return op.refuse();
  uint64_t identity = value.real ? encodeFloat(*value.real, name == "product")
                                 : name == "product";
  bool rounds = value.real && accumulates;
  return eachTeam(size, [=, &machine = op.machine](const Team &team) {
    for (unsigned index = 0; index < result.count; ++index) {
      uint64_t total = identity;
      for (size_t turn = 0; turn < team.lanes.size(); ++turn) {
        unsigned lane =
            team.lanes[isScan ? turn
                              : machine.reorder(turn, team.lanes.size())];
        uint64_t before = total;
        total = turn ? combine(total, value.get(lane, index))
                     : value.get(lane, index);
        if (rounds && turn && machine.variant[Liberty::Rounding])
          total = encodeFloat(
              *value.real,
              machine.perturb(decodeFloat(*value.real, total), value.real));
        result.set(lane, index, isExclusive ? before : total);
      }
      for (unsigned lane : isScan ? Lanes() : team.lanes)
        result.set(lane, index, total);
    }
  });
}

static Step decodeFill(const Operation &op, unsigned size, bool isUp) {
  std::optional<Register> modulo =
      op.operands.size() > 3 ? std::optional(op[3]) : std::nullopt;
  return eachMember(
      op, size,
      [=, data = op[0], fill = op[1],
       delta = op[2]](const Team &team, unsigned lane, unsigned index) {
        int run = std::clamp<uint64_t>(modulo ? modulo->get(lane) : size, 1,
                                       size),
            position = lane - team.first;
        int source =
            position % run + (isUp ? -1 : 1) * int(uint16_t(delta.get(lane)));
        return team.read(source >= 0 && source < run ? data : fill,
                         position - position % run + (source % run + run) % run,
                         index);
      });
}

static std::optional<Step> decodeShuffle(const Operation &op, StringRef name,
                                         unsigned size) {
  using Source = int (*)(int position, int operand);
  Source up = [](int position, int delta) { return position - delta; };
  Source down = [](int position, int delta) { return position + delta; };
  Source source =
      StringSwitch<Source>(name)
          .Cases({"shuffle", "broadcast"}, [](int, int lane) { return lane; })
          .Case("shuffle_xor",
                [](int position, int mask) { return position ^ mask; })
          .Cases({"shuffle_up", "shuffle_rotate_up"}, up)
          .Cases({"shuffle_down", "shuffle_rotate_down"}, down)
          .Default(nullptr);
  if (!source)
    return std::nullopt;
  bool keepsOwn = name == "shuffle_up" || name == "shuffle_down",
       wraps = name.contains("rotate");
  return eachMember(op, size,
                    [=, &machine = op.machine, value = op[0], operand = op[1]](
                        const Team &team, unsigned lane, unsigned index) {
                      unsigned position = source(lane - team.first,
                                                 uint16_t(operand.get(lane)));
                      if (position >= size && keepsOwn)
                        return value.get(lane, index);
                      if (position >= size && !wraps &&
                          machine.variant[Liberty::Uninitialized])
                        return machine.getGarbage();
                      return team.read(value, position % size, index);
                    });
}

static std::optional<Step> decodeVote(const Operation &op, StringRef name,
                                      unsigned size) {
  if (name == "is_first")
    return eachMember(op, size, [](const Team &team, unsigned lane, unsigned) {
      return lane == team.lanes[0];
    });
  if (name == "active_threads_mask")
    return eachMember(op, size, [](const Team &team, unsigned, unsigned) {
      return team.mask;
    });
  if (name == "is_helper_thread")
    return eachScalar(op.result,
                      [&machine = op.machine](unsigned lane, unsigned) {
                        return bool(machine.isHelper[lane]);
                      });
  if (name == "vote_all" || name == "vote_any")
    return eachScalar(op.result, [votes = op[0], isAll = name == "vote_all",
                                  all = maskTrailingOnes<uint64_t>(size)](
                                     unsigned lane, unsigned) {
      return isAll ? (votes.get(lane) & all) == all
                   : (votes.get(lane) & all) != 0;
    });
  if (name != "ballot" && name != "all" && name != "any")
    return std::nullopt;
  return eachTeam(size,
                  [name, test = op[0], result = op.result](const Team &team) {
                    uint64_t votes = 0;
                    for (unsigned lane : team.lanes)
                      votes |= (test.get(lane) & 1) << (lane - team.first);
                    votes = name == "all"   ? votes == team.mask
                            : name == "any" ? votes != 0
                                            : votes;
                    for (unsigned lane : team.lanes)
                      result.set(lane, 0, votes);
                  });
}

std::optional<Step> decodeSimd(const Operation &op) {
  StringRef name = op.stem;
  if (name == "get_simdgroup_size")
    return eachScalar(op.result, [](unsigned, unsigned) { return simdWidth; });
  if (name == "is_uniform")
    return eachTeam(simdWidth,
                    [value = op[0], result = op.result](const Team &team) {
                      bool isUniform = true;
                      for (unsigned lane : team.lanes)
                        for (unsigned index = 0; index < value.count; ++index)
                          isUniform &= value.get(lane, index) ==
                                       value.get(team.lanes[0], index);
                      for (unsigned lane : team.lanes)
                        result.set(lane, 0, isUniform);
                    });
  unsigned size = name.consume_front("simd_")   ? simdWidth
                  : name.consume_front("quad_") ? 4
                                                : 0;
  if (!size)
    return std::nullopt;
  if (name == "broadcast_first")
    return eachMember(
        op, size, [value = op[0]](const Team &team, unsigned, unsigned index) {
          return value.get(team.lanes[0], index);
        });
  if (name.consume_front("shuffle_and_fill_"))
    return name == "up" || name == "down" ? decodeFill(op, size, name == "up")
                                          : op.refuse();
  for (auto decode : {decodeShuffle, decodeVote})
    if (std::optional<Step> step = decode(op, name, size))
      return step;
  return decodeReduction(op, name, size);
}

// A lane holds the cell at this row and column, and the one to its right.
static unsigned getRow(unsigned lane) {
  return (lane >> 1 & 3) + 4 * (lane >> 4 & 1);
}
static unsigned getColumn(unsigned lane) {
  return 2 * (lane & 1) + 4 * (lane >> 3 & 1);
}

/// Of 8x8 matrices, or of the 16x16 ones that linking makes of tensors. Those
/// come with three flags: two transpositions, and whether rows are split.
static Step decodeMultiply(const Operation &op, unsigned order) {
  std::array<Register, 3> flags;
  if (order == 16)
    flags = {op[3], op[4], op[5]};
  return eachTeam(simdWidth, [=, &machine = op.machine, a = op[0], b = op[1],
                              c = op[2], result = op.result](const Team &team) {
    auto has = [&](unsigned flag) {
      return order == 16 && flags[flag].get(team.lanes[0]);
    };
    auto locate = [&](unsigned lane, unsigned cell, bool isTransposed) {
      unsigned row = getRow(lane) + cell / 4 * 8;
      unsigned column = order == 16 && !has(2)
                            ? 2 * getColumn(lane) + cell % 4
                            : getColumn(lane) + cell % 2 + cell / 2 % 2 * 8;
      return isTransposed ? std::pair(column, row) : std::pair(row, column);
    };
    unsigned cells = order * order / simdWidth;
    double left[16][16] = {}, right[16][16] = {};
    for (unsigned lane : team.lanes)
      for (unsigned cell : seq(cells)) {
        auto [row, column] = locate(lane, cell, has(0));
        left[row][column] = a.getReal(lane, cell);
        std::tie(row, column) = locate(lane, cell, has(1));
        right[row][column] = b.getReal(lane, cell);
      }
    for (unsigned lane : team.lanes)
      for (unsigned cell : seq(cells)) {
        double sum = c.getReal(lane, cell);
        // A device's products and partial sums may overflow a float.
        auto narrow = [&](double x) {
          return machine.variant[Liberty::Rounding] % 2 ? float(x) : x;
        };
        auto [row, column] = locate(lane, cell, false);
        for (unsigned k : seq(order))
          sum = narrow(machine.perturb(
              sum + narrow(left[row][k] * right[k][column]), result.real));
        result.setReal(lane, cell, sum);
      }
  });
}

static Step decodeTransfer(const Operation &op, bool stores) {
  Register matrix = stores ? op[0] : op.result, pointer = op[stores];
  Register second = op[stores + 1], third = op[stores + 2],
           fourth = op[stores + 3];
  return eachLane([=, &machine = op.machine](unsigned lane) {
    for (unsigned cell : {0, 1}) {
      uint64_t row = getRow(lane), column = getColumn(lane) + cell, index;
      if (second.count == 2) { // extent, stride, origin
        index = (row + fourth.get(lane, 1)) * third.get(lane, 1) +
                (column + fourth.get(lane, 0)) * third.get(lane, 0);
      } else { // pitch, origin, transpose
        if (fourth.get(lane))
          std::swap(row, column);
        index = (row + third.get(lane, 1)) * second.get(lane) + column +
                third.get(lane, 0);
      }
      uint64_t address =
          Memory::advance(pointer.get(lane), index * (matrix.width / 8));
      if (stores)
        machine.store(lane, address, matrix, matrix.get(lane, cell));
      else
        matrix.set(lane, cell, machine.load(lane, address, matrix));
    }
  });
}

static void copyElement(Machine &machine, unsigned lane, uint64_t to,
                        uint64_t from, uint64_t size) {
  machine.countIterations(lane, 0, size);
  Span source = machine.locate(lane, from, size, false),
       target = machine.locate(lane, to, size, true);
  if (target && source)
    std::memmove(target.bytes, source.bytes, size);
  else if (target)
    std::memset(target.bytes, 0, size);
}

static Step decodeTileCopy(const Operation &op) {
  enum {
    Size,
    To = 2,
    ToPitch,
    ToStride,
    ToTile,
    From,
    FromPitch,
    FromStride,
    FromTile,
    Offset,
    Clamp
  };
  op[Clamp];
  return eachTeam(simdWidth, [&machine = op.machine,
                              in = op.operands](const Team &team) {
    unsigned lane = team.lanes[0];
    uint64_t size = in[Size].get(lane), width = in[ToTile].get(lane, 0),
             height = in[ToTile].get(lane, 1);
    if (SaturatingMultiply(width, height) > machine.memory.job.maxSteps)
      return machine.fault(lane, "runaway loop: the tile is too large");
    for (uint64_t cell = 0; cell < width * height; ++cell) {
      uint64_t position[2] = {cell % width, cell / width}, source[2];
      bool isZero = false;
      for (unsigned axis : {0, 1}) {
        int64_t wanted = position[axis] + in[Offset].get(lane, axis),
                last = in[FromTile].get(lane, axis) - 1;
        source[axis] = std::max<int64_t>(std::min(wanted, last), 0);
        isZero |= last < 0 ||
                  (!in[Clamp].get(lane) && int64_t(source[axis]) != wanted);
      }
      auto getAddress = [&](unsigned side, uint64_t *at) {
        return Memory::advance(
            in[side].get(lane),
            (at[1] * in[side + 1].get(lane) + at[0] * in[side + 2].get(lane)) *
                size);
      };
      copyElement(machine, lane, getAddress(To, position),
                  isZero ? 0 : getAddress(From, source), size);
    }
  });
}

std::optional<Step> decodeMatrix(const Operation &op) {
  StringRef name = op.stem;
  if (name == "simdgroup_async_copy_2d")
    return decodeTileCopy(op);
  if (name == "simdgroup_async_copy_1d")
    return eachTeam(simdWidth, [&machine = op.machine, size = op[0], to = op[2],
                                from = op[3], count = op[4]](const Team &team) {
      if (unsigned lane = team.lanes[0]; count.get(lane))
        copyElement(machine, lane, to.get(lane), from.get(lane),
                    SaturatingMultiply(size.get(lane), count.get(lane)));
    });
  if (name == "simdgroup_product_16x16")
    return decodeMultiply(op, 16);
  if (!name.consume_front("simdgroup_matrix_8x8_"))
    return std::nullopt;
  if (name == "multiply_accumulate")
    return decodeMultiply(op, 8);
  if (name == "load" || name == "store")
    return decodeTransfer(op, name == "store");
  if (name != "init_diag" && name != "init_filled")
    return op.refuse();
  return eachLane([isFilled = name == "init_filled", value = op[0],
                   result = op.result](unsigned lane) {
    for (unsigned cell : {0, 1})
      result.setReal(lane, cell,
                     isFilled || getRow(lane) == getColumn(lane) + cell
                         ? value.getReal(lane)
                         : 0);
  });
}

} // namespace mlir::air::reference
