#include "Link/Tensors/Views.h"

using namespace llvm;

namespace mlir::air::link {

constexpr unsigned threadgroupSpace = 3;

std::optional<Element> parseElement(StringRef word) {
  return StringSwitch<std::optional<Element>>(word)
      .Case("f32", Element::F32)
      .Case("f16", Element::F16)
      .Cases({"b16", "bf"}, Element::BF16)
      .Case("i8", Element::I8)
      .Case("i32", Element::I32)
      .Case("fp8e4m3", Element::FP8)
      .Default(std::nullopt);
}

Element nextElement(TensorCall &call) {
  constexpr uint32_t codes[] = {0x10000020, 0x10000010, 0x90000010,
                                0x20000008, 0x20000020, 0x10000008};
  auto code = uint32_t(call.nextConstant());
  if (!is_contained(codes, code))
    call.refuse("has the unknown element type 0x" + Twine::utohexstr(code));
  return Element(find(codes, code) - codes);
}

Type *getStoredType(Element element, LLVMContext &context) {
  switch (element) {
  case Element::F32:
    return Type::getFloatTy(context);
  case Element::F16:
    return Type::getHalfTy(context);
  case Element::BF16:
    return Type::getBFloatTy(context);
  case Element::I8:
  case Element::FP8:
    return Type::getInt8Ty(context);
  case Element::I32:
    return Type::getInt32Ty(context);
  }
  llvm_unreachable("unknown element");
}

//===-- Tensors in memory -------------------------------------------------===//

/// Visits each field with its type and its place in the variable.
template <typename Self, typename Visit>
static void forEachField(Self &tensor, TensorCall &call, Value *variable,
                         Visit visit) {
  auto field = [&](auto &value, Type *type, unsigned offset) {
    visit(value, type, call.at(call.getInt8Ty(), variable, offset));
  };
  field(tensor.inDevice, call.getPtrTy(Device), 0);
  field(tensor.inThreadgroup, call.getPtrTy(threadgroupSpace), 8);
  field(tensor.scales, call.getPtrTy(Device), 16);
  field(tensor.scalesInRow, call.getInt32Ty(), 24);
  for (auto [index, axis] : enumerate(tensor.axes)) {
    field(axis.extent, call.getInt32Ty(), Tensor::getBytes(index));
    field(axis.stride, call.getInt32Ty(), Tensor::getBytes(index) + 4);
    field(axis.origin, call.getInt32Ty(), Tensor::getBytes(index) + 8);
  }
}

Tensor Tensor::load(TensorCall &call, Value *variable, unsigned rank) {
  Tensor tensor{};
  tensor.axes.resize(rank);
  forEachField(tensor, call, variable,
               [&](Value *&value, Type *type, Value *place) {
                 value = call.CreateLoad(type, place);
               });
  return tensor;
}

void Tensor::store(TensorCall &call, Value *variable) const {
  forEachField(*this, call, variable, [&](Value *value, Type *, Value *place) {
    call.CreateStore(value, place);
  });
}

MatrixView::MatrixView(TensorCall &call, StringRef place, Element element,
                       unsigned rank)
    : tensor(Tensor::load(call, call.nextPointer(), rank)),
      data(place == "dv" ? tensor.inDevice : tensor.inThreadgroup),
      element(element),
      getIndices([](Value *row) { return SmallVector<Value *, 3>{row}; }) {
  constexpr int inlineKind = 2;
  if (call.nextConstant() != inlineKind)
    call.refuse(
        "takes a tensor that the host has made, which is not supported");
}

void MatrixView::bound(TensorCall &call, unsigned axis, int64_t count) {
  Value *&extent = tensor.axes[axis].extent;
  if (count >= 0)
    extent = call.CreateSelect(call.CreateICmpSLT(extent, call.getInt32(count)),
                               extent, call.getInt32(count));
}

/// How many of a lane's cells are neighbours in a row.
static unsigned getRun(const TensorCall &call) {
  return call.layout == TensorLayout::Quads ? 4 : 2;
}

/// Where a slot of this lane lies in a fragment.
static std::pair<Value *, Value *> locateSlot(TensorCall &c, Value *lane,
                                              Value *slot) {
  auto bits = [&](Value *number, unsigned shift, unsigned mask) {
    return c.CreateAnd(c.CreateLShr(number, shift), mask);
  };
  Value *row = c.CreateOr(bits(lane, 1, 3), bits(lane, 2, 4));
  Value *quarter = c.CreateOr(bits(lane, 0, 1), bits(lane, 2, 2));
  Value *step =
      c.layout == TensorLayout::Quads
          ? bits(slot, 0, 3)
          : c.CreateOr(bits(slot, 0, 1), c.times(bits(slot, 0, 2), 4));
  return {c.CreateAdd(row, c.times(bits(slot, 0, 4), 2)),
          c.CreateAdd(c.times(quarter, getRun(c)), step)};
}

namespace {
/// Cells of a lane that are neighbours in a row.
struct Run {
  Run(TensorCall &c, Value *lane, const Fragment &fragment, unsigned slot)
      : c(c), view(*fragment.view),
        type(getStoredType(view.element, c.getContext())) {
    auto [row, first] = locateSlot(c, lane, c.getInt32(slot));
    column = c.CreateAdd(fragment.column, first);
    indices = view.getIndices(c.CreateAdd(fragment.row, row));
    const Tensor::Axis &columns = view.tensor.axes[0];
    offset = c.CreateMul(c.CreateAdd(columns.origin, column), columns.stride);
    hasRow = c.getTrue();
    for (auto [index, axis] :
         zip_equal(indices, drop_begin(view.tensor.axes))) {
      offset = c.CreateAdd(
          offset, c.CreateMul(c.CreateAdd(axis.origin, index), axis.stride));
      hasRow =
          c.CreateAnd(hasRow, c.CreateAnd(c.CreateICmpSGE(index, c.getInt32(0)),
                                          c.CreateICmpSLT(index, axis.extent)));
    }
  }

  Value *has(unsigned cell) const {
    return c.CreateAnd(hasRow, c.CreateICmpSLT(c.add(column, cell),
                                               view.tensor.axes[0].extent));
  }
  /// Whether it can be moved as one vector.
  Value *isWhole() const {
    return c.CreateAnd(
        has(getRun(c) - 1),
        c.CreateICmpEQ(view.tensor.axes[0].stride, c.getInt32(1)));
  }
  Value *pointTo(unsigned cell) const {
    Value *index =
        cell ? c.CreateAdd(offset, c.times(view.tensor.axes[0].stride, cell))
             : offset;
    return c.CreateGEP(type, view.data, index);
  }
  Value *loadScale(unsigned cell) const {
    const Tensor &tensor = view.tensor;
    Value *block = c.CreateLShr(
        c.add(c.CreateAdd(tensor.axes[0].origin, column), cell), 5);
    Value *row = c.CreateMul(c.CreateAdd(tensor.axes[1].origin, indices[0]),
                             tensor.scalesInRow);
    Value *code = c.CreateZExt(
        c.CreateLoad(c.getInt8Ty(), c.CreateGEP(c.getInt8Ty(), tensor.scales,
                                                c.CreateAdd(row, block))),
        c.getInt32Ty());
    // The least is a denormal and the greatest no number, which one bit makes
    // of both.
    Value *isEnd =
        c.CreateOr(c.CreateIsNull(code), c.CreateICmpEQ(code, c.getInt32(255)));
    return c.CreateBitCast(
        c.CreateOr(c.CreateShl(code, 23),
                   c.CreateShl(c.CreateZExt(isEnd, c.getInt32Ty()), 22)),
        c.getFloatTy());
  }
  Type *getVectorType() const { return FixedVectorType::get(type, getRun(c)); }
  Align getAlignment() const { return Align(type->getScalarSizeInBits() / 8); }

  TensorCall &c;
  const MatrixView &view;
  Type *type;
  Value *column, *offset, *hasRow;
  SmallVector<Value *, 3> indices;
};
} // namespace

/// Inside a tensor, and so nearly always, runs are moved whole. One branch for
/// all of them lets the device have all their loads under way at once.
static void forEachRun(
    TensorCall &c, ArrayRef<Fragment> fragments,
    function_ref<void(const Run &, unsigned slot)> moveWhole,
    function_ref<void(const Run &, unsigned slot, unsigned cell)> moveCell) {
  SmallVector<Run, 0> runs;
  Value *lane = c.getLane(), *areWhole = c.getTrue();
  for (const Fragment &fragment : fragments)
    for (unsigned slot = 0; slot < Fragment::slots; slot += getRun(c))
      areWhole = c.CreateAnd(
          areWhole, runs.emplace_back(c, lane, fragment, slot).isWhole());
  c.branch(
      areWhole,
      [&] {
        for (auto [index, run] : enumerate(runs))
          moveWhole(run, index * getRun(c));
      },
      [&] {
        for (auto [index, run] : enumerate(runs))
          for (unsigned cell : seq(getRun(c)))
            c.branch(run.has(cell),
                     [&] { moveCell(run, index * getRun(c), cell); });
      });
}

/// Four bits of exponent and three of mantissa, with one NaN and no infinity.
static Value *decodeFP8(TensorCall &c, Value *byte) {
  Value *bits = c.CreateZExt(byte, c.getInt32Ty()),
        *size = c.CreateAnd(bits, 0x7f);
  Value *normal =
      c.CreateBitCast(c.add(c.CreateShl(size, 20), 120 << 23), c.getFloatTy());
  Value *small = c.CreateFMul(c.CreateUIToFP(size, c.getFloatTy()),
                              ConstantFP::get(c.getFloatTy(), 0x1p-9));
  Value *number = c.CreateSelect(
      c.CreateICmpEQ(size, c.getInt32(0x7f)),
      ConstantFP::getNaN(c.getFloatTy()),
      c.CreateSelect(c.CreateICmpULT(size, c.getInt32(8)), small, normal));
  return c.CreateSelect(c.CreateICmpEQ(bits, size), number,
                        c.CreateFNeg(number));
}

SmallVector<Value *> loadFragments(TensorCall &c, ArrayRef<Fragment> fragments,
                                   bool forProduct) {
  // A variable for each run, and for each scale.
  SmallVector<AllocaInst *> cells, scales;
  unsigned run = getRun(c);
  auto addZero = [&](Type *type) {
    AllocaInst *variable = c.addVariable(type);
    c.CreateStore(Constant::getNullValue(type), variable);
    return variable;
  };
  for (const Fragment &fragment : fragments)
    for (unsigned slot : seq(Fragment::slots)) {
      cells.push_back(slot % run ? cells.back()
                                 : addZero(FixedVectorType::get(
                                       getStoredType(fragment.view->element,
                                                     c.getContext()),
                                       run)));
      scales.push_back(fragment.view->isScaled ? addZero(c.getFloatTy())
                                               : nullptr);
    }
  auto loadScale = [&](const Run &from, unsigned slot, unsigned cell) {
    if (from.view.isScaled)
      c.CreateStore(from.loadScale(cell), scales[slot + cell]);
  };
  forEachRun(
      c, fragments,
      [&](const Run &from, unsigned slot) {
        c.CreateStore(c.CreateAlignedLoad(from.getVectorType(), from.pointTo(0),
                                          from.getAlignment()),
                      cells[slot]);
        for (unsigned cell : seq(run))
          loadScale(from, slot, cell);
      },
      [&](const Run &from, unsigned slot, unsigned cell) {
        c.CreateStore(c.CreateLoad(from.type, from.pointTo(cell)),
                      c.at(from.type, cells[slot], cell));
        loadScale(from, slot, cell);
      });

  SmallVector<Value *> values;
  for (auto [index, variable] : enumerate(cells)) {
    const MatrixView &view = *fragments[index / Fragment::slots].view;
    Value *cell = c.CreateExtractElement(
        c.CreateLoad(variable->getAllocatedType(), variable), index % run);
    if (forProduct && view.element == Element::FP8)
      cell = view.isScaled ? decodeFP8(c, cell)
                           : c.CreateFPTrunc(decodeFP8(c, cell), c.getHalfTy());
    if (forProduct && view.element == Element::I8)
      cell = c.CreateSIToFP(cell, c.getHalfTy());
    if (view.isScaled)
      cell = c.CreateFMul(convertCells(c, cell, c.getFloatTy()),
                          c.CreateLoad(c.getFloatTy(), scales[index]));
    if (index % Fragment::slots == 0)
      values.push_back(PoisonValue::get(
          FixedVectorType::get(cell->getType(), Fragment::slots)));
    values.back() =
        c.CreateInsertElement(values.back(), cell, index % Fragment::slots);
  }
  return values;
}

void storeFragments(TensorCall &c, ArrayRef<Fragment> fragments,
                    ArrayRef<Value *> values) {
  forEachRun(
      c, fragments,
      [&](const Run &to, unsigned slot) {
        auto lanes = to_vector(seq<int>(slot % Fragment::slots,
                                        slot % Fragment::slots + getRun(c)));
        c.CreateAlignedStore(
            c.CreateShuffleVector(values[slot / Fragment::slots], lanes),
            to.pointTo(0), to.getAlignment());
      },
      [&](const Run &to, unsigned slot, unsigned cell) {
        c.CreateStore(c.CreateExtractElement(values[slot / Fragment::slots],
                                             slot % Fragment::slots + cell),
                      to.pointTo(cell));
      });
}

//===-- Cooperative tensors -----------------------------------------------===//

Cooperative::Cooperative(TensorCall &call, int64_t rows, int64_t columns,
                         int64_t threads)
    : rows(rows), columns(columns), groups(threads / 32) {
  constexpr int64_t longestSide = 4096, mostFragments = 64;
  if (threads < 32 || threads > 1024 || threads % 32)
    call.refuse("is run by " + Twine(threads) +
                " threads, and only whole SIMD-groups are supported");
  if (std::min(rows, columns) < 1 || std::max(rows, columns) > longestSide)
    call.refuse("has a cooperative tensor of " + Twine(rows) + " x " +
                Twine(columns) + " cells");
  // The fewest fragments, and of those the squarest, which load the least.
  for (unsigned wide = 1; wide <= groups; ++wide) {
    unsigned height = divideCeil(rows, Fragment::side * (groups / wide));
    unsigned width = divideCeil(columns, Fragment::side * wide);
    if (groups % wide == 0 &&
        (!down || std::pair(height * width, height + width) <
                      std::pair(down * across, down + across)))
      std::tie(groupsAcross, down, across) = std::tuple(wide, height, width);
  }
  if (countFragments() > mostFragments)
    call.refuse("gives a thread more than the limit of " +
                Twine(mostFragments * Fragment::slots) + " cells");
}

std::pair<Value *, Value *> Cooperative::getCorner(TensorCall &c) const {
  if (groups == 1)
    return {c.getInt32(0), c.getInt32(0)};
  Value *group = c.CreateURem(
      c.callAir("get_simdgroup_index_in_threadgroup.u.i32", c.getInt32Ty(), {}),
      c.getInt32(groups));
  return {c.times(c.CreateUDiv(group, c.getInt32(groupsAcross)),
                  Fragment::side * down),
          c.times(c.CreateURem(group, c.getInt32(groupsAcross)),
                  Fragment::side * across)};
}

std::pair<Value *, Value *> Cooperative::locate(TensorCall &c,
                                                Value *slot) const {
  auto [top, left] = getCorner(c);
  Value *fragment = c.CreateUDiv(slot, c.getInt32(Fragment::slots));
  if (c.layout == TensorLayout::Pairs) {
    Value *half = c.getInt32(countSlots() / 2);
    fragment = c.CreateLShr(c.CreateURem(slot, half), 2);
    slot =
        c.CreateOr(c.CreateAnd(slot, 3), c.times(c.CreateUDiv(slot, half), 4));
  }
  auto [row, column] = locateSlot(c, c.getLane(), slot);
  return {c.CreateAdd(c.CreateAdd(top, row),
                      c.times(c.CreateUDiv(fragment, c.getInt32(across)),
                              Fragment::side)),
          c.CreateAdd(c.CreateAdd(left, column),
                      c.times(c.CreateURem(fragment, c.getInt32(across)),
                              Fragment::side))};
}

SmallVector<Fragment> Cooperative::listFragments(TensorCall &c,
                                                 const MatrixView &view) const {
  auto [top, left] = getCorner(c);
  SmallVector<Fragment> fragments;
  for (unsigned index : seq(countFragments()))
    fragments.push_back({&view, c.add(top, index / across * Fragment::side),
                         c.add(left, index % across * Fragment::side)});
  return fragments;
}

Value *convertCells(TensorCall &c, Value *value, Type *cell) {
  Type *from = value->getType();
  if (from->getScalarType() == cell)
    return value;
  if (!from->isFPOrFPVectorTy() || !cell->isFloatingPointTy())
    c.refuse("mixes integers and floats, which is not supported");
  return c.CreateFPCast(
      c.CreateFPCast(value, from->getWithNewType(c.getFloatTy())),
      from->getWithNewType(cell));
}

/// With pairs, the upper rows of all fragments come before the lower ones.
Value *Cooperative::pointTo(TensorCall &c, Value *array, Type *cell,
                            unsigned fragment, unsigned slot) const {
  return c.at(cell, array,
              c.layout == TensorLayout::Quads
                  ? fragment * Fragment::slots + slot
                  : slot / 4 * countSlots() / 2 + 4 * fragment + slot % 4);
}

// These go cell by cell, as the kernel does, so that the array becomes scalars.
Value *Cooperative::read(TensorCall &c, Value *array, Type *cell,
                         unsigned fragment) const {
  Value *value = PoisonValue::get(FixedVectorType::get(cell, Fragment::slots));
  for (unsigned slot : seq(Fragment::slots))
    value = c.CreateInsertElement(
        value, c.CreateLoad(cell, pointTo(c, array, cell, fragment, slot)),
        slot);
  return value;
}

void Cooperative::write(TensorCall &c, Value *array, Type *cell,
                        unsigned fragment, Value *value) const {
  value = convertCells(c, value, cell);
  for (unsigned slot : seq(Fragment::slots))
    c.CreateStore(c.CreateExtractElement(value, slot),
                  pointTo(c, array, cell, fragment, slot));
}

} // namespace mlir::air::link
