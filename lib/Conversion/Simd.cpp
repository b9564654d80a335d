// SIMD-groups on subgroups of 32 lanes, or on clusters of 32 in wider ones.
#include "Conversion/Converter.h"

namespace mlir::air {

constexpr unsigned width = 32;

/// The bits of this thread's SIMD-group.
Value Converter::ballot(Value condition) {
  Value words = createInst(*this, loc, "OpGroupNonUniformBallot",
                           withLanes(getI32Type(), 4),
                           {i32(int(spirv::Scope::Subgroup)), condition});
  // A fragment's quads work with whatever subgroups the device picks.
  if (options.subgroupSize == width &&
      (entry.getStage() != Stage::Fragment || options.target == Target::Metal))
    return extract(words, 0);
  Value cluster = emit("spirv.ShiftRightLogical", getI32Type(),
                       {readBuiltin("subgroup_lane", getI32Type()), i32(5)});
  return emit("spirv.VectorExtractDynamic", getI32Type(), {words, cluster});
}

static std::string getInstruction(Combine kind, bool isFloat) {
  // In the order of Combine.
  static constexpr StringLiteral names[] = {
      "IAdd",       "",     "IMul", "BitwiseAnd", "BitwiseOr",
      "BitwiseXor", "SMin", "SMax", "UMin",       "UMax"};
  StringRef name = names[int(kind)];
  return ("OpGroupNonUniform" + (isFloat ? "F" + name.drop_front() : "" + name))
      .str();
}

/// Before SPIR-V 1.5 a broadcast's lane is a constant, and since then uniform.
void Converter::convertQuadShuffle(ShuffleOp op) {
  Value value = get(op.getValue());
  std::array<Value, 4> others;
  auto read = [&](unsigned lane) {
    if (!others[lane])
      others[lane] = createInst(
          *this, loc, "OpGroupNonUniformQuadBroadcast", value.getType(),
          {i32(int(spirv::Scope::Subgroup)), value, i32(lane)});
    return others[lane];
  };
  for (auto [source, result] : llvm::zip(op.getLanes(), op.getResults())) {
    std::optional<int64_t> fixed = matchInteger(source);
    Value chosen = read(fixed.value_or(0) & 3);
    for (unsigned lane = 1; !fixed && lane < 4; ++lane) {
      Value isIt = emit("spirv.IEqual", getI1Type(), {get(source), i32(lane)});
      chosen = select(isIt, read(lane), chosen);
    }
    values[result] = chosen;
  }
}

void Converter::convertSimd(Operation *op) {
  if (auto shuffle = dyn_cast<ShuffleOp>(op); shuffle && shuffle.getQuad())
    return convertQuadShuffle(shuffle);
  Value value = get(op->getOperand(0));
  if (isa<BallotOp>(op)) {
    values[op->getResult(0)] = ballot(value);
    return;
  }
  Type type = value.getType(), integer = getI32Type();
  Value scope = i32(int(spirv::Scope::Subgroup)), first;
  if (options.subgroupSize > width)
    first = emit("spirv.BitwiseAnd", integer,
                 {readBuiltin("subgroup_lane", integer), i32(-32)});

  if (auto shuffle = dyn_cast<ShuffleOp>(op)) {
    if (!shuffle.getAllActive() && activeLanes.first != getBlock())
      activeLanes = {getBlock(), ballot(constant(getI1Type(), 1))};
    for (auto [source, result] :
         llvm::zip(shuffle.getLanes(), shuffle.getResults())) {
      Value lane = get(source);
      Value other = createInst(
          *this, loc, "OpGroupNonUniformShuffle", type,
          {scope, value,
           first ? emit("spirv.BitwiseOr", integer, {first, lane}) : lane});
      if (!shuffle.getAllActive()) {
        Value bit = emit("spirv.BitwiseAnd", integer,
                         {emit("spirv.ShiftRightLogical", integer,
                               {activeLanes.second, lane}),
                          i32(1)});
        other = select(emit("spirv.INotEqual", getI1Type(), {bit, i32(0)}),
                       other, constant(type, 0));
      }
      values[result] = other;
    }
    return;
  }

  auto scan = cast<ScanOp>(op);
  std::string name = getInstruction(scan.getKind(), type.isF32());
  // Extent is in the order of GroupOperation.
  auto combine = [&](Value input) {
    return createInst(*this, loc, name, type, {scope, input},
                      uint32_t(scan.getExtent()));
  };
  Value result;
  if (!first) {
    result = combine(value);
  } else if (scan.getExtent() == Extent::All) {
    result = createInst(*this, loc, name, type, {scope, value, i32(width)},
                        uint32_t(spirv::GroupOperation::ClusteredReduce));
  } else {
    // Vulkan scans no clusters, so each takes a turn while the others add
    // nothing.
    Value identity = constant(getIdentity(scan.getKind(), type));
    for (unsigned start = 0; start < options.subgroupSize; start += width) {
      Value isOurs = emit("spirv.IEqual", getI1Type(), {first, i32(start)});
      Value partial = combine(select(isOurs, value, identity));
      result = result ? select(isOurs, partial, result) : partial;
    }
  }
  values[scan] = result;
}

} // namespace mlir::air
