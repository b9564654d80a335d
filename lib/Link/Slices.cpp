//   texture.write(block.slice(block.data(0)->color), corner)
//
//   ==>  for each pixel p of the block that falls inside the texture:
//          texture.write(block.data(p)->color, corner + p)
#include "Link/Slices.h"
#include "AirDialect/Error.h"
#include "Container/Node.h"
#include "Link/Builder.h"
#include "Link/Calls.h"

using namespace llvm;

namespace mlir::air::link {

constexpr StringLiteral prefix = "air.write_imageblock_slice_to_texture_";

/// From a word such as "v4f16"; null for any other.
static Type *parseTexel(StringRef word, IRBuilderBase &builder) {
  unsigned lanes = 1;
  if (word.consume_front("v") &&
      (word.consumeInteger(10, lanes) || lanes - 2 > 2))
    return nullptr;
  Type *lane = StringSwitch<Type *>(word)
                   .Case("f32", builder.getFloatTy())
                   .Case("f16", builder.getHalfTy())
                   .Case("i32", builder.getInt32Ty())
                   .Case("i16", builder.getInt16Ty())
                   .Default(nullptr);
  return lane && lanes > 1 ? FixedVectorType::get(lane, lanes) : lane;
}

/// Whether the imageblock's member at the offset takes that many bytes. One
/// that takes fewer is packed, and the call does not say how.
static bool hasMember(Function &entry, uint64_t offset, uint64_t bytes) {
  for (Node input : Node::find(entry, "air.kernel").child(2).children()) {
    if (!input.has("air.imageblock"))
      continue;
    Node list = input.child(input.after("air.struct_type_info"));
    for (unsigned at : seq(list.size()))
      if (list.unsignedNumber(at) == offset &&
          list.unsignedNumber(at + 1) == bytes && list.unsignedNumber(at + 2) &&
          !list.text(at + 3).empty())
        return true;
  }
  return false;
}

namespace {
struct SliceWrite {
  Error lower(Function &entry);
  Value *read(Value *pixel);
  Value *getExtent(const Twine &suffix, ArrayRef<Value *> operands, Type *lane,
                   StringRef of);
  void write(Value *value, Value *at);

  CallInst &call;
  Builder builder{call};
  StringRef shape, words;
  Type *texel = nullptr;
  /// The call that gives the first pixel, and the member's offset in that.
  CallInst *first = nullptr;
  APInt offset{64, 0};
  bool isImplicit = false;
};
} // namespace

Value *SliceWrite::read(Value *pixel) {
  SmallVector<Value *> operands(first->args());
  operands[isImplicit] = pixel;
  if (isImplicit)
    return builder.callAir("load.implicit_imageblock." +
                               words.substr(words.rfind('.') + 1),
                           texel, operands);
  return builder.CreateLoad(
      texel, builder.CreatePtrAdd(
                 builder.CreateCall(first->getCalledFunction(), operands),
                 builder.getInt(offset)));
}

Value *SliceWrite::getExtent(const Twine &suffix, ArrayRef<Value *> operands,
                             Type *lane, StringRef of) {
  Value *extent = PoisonValue::get(FixedVectorType::get(lane, 2));
  for (auto [axis, name] : enumerate(ArrayRef<StringRef>{"width", "height"}))
    extent = builder.CreateInsertElement(
        extent, builder.callAir("get_" + of + name + suffix, lane, operands),
        axis);
  return extent;
}

void SliceWrite::write(Value *value, Value *at) {
  auto *wide = FixedVectorType::get(texel->getScalarType(), 4);
  Value *color = Constant::getNullValue(wide);
  auto *given = dyn_cast<FixedVectorType>(texel);
  for (unsigned lane : seq(given ? given->getNumElements() : 1))
    color = builder.CreateInsertElement(
        color, given ? builder.CreateExtractElement(value, lane) : value, lane);
  // The face and the layer, and at the end the level, a flag and the access.
  SmallVector<Value *> operands{call.getArgOperand(0), at};
  append_range(operands, drop_end(drop_begin(call.args(), 6), 3));
  append_values(operands, color, call.getArgOperand(call.arg_size() - 3),
                call.getArgOperand(call.arg_size() - 1));
  auto [before, last] =
      words.contains('.') ? words.rsplit('.') : std::pair(StringRef(), words);
  builder.callAir("write_texture_" + shape + "." + before +
                      (before.empty() ? "v4" : ".v4") + last.take_back(3),
                  builder.getVoidTy(), operands);
}

Error SliceWrite::lower(Function &entry) {
  std::tie(shape, words) =
      call.getCalledOperand()->getName().substr(prefix.size()).split('.');
  texel = parseTexel(words.substr(words.rfind('.') + 1), builder);
  Type *shorts = FixedVectorType::get(builder.getInt16Ty(), 2),
       *ints = FixedVectorType::get(builder.getInt32Ty(), 2);
  auto typeOf = [&](unsigned at) { return call.getArgOperand(at)->getType(); };
  if (!texel || call.arg_size() < 9 || !call.use_empty() ||
      !typeOf(1)->isPointerTy() || !typeOf(2)->isIntegerTy(1) ||
      typeOf(4) != shorts || (typeOf(5) != shorts && typeOf(5) != ints) ||
      !typeOf(call.arg_size() - 3)->isIntegerTy())
    return complainOfTypes(call);
  const DataLayout &layout = call.getDataLayout();
  first = dyn_cast<CallInst>(
      call.getArgOperand(1)->stripAndAccumulateConstantOffsets(
          layout, offset, /*AllowNonInbounds=*/true));
  StringRef source = first ? first->getCalledOperand()->getName() : "";
  isImplicit = source == "air.implicit_imageblock_data";
  auto *unknown = dyn_cast<Constant>(call.getArgOperand(3));
  if ((!isImplicit && source != "air.imageblock_data") ||
      first->arg_size() != 3u + isImplicit ||
      first->getArgOperand(isImplicit)->getType() != shorts || !unknown ||
      !unknown->isNullValue())
    return makeError("an imageblock slice that is chosen at run time, or has "
                     "an origin, is not supported");
  if (!isImplicit &&
      !hasMember(entry, offset.getZExtValue(), layout.getTypeAllocSize(texel)))
    return makeError("a slice of a packed imageblock member is not supported");

  Value *size = builder.CreateSelect(
      call.getArgOperand(2), call.getArgOperand(4),
      getExtent("", {}, builder.getInt16Ty(), "imageblock_"));
  size = builder.CreateZExt(size, ints);
  Value *level = builder.CreateZExtOrTrunc(
      call.getArgOperand(call.arg_size() - 3), builder.getInt32Ty());
  Value *limit = getExtent("_texture_" + shape, {call.getArgOperand(0), level},
                           builder.getInt32Ty(), "");
  Value *corner = builder.CreateZExt(call.getArgOperand(5), ints),
        *width = builder.CreateExtractElement(size, uint64_t(0)),
        *count =
            builder.CreateMul(width, builder.CreateExtractElement(size, 1)),
        *counter = builder.makeVariable(builder.getInt32Ty());
  builder.CreateStore(builder.getInt32(0), counter);
  builder.when(builder.CreateIsNotNull(count), [&] {
    builder.repeat([&] {
      Value *index = builder.CreateLoad(builder.getInt32Ty(), counter);
      Value *pixel =
          builder.CreateVectorSplat(2, builder.CreateURem(index, width));
      pixel = builder.CreateInsertElement(pixel,
                                          builder.CreateUDiv(index, width), 1);
      Value *at = builder.CreateAdd(corner, pixel),
            *inside = builder.CreateICmpULT(at, limit);
      Value *isInRow = builder.CreateExtractElement(inside, uint64_t(0));
      builder.when(
          builder.CreateAnd(isInRow, builder.CreateExtractElement(inside, 1)),
          [&] {
            Value *value = read(builder.CreateTrunc(pixel, shorts));
            write(value, builder.CreateTrunc(at, typeOf(5)));
          });
      Value *next = builder.CreateAdd(index, builder.getInt32(1));
      builder.CreateStore(next, counter);
      return builder.CreateICmpULT(next, count);
    });
  });
  call.eraseFromParent();
  if (first->use_empty())
    first->eraseFromParent();
  return Error::success();
}

Error lowerSliceWrites(Function &entry) {
  for (CallInst *call :
       listIntrinsicCalls(*entry.getParent(), [](StringRef name) {
         return name.starts_with(prefix);
       }))
    if (Error error = SliceWrite{*call}.lower(entry))
      return error;
  return Error::success();
}

} // namespace mlir::air::link
