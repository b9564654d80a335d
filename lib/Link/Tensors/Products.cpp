// Both are a loop in which each SIMD-group loads a column of fragments of the
// left matrix and a row of the right one, and adds their products to its part
// of the destination. To a convolution, the left matrix has a row for each
// pixel, and it is another one for each cell of the filter.
#include "Link/Tensors/Products.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace mlir::air::link {

constexpr unsigned side = Fragment::side;

Matmul Matmul::nextDescriptor(TensorCall &call) {
  SmallVector<int32_t> words = call.nextDescriptor(5);
  return {words[0],
          words[1],
          words[2],
          (words[3] & 0xff) != 0,
          (words[3] & 0xff00) != 0,
          words[4]};
}

Matmul Matmul::nextFields(TensorCall &call) {
  Matmul fields{call.nextConstant(), call.nextConstant(), call.nextConstant(),
                call.nextConstant() != 0, call.nextConstant() != 0};
  // Relaxed precision is only a permission.
  call.skip(1);
  fields.mode = call.nextConstant();
  return fields;
}

bool Matmul::isHeldTransposed(const TensorCall &call, Operand operand) const {
  return call.layout == TensorLayout::Pairs && operand != Destination &&
         (operand == Left ? transposesLeft : transposesRight);
}

Cooperative Matmul::getTensor(TensorCall &call, Operand operand,
                              int64_t threads) const {
  if (operand == Destination)
    return {call, m, n, threads};
  if (threads != 32)
    call.refuse("has a cooperative input of several SIMD-groups, which is not "
                "supported");
  auto [rows, columns] = operand == Left ? std::pair(m, k) : std::pair(k, n);
  if ((operand == Left ? transposesLeft : transposesRight) &&
      !isHeldTransposed(call, operand))
    std::swap(rows, columns);
  return {call, rows, columns, threads};
}

Convolution Convolution::nextDescriptor(TensorCall &call) {
  SmallVector<int32_t> all = call.nextDescriptor(19);
  ArrayRef words(all);
  if (words[10] || words[11])
    call.refuse(
        "has another layout than NHWC with HWIO, which is not supported");
  if (words[16] != 1)
    call.refuse("has groups, which is not supported");
  auto isSize = [](int32_t number) { return number > 0 && number <= 4096; };
  if (!all_of(words.take_front(4), isSize) ||
      !all_of(words.slice(8, 2), isSize))
    call.refuse("has a size that is not from 1 to 4096");
  return {to_vector<4>(words.slice(0, 4)),  to_vector<4>(words.slice(4, 4)),
          to_vector<2>(words.slice(8, 2)),  to_vector<2>(words.slice(12, 2)),
          to_vector<2>(words.slice(14, 2)), words[18]};
}

Cooperative Convolution::getDestination(TensorCall &call,
                                        int64_t threads) const {
  return {call, int64_t(destination[1]) * destination[2] * destination[3],
          destination[0], threads};
}

SmallVector<Value *, 3> Convolution::getPixel(TensorCall &c, Value *row) const {
  Value *width = c.getInt32(destination[1]),
        *height = c.getInt32(destination[2]);
  Value *line = c.CreateUDiv(row, width);
  return {c.CreateURem(row, width), c.CreateURem(line, height),
          c.CreateUDiv(line, height)};
}

namespace {
/// The destination's fragments while products are added to them.
class Sums {
public:
  Sums(TensorCall &c, const Cooperative &shape, Value *array, Element element,
       int64_t mode)
      : c(c), shape(shape), array(array),
        cell(getStoredType(element, c.getContext())),
        type(FixedVectorType::get(
            element == Element::I32 ? cell : c.getFloatTy(), Fragment::slots)) {
    if (mode != 0 && mode != 1)
      c.refuse("has the unknown mode " + Twine(mode));
    for (unsigned index : seq(shape.countFragments())) {
      variables.push_back(c.addVariable(type));
      c.CreateStore(mode ? convertCells(c, shape.read(c, array, cell, index),
                                        type->getScalarType())
                         : Constant::getNullValue(type),
                    variables.back());
    }
  }

  /// Adds a column of fragments times a row.
  void add(ArrayRef<Value *> lefts, ArrayRef<Value *> rights,
           bool transposesLeft = false, bool transposesRight = false) {
    for (auto [index, variable] : enumerate(variables)) {
      Value *a = lefts[index / shape.across], *b = rights[index % shape.across];
      Value *sum = c.CreateLoad(type, variable);
      // Sixteen products of bytes are exact as floats, but not all of them.
      bool isInteger = type->isIntOrIntVectorTy();
      Type *floats = c.getFloats(Fragment::slots);
      Value *product = c.callAir(
          "simdgroup_product_16x16." + getName(a) + "." + getName(b), floats,
          {a, b, isInteger ? Constant::getNullValue(floats) : sum,
           c.getInt1(transposesLeft), c.getInt1(transposesRight),
           c.getInt1(c.layout == TensorLayout::Pairs)});
      c.CreateStore(isInteger ? c.CreateAdd(sum, c.CreateFPToSI(product, type))
                              : product,
                    variable);
    }
  }

  void finish() {
    for (auto [index, variable] : enumerate(variables))
      shape.write(c, array, cell, index, c.CreateLoad(type, variable));
  }

private:
  static std::string getName(Value *fragment) {
    Type *element = fragment->getType()->getScalarType();
    return element->isHalfTy()     ? "v8f16"
           : element->isBFloatTy() ? "v8bf16"
                                   : "v8f32";
  }

  TensorCall &c;
  const Cooperative &shape;
  Value *array;
  Type *cell, *type;
  SmallVector<Value *> variables;
};

/// The left or the right matrix: in memory, or else cooperative.
struct Input {
  std::optional<MatrixView> view;
  Value *array = nullptr;
  Element element;
};

/// The words of a function's name that say what its operands are.
class Signature {
public:
  Signature(TensorCall &c, StringRef text)
      : c(c), hasScales(text.consume_back("_v2")), rest(text) {}

  Element nextElement() {
    std::optional<Element> element = parseElement(nextWord());
    if (!element)
      c.refuse("has a type of tensor that is not supported");
    return *element;
  }

  /// Takes its operands from the call too.
  Input nextInput(unsigned rank) {
    if (!rest.starts_with("dv_") && !rest.starts_with("tg_"))
      return {.array = c.nextPointer(), .element = nextElement()};
    StringRef place = nextWord();
    Element element = nextElement();
    Input input{MatrixView(c, place, element, rank), nullptr, element};
    if (!hasScales)
      return input;
    constexpr int64_t powersOfTwo = 0x50000008;
    int64_t scale = c.nextConstant(), width = c.nextConstant(),
            height = c.nextConstant();
    if (scale &&
        (scale != powersOfTwo || width != 32 || height != 1 || rank != 2))
      c.refuse("has other scales than a power of two for 32 cells of a row");
    input.view->isScaled = scale;
    for (unsigned axis : {0, 1})
      input.view->bound(c, axis, c.nextConstant());
    return input;
  }

  Element finish(const Input &left, const Input &right) {
    Element result = nextElement();
    auto isFloat = [](Element each) {
      return each != Element::I8 && each != Element::I32;
    };
    auto isTaken = [&](const Input &input) {
      return input.element <= Element::BF16
                 ? isFloat(result)
                 : input.view && input.element != Element::I32 &&
                       (isFloat(result) || (input.element == Element::I8 &&
                                            !input.view->isScaled));
    };
    if (!rest.empty() || !isTaken(left) || !isTaken(right) ||
        is_contained({Element::I8, Element::FP8}, result))
      c.refuse("has types of tensors that are not supported together");
    return result;
  }

private:
  StringRef nextWord() {
    StringRef word;
    std::tie(word, rest) = rest.split('_');
    return word;
  }

  TensorCall &c;
  bool hasScales;
  StringRef rest;
};
} // namespace

static Value *countSteps(TensorCall &c, Value *depth) {
  return c.CreateAShr(c.add(depth, side - 1), Log2_32(side));
}

void runMatmul(TensorCall &c, StringRef operands) {
  Matmul op = Matmul::nextDescriptor(c);
  Signature signature(c, operands);
  std::array inputs{signature.nextInput(2), signature.nextInput(2)};
  Value *array = c.nextPointer();
  int64_t threads = c.nextConstant();
  Cooperative destination = op.getTensor(c, Matmul::Destination, threads);
  Sums sums(c, destination, array, signature.finish(inputs[0], inputs[1]),
            op.mode);

  op.transposesLeft &= inputs[0].view || !op.isHeldTransposed(c, Matmul::Left);
  op.transposesRight &=
      inputs[1].view || !op.isHeldTransposed(c, Matmul::Right);
  // Whether each step of an input is in its next columns, and not its next
  // rows.
  std::array stepsAcross{!op.transposesLeft, op.transposesRight};
  std::array counts{destination.down, destination.across};
  auto [top, left] = destination.getCorner(c);
  std::array starts{top, left};
  Value *depth = c.getInt32(op.k);
  for (unsigned index : {1, 0})
    if (std::optional<MatrixView> &view = inputs[index].view) {
      view->bound(c, !stepsAcross[index], op.k);
      if (op.k < 0)
        depth = view->tensor.axes[!stepsAcross[index]].extent;
    }
  if (op.k < 0 && inputs[0].view && inputs[1].view)
    inputs[1].view->tensor.axes[!stepsAcross[1]].extent =
        c.CreateBinaryIntrinsic(
            Intrinsic::smin, depth,
            inputs[1].view->tensor.axes[!stepsAcross[1]].extent);

  auto addStep = [&](Value *step) {
    SmallVector<Fragment> wanted;
    for (auto [input, isAcross, count, start] :
         zip(inputs, stepsAcross, counts, starts))
      for (unsigned line : seq(input.view ? count : 0)) {
        Value *first = c.add(start, line * side), *k = c.times(step, side);
        wanted.push_back(
            {&*input.view, isAcross ? first : k, isAcross ? k : first});
      }
    SmallVector<Value *> loaded, fragments[2];
    if (!wanted.empty())
      loaded = loadFragments(c, wanted, /*forProduct=*/true);
    ArrayRef rest(loaded);
    for (auto [index, input] : enumerate(inputs))
      for (unsigned line : seq(counts[index])) {
        if (input.view) {
          fragments[index].push_back(rest.consume_front());
          continue;
        }
        unsigned k = cast<ConstantInt>(step)->getZExtValue();
        Cooperative held = op.getTensor(c, Matmul::Operand(index), threads);
        fragments[index].push_back(held.read(
            c, input.array, getStoredType(input.element, c.getContext()),
            stepsAcross[index] ? line * held.across + k
                               : k * held.across + line));
      }
    sums.add(fragments[0], fragments[1], op.transposesLeft, op.transposesRight);
  };
  if (inputs[0].view && inputs[1].view) {
    c.repeat(countSteps(c, depth), addStep);
  } else {
    // What a kernel leaves in the padding of a cooperative input would count.
    if (op.k < int64_t(side) || op.k % side)
      c.refuse("has a cooperative input whose depth is no multiple of 16");
    for (unsigned step : seq<unsigned>(op.k / side))
      addStep(c.getInt32(step));
  }
  sums.finish();
}

void runConvolution(TensorCall &c, StringRef operands) {
  Convolution op = Convolution::nextDescriptor(c);
  Signature signature(c, operands);
  Input source = signature.nextInput(4), weights = signature.nextInput(4);
  if (!source.view || !weights.view)
    c.refuse("has a cooperative input, which is not supported");
  Value *array = c.nextPointer();
  Cooperative destination = op.getDestination(c, c.nextConstant());
  Sums sums(c, destination, array, signature.finish(source, weights), op.mode);
  Value *offsets = c.nextPointer();
  std::array<Value *, 2> offset{
      c.CreateLoad(c.getInt32Ty(), offsets),
      c.CreateLoad(c.getInt32Ty(), c.at(c.getInt32Ty(), offsets, 1))};
  for (auto [axis, size] : enumerate(op.source))
    source.view->bound(c, axis, size);
  Value *&channels = source.view->tensor.axes[0].extent;
  Value *&weighted = weights.view->tensor.axes[1].extent;
  channels = weighted =
      c.CreateBinaryIntrinsic(Intrinsic::smin, channels, weighted);

  auto [top, left] = destination.getCorner(c);
  c.repeat(c.getInt32(op.kernel[0] * op.kernel[1]), [&](Value *tap) {
    std::array<Value *, 2> at{c.CreateURem(tap, c.getInt32(op.kernel[0])),
                              c.CreateUDiv(tap, c.getInt32(op.kernel[0]))};
    source.view->getIndices = [&](Value *row) {
      SmallVector<Value *, 3> pixel = op.getPixel(c, row);
      for (unsigned axis : {0, 1})
        pixel[axis] = c.CreateAdd(
            c.CreateAdd(c.times(pixel[axis], op.stride[axis]), offset[axis]),
            c.times(c.add(at[axis], -op.kernel[axis] / 2), op.dilation[axis]));
      return pixel;
    };
    weights.view->getIndices = [&](Value *row) {
      return SmallVector<Value *, 3>{row, at[0], at[1]};
    };
    c.repeat(countSteps(c, channels), [&](Value *step) {
      Value *k = c.times(step, side);
      SmallVector<Fragment> wanted;
      for (unsigned line : seq(destination.down))
        wanted.push_back({&*source.view, c.add(top, line * side), k});
      for (unsigned line : seq(destination.across))
        wanted.push_back({&*weights.view, k, c.add(left, line * side)});
      SmallVector<Value *> loaded =
          loadFragments(c, wanted, /*forProduct=*/true);
      sums.add(ArrayRef(loaded).take_front(destination.down),
               ArrayRef(loaded).drop_front(destination.down));
    });
  });
  sums.finish();
}

} // namespace mlir::air::link
