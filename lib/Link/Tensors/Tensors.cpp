// The functions on tensors, by name. Each reads its operands in their order,
// and gives the call's value if it has one.
#include "Link/Tensors/Tensors.h"
#include "AirDialect/Error.h"
#include "Link/Link.h"
#include "Link/Tensors/Products.h"

#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace mlir::air::link {

//===-- Tensors in memory -------------------------------------------------===//

static unsigned nextRank(TensorCall &c) {
  int64_t rank = c.nextConstant();
  if (rank < 1 || rank > Tensor::maxRank)
    c.refuse("has a tensor of rank " + Twine(rank));
  return rank;
}

static Value *loadIndex(TensorCall &c, Value *array, unsigned index) {
  return c.CreateLoad(c.getInt32Ty(), c.at(c.getInt32Ty(), array, index));
}

static Value *initTensor(TensorCall &c, StringRef place) {
  Value *variable = c.nextPointer();
  unsigned rank = nextRank(c);
  Tensor tensor{Constant::getNullValue(c.getPtrTy(Device)),
                Constant::getNullValue(c.getPtrTy(3)),
                Constant::getNullValue(c.getPtrTy(Device))};
  unsigned space = place == "local" ? 3 : Device;
  (space == Device ? tensor.inDevice : tensor.inThreadgroup) =
      c.nextPointer(space);
  Value *extents = c.nextPointer(), *strides = c.nextPointer();
  // What uses the tensor says its elements, and its scales' blocks, again.
  c.skip(1);
  if (c.remaining()) {
    Value *scales = c.nextPointer(space);
    if (space == Device)
      tensor.scales = scales;
    else if (!isa<ConstantPointerNull>(scales))
      c.refuse("has scales in threadgroup memory, which is not supported");
    c.skip(2);
  }
  for (unsigned axis : seq(rank))
    tensor.axes.push_back({loadIndex(c, extents, axis),
                           loadIndex(c, strides, axis), c.getInt32(0)});
  tensor.scalesInRow = c.CreateLShr(c.add(tensor.axes[0].extent, 31), 5);
  tensor.store(c, variable);
  return nullptr;
}

static Value *sliceTensor(TensorCall &c, StringRef) {
  Value *variable = c.nextPointer(), *source = c.nextPointer();
  Tensor tensor = Tensor::load(c, source, nextRank(c));
  Value *origins = c.nextPointer(), *extents = c.nextPointer();
  for (auto [index, axis] : enumerate(tensor.axes)) {
    axis.origin = c.CreateAdd(axis.origin, loadIndex(c, origins, index));
    axis.extent = loadIndex(c, extents, index);
  }
  tensor.store(c, variable);
  return nullptr;
}

static Value *getExtent(TensorCall &c, StringRef) {
  Value *variable = c.nextPointer();
  Tensor tensor = Tensor::load(c, variable, nextRank(c));
  Value *axis = c.nextInteger(), *extent = c.getInt32(0);
  if (c.remaining() && c.nextConstant())
    c.refuse(
        "asks for the extent of a tensor's scales, which is not supported");
  for (auto [index, each] : enumerate(tensor.axes))
    extent = c.CreateSelect(c.CreateICmpEQ(axis, c.getInt32(index)),
                            each.extent, extent);
  return extent;
}

static Value *getDescriptorSize(TensorCall &c, StringRef) {
  unsigned rank = nextRank(c);
  if (c.nextConstant() != 4)
    c.refuse(
        "has indices of another size than 32 bits, which is not supported");
  return c.getInt32(Tensor::getBytes(rank));
}

//===-- Cooperative tensors -----------------------------------------------===//

static Type *nextCell(TensorCall &c) {
  return getStoredType(nextElement(c), c.getContext());
}

static Value *getBytes(TensorCall &c, const Cooperative &tensor, Type *cell) {
  return c.getInt32(tensor.countSlots() * cell->getScalarSizeInBits() / 8);
}

static Value *clear(TensorCall &c, const Cooperative &tensor, Value *array,
                    Type *cell) {
  for (unsigned slot : seq(tensor.countSlots()))
    c.CreateStore(Constant::getNullValue(cell), c.at(cell, array, slot));
  return nullptr;
}

/// Slot -1 stands for the whole tensor.
static Value *pointToSlot(TensorCall &c, Value *array, Value *slot,
                          Type *cell) {
  return c.CreateGEP(cell, array,
                     slot == c.getInt32(-1) ? c.getInt32(0) : slot);
}

static Value *storeCoordinates(TensorCall &c, Value *array, Element index,
                               ArrayRef<Value *> all) {
  if (index != Element::I32)
    c.refuse(
        "has coordinates of another type than int, which is not supported");
  for (auto [axis, coordinate] : enumerate(all))
    c.CreateStore(coordinate, c.at(c.getInt32Ty(), array, axis));
  return nullptr;
}

namespace {
/// The operands with which each function on a tensor of `matmul2d` starts.
struct Operand {
  explicit Operand(TensorCall &c)
      : c(c), which(c.nextConstant()), op(Matmul::nextFields(c)) {
    if (which < Matmul::Left || which > Matmul::Destination)
      c.refuse("names no operand");
  }
  /// Of the three types, its own.
  Type *nextCell() const {
    return std::array{link::nextCell(c), link::nextCell(c),
                      link::nextCell(c)}[which];
  }
  Cooperative nextThreads() const {
    return op.getTensor(c, Matmul::Operand(which), c.nextConstant());
  }
  bool isHeldTransposed() const {
    return op.isHeldTransposed(c, Matmul::Operand(which));
  }

  TensorCall &c;
  int64_t which;
  Matmul op;
};
} // namespace

static Value *sizeOperand(TensorCall &c, StringRef) {
  Operand operand(c);
  Type *cell = operand.nextCell();
  return getBytes(c, operand.nextThreads(), cell);
}

static Value *initOperand(TensorCall &c, StringRef) {
  Operand operand(c);
  Value *array = c.nextPointer();
  Type *cell = operand.nextCell();
  return clear(c, operand.nextThreads(), array, cell);
}

static Value *countOperand(TensorCall &c, StringRef) {
  Operand operand(c);
  c.skip(3);
  return c.getInt32(operand.nextThreads().countSlots());
}

static Value *pointIntoOperand(TensorCall &c, StringRef) {
  Operand operand(c);
  Value *array = c.nextPointer(), *slot = c.nextInteger();
  return pointToSlot(c, array, slot, operand.nextCell());
}

static Value *isInOperand(TensorCall &c, StringRef) {
  Operand operand(c);
  c.skip(1);
  Value *slot = c.nextInteger();
  c.skip(3);
  Cooperative tensor = operand.nextThreads();
  if (uint64_t(tensor.rows) * tensor.columns ==
      32ull * tensor.groups * tensor.countSlots())
    return c.getTrue();
  auto [row, column] = tensor.locate(c, slot);
  return c.CreateAnd(c.CreateICmpULT(row, c.getInt32(tensor.rows)),
                     c.CreateICmpULT(column, c.getInt32(tensor.columns)));
}

static Value *locateInOperand(TensorCall &c, StringRef) {
  Operand operand(c);
  c.skip(1);
  Value *slot = c.nextInteger(), *out = c.nextPointer();
  Element index = nextElement(c);
  auto [row, column] = operand.nextThreads().locate(c, slot);
  c.skip(3);
  if (operand.isHeldTransposed())
    std::swap(row, column);
  return storeCoordinates(c, out, index, {column, row});
}

/// `words` are like "load_dv_f32".
static Value *transferOperand(TensorCall &c, StringRef words) {
  bool loads = words.consume_front("load_");
  bool stores = !loads && words.consume_front("store_");
  auto [place, name] = words.split('_');
  std::optional<Element> element = parseElement(name);
  if ((!loads && !stores) || !element || (place != "dv" && place != "tg"))
    c.refuse("is not supported");
  Operand operand(c);
  Value *array = c.nextPointer();
  MatrixView view(c, place, *element, 2);
  if (loads && c.nextConstant() != 2)
    c.refuse("loads from a tensor whose rank is not 2, which is not supported");
  Type *cell = operand.nextCell();
  Cooperative tensor = operand.nextThreads();
  if (operand.isHeldTransposed())
    std::swap(view.tensor.axes[0], view.tensor.axes[1]);
  view.bound(c, 0, tensor.columns);
  view.bound(c, 1, tensor.rows);
  SmallVector<Fragment> fragments = tensor.listFragments(c, view);
  if (loads) {
    for (auto [index, value] :
         enumerate(loadFragments(c, fragments, /*forProduct=*/false)))
      tensor.write(c, array, cell, index, value);
    return nullptr;
  }
  SmallVector<Value *> values;
  for (unsigned index : seq(tensor.countFragments()))
    values.push_back(convertCells(c, tensor.read(c, array, cell, index),
                                  getStoredType(*element, c.getContext())));
  storeFragments(c, fragments, values);
  return nullptr;
}

/// The last operands of most functions on the destination of `convolution2d`.
static std::pair<Cooperative, Type *> nextDestination(TensorCall &c,
                                                      const Convolution &op) {
  Type *cell = nextCell(c);
  c.skip(2);
  return {op.getDestination(c, c.nextConstant()), cell};
}

static Value *sizeDestination(TensorCall &c, StringRef) {
  auto [tensor, cell] = nextDestination(c, Convolution::nextDescriptor(c));
  return getBytes(c, tensor, cell);
}

static Value *initDestination(TensorCall &c, StringRef) {
  Value *array = c.nextPointer();
  auto [tensor, cell] = nextDestination(c, Convolution::nextDescriptor(c));
  return clear(c, tensor, array, cell);
}

static Value *countDestination(TensorCall &c, StringRef) {
  Convolution op = Convolution::nextDescriptor(c);
  c.skip(1);
  return c.getInt32(nextDestination(c, op).first.countSlots());
}

static Value *pointIntoDestination(TensorCall &c, StringRef) {
  Value *array = c.nextPointer(), *slot = c.nextInteger();
  Type *cell = nextCell(c);
  c.skip(1);
  return pointToSlot(c, array, slot, cell);
}

static Value *locateInDestination(TensorCall &c, StringRef) {
  Convolution op = Convolution::nextDescriptor(c);
  c.skip(1);
  Value *slot = c.nextInteger();
  c.skip(1);
  Value *out = c.nextPointer();
  Element index = nextElement(c);
  auto [row, channel] = nextDestination(c, op).first.locate(c, slot);
  SmallVector<Value *, 3> pixel = op.getPixel(c, row);
  return storeCoordinates(c, out, index,
                          {channel, pixel[0], pixel[1], pixel[2]});
}

//===-- The module --------------------------------------------------------===//

namespace {
struct Row {
  /// One that ends in "_" or "." is the start of names, whose rest `lower`
  /// gets.
  StringLiteral name;
  Value *(*lower)(TensorCall &, StringRef rest);
};
} // namespace

#define MATMUL(name) "__tensorops_impl_matmul2d_op_" name
#define CONV(name) "__tensorops_impl_conv2d_cooperative_destination_" name
constexpr StringLiteral pointerName =
                            MATMUL("cooperative_tensor_get_element_pointer"),
                        coordinateName =
                            MATMUL("cooperative_tensor_get_coordinate"),
                        elementsName = CONV("tensor_elements"),
                        pixelName = CONV("tensor_get_coordinate");
/// The first match counts.
constexpr Row rows[] = {
    {"air.get_descriptor_size_tensor", getDescriptorSize},
    {MATMUL("cooperative_tensor_data_size"), sizeOperand},
    {CONV("data_size"), sizeDestination},
    {"air.init_strided_private_tensor.i32.", initTensor},
    {"air.slice_private_tensor_private_tensor.s.i32", sliceTensor},
    {"air.get_extent_private_tensor.i32", getExtent},
    {MATMUL("cooperative_tensor_init"), initOperand},
    {MATMUL("cooperative_tensor_num_elements"), countOperand},
    {pointerName, pointIntoOperand},
    {MATMUL("cooperative_tensor_is_valid_element"), isInOperand},
    {coordinateName, locateInOperand},
    {MATMUL("cooperative_tensor_"), transferOperand},
    {MATMUL("run_cooperative_"),
     [](TensorCall &c, StringRef rest) -> Value * {
       return runMatmul(c, rest), nullptr;
     }},
    {CONV("tensor_init"), initDestination},
    {CONV("tensor_num_elements"), countDestination},
    {elementsName, pointIntoDestination},
    {pixelName, locateInDestination},
    {CONV("tensor_destory"),
     [](TensorCall &c, StringRef) -> Value * { return c.skip(3), nullptr; }},
    {"__tensorops_impl_convolution2d_op_run_cooperative_",
     [](TensorCall &c, StringRef rest) -> Value * {
       return runConvolution(c, rest), nullptr;
     }},
    {"__tensorops_", [](TensorCall &c, StringRef) -> Value * {
       c.refuse("is not supported");
     }}};
#undef MATMUL
#undef CONV

static const Row *findRow(StringRef name) {
  const Row *row = find_if(rows, [&](const Row &each) {
    return is_contained({'_', '.'}, each.name.back())
               ? name.starts_with(each.name)
               : name == each.name;
  });
  return row == std::end(rows) ? nullptr : row;
}

/// Whether the slots of some shape of tensor are used, but not its coordinates.
static bool assumesLayout(ArrayRef<std::pair<const Row *, CallInst *>> calls) {
  constexpr unsigned shapeOperands = 6, slotOperand = 9;
  std::map<std::vector<Value *>, std::pair<bool, bool>> shapes;
  for (auto [row, call] : calls) {
    bool isMatmul = row->name == pointerName || row->name == coordinateName;
    bool locates = row->name == coordinateName || row->name == pixelName;
    if ((!isMatmul && !locates && row->name != elementsName) ||
        call->arg_size() <= (isMatmul ? slotOperand : 1))
      continue;
    auto &[usesSlots, asks] = shapes[{
        call->arg_begin(), call->arg_begin() + (isMatmul ? shapeOperands : 0)}];
    asks |= locates;
    usesSlots |=
        !locates &&
        evaluateSize(call->getArgOperand(isMatmul ? slotOperand : 1)) != -1;
  }
  return is_contained(make_second_range(shapes), std::pair(true, false));
}

static void replace(CallInst &call, const Row &row, TensorLayout layout) {
  TensorCall c(call, layout);
  Value *result = row.lower(
      c, call.getCalledOperand()->getName().drop_front(row.name.size()));
  if (result && result->getType()->isIntegerTy() &&
      call.getType()->isIntegerTy())
    result = c.CreateZExtOrTrunc(result, call.getType());
  if (c.remaining() ||
      call.getType() != (result ? result->getType() : c.getVoidTy()))
    c.refuse("is declared with types that no known AIR version uses");
  if (result)
    call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

/// Gives the variables that hold tensors a type of their size, without which
/// they would not be split into values.
static void sizeVariables(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *variable = dyn_cast<AllocaInst>(&instruction);
          variable && !isa<Constant>(variable->getArraySize()))
        if (std::optional<int64_t> size =
                evaluateSize(variable->getArraySize());
            size > 0) {
          variable->setAllocatedType(
              ArrayType::get(variable->getAllocatedType(), *size));
          variable->setOperand(
              0, ConstantInt::get(variable->getArraySize()->getType(), 1));
          variable->setAlignment(std::max(variable->getAlign(), Align(8)));
        }
}

Error lowerTensors(Function &entry, TensorLayout layout) try {
  SmallVector<std::pair<const Row *, CallInst *>> calls;
  for (Function &callee : *entry.getParent())
    if (const Row *row =
            callee.isDeclaration() ? findRow(callee.getName()) : nullptr)
      for (User *user : callee.users())
        if (auto *call = dyn_cast<CallInst>(user);
            call && call->getCalledFunction() == &callee)
          calls.emplace_back(row, call);
  entry.removeFnAttr(tensorLayoutAttribute);
  if (calls.empty())
    return Error::success();
  if (assumesLayout(calls))
    entry.addFnAttr(tensorLayoutAttribute, stringifyTensorLayout(layout));
  for (auto [row, call] : calls)
    replace(*call, *row, layout);
  sizeVariables(*entry.getParent());
  return Error::success();
} catch (const TensorRefusal &refusal) {
  return makeError("{0}", refusal.message);
}

} // namespace mlir::air::link
