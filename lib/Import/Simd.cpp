// SIMD-group and quad functions, matrices and async copies, in terms of
// air.shuffle, air.scan and air.ballot on 32-bit values.
#include "AirDialect/Dialect/Lanes.h"
#include "Dialect/DeclaredType.h"
#include "Import/Importer.h"

namespace mlir::air {

namespace {
/// A SIMD-group or a quad.
class Lanes {
public:
  Lanes(Call &call, unsigned width)
      : call(call), e(call.e), width(width),
        isPixelQuad(width == 4 && e.entry.getStage() == Stage::Fragment),
        self(e.builtin(Builtin::thread_index_in_simdgroup)),
        position(width == 32 ? self : self & (width - 1)),
        first(width == 32 ? e.i32(0) : self - position) {}

  Imported import(StringRef name) {
    if (name.starts_with("shuffle") || name.starts_with("broadcast"))
      return importShuffle(name);
    if (Value vote = importVote(name))
      return {{e(vote).resize(getBits(call.resultType()))}};
    Extent extent = name.consume_front("prefix_inclusive_") ? Extent::Inclusive
                    : name.consume_front("prefix_exclusive_")
                        ? Extent::Exclusive
                        : Extent::All;
    std::optional<Combine> kind = call.parseCombine(name);
    if (!kind || kind == Combine::Sub || kind >= Combine::Load)
      return std::nullopt;
    Term input = call.next();
    if (input.isFloat() && kind > Combine::Mul && kind != Combine::Min &&
        kind != Combine::Max)
      call.malformed();
    Type element = getElementTypeOrSelf(input.getType());
    Term wide = input.isFloat()
                    ? input.toF32()
                    : input.resize(std::max(32u, input.bits()), call.isSigned);
    Term result = e.mapLanes(getLanes(input.getType()), [&](unsigned lane) {
      return scan(*kind, extent, wide[lane]);
    });
    return {{convertNumber(result, false, element, false)}};
  }

  /// Whether all active lanes have the same bits.
  Term isUniform() {
    Term value =
        call.nextType() && call.nextType()->isPointerTy()
            ? e.term<ToIntegerOp>(e.getI64Type(), Value(call.nextPointer()))
            : call.next().asInteger();
    Term differs = e.boolean(false);
    for (Value lane :
         shuffle(value, e.math(MathFunction::ctz, active())).ne(value).lanes())
      differs = differs | lane;
    return ballot(differs).eq(0);
  }

private:
  Term ballot(Value condition) {
    Term bits =
        e.term<BallotOp>(e.getI32Type(), condition, isPixelQuad) >> first &
        getMask();
    if (!isPixelQuad)
      return bits;
    // Vulkan may leave helpers out of everything but the quad instructions.
    Term helpers = e.inPrologue([&] {
      return gatherVotes(
          e.term<BuiltinOp>(e.getI1Type(), Builtin::helper_thread));
    });
    return bits | (gatherVotes(e(condition)) & helpers);
  }

  Term gatherVotes(Term vote) {
    Term bits = e.i32(0);
    for (auto [lane, other] : llvm::enumerate(readAll(vote.resize(32))))
      bits = bits | (e(other) & 1) << lane;
    return bits;
  }

  /// Lanes count from the first of the quad or group.
  Values read(Term value, ValueRange lanes) {
    Values sources;
    for (Value lane : lanes)
      sources.push_back(isPixelQuad ? e(lane) : first + lane);
    return shuffleWords(value, sources, /*allActive=*/false, isPixelQuad);
  }

  Values readAll(Term value) {
    Values lanes;
    for (unsigned lane : llvm::seq(width))
      lanes.push_back(e.i32(lane));
    return read(value, lanes);
  }

  Term active() { return ballot(e.boolean(true)); }
  uint32_t getMask() const { return llvm::maskTrailingOnes<uint32_t>(width); }

  /// Quads and 64-bit integers combine the lanes one by one.
  Term scan(Combine kind, Extent extent, Term value) {
    if (width == 32 && value.bits() == 32)
      return e.term<ScanOp>(kind, extent, Value(value));
    Values others = readAll(value);
    Term identity = e.identity(kind, value.getType()), result = identity;
    // Inactive lanes give zero, which a sum need not skip.
    Term taken = kind == Combine::Add && !isPixelQuad ? e.i32(-1) : active();
    if (extent != Extent::All)
      taken =
          taken & ((e.i32(1 + (extent == Extent::Inclusive)) << position) - 1);
    for (auto [lane, other] : llvm::enumerate(others)) {
      Term term = (taken & (1u << lane)).ne(0).select(other, identity);
      result = lane ? e.combine(kind, result, term) : term;
    }
    return result;
  }

  Term shuffle(Term value, Term source) {
    return e(read(value, source & (width - 1))[0]);
  }

  Imported importShuffle(StringRef name) {
    Term value = call.next();
    if (name == "broadcast_first")
      return {{shuffle(value, e.math(MathFunction::ctz, active()))}};
    bool isUp = name.ends_with("_up");
    StringRef way = isUp ? name.drop_back(strlen("_up")) : name;
    bool isDown = !isUp && way.consume_back("_down");
    if ((isUp || isDown) && way == "shuffle_and_fill") {
      Term fill = call.next(), delta = call.nextInteger();
      Term run = call.remaining() ? call.nextInteger() : e.i32(width);
      Term within = position & (run - 1);
      Term moved = isUp ? within - delta : within + delta;
      Term source = position - within + (moved & (run - 1));
      Term data = shuffle(value, source);
      return {{moved.lt(run).select(data, shuffle(fill, source))}};
    }
    Term operand = call.nextInteger();
    if (name == "shuffle" || name == "broadcast")
      return {{shuffle(value, operand)}};
    if (name == "shuffle_xor")
      return {{shuffle(value, position ^ operand)}};
    if ((!isUp && !isDown) || (way != "shuffle" && way != "shuffle_rotate"))
      return std::nullopt;
    Term source = isUp ? position - operand : position + operand;
    if (way == "shuffle")
      source = source.lt(width).select(source, position);
    return {{shuffle(value, source)}};
  }

  Value importVote(StringRef name) {
    if (name == "ballot")
      return ballot(call.next());
    if (name == "active_threads_mask")
      return active();
    if (name == "any")
      return ballot(call.next()).ne(0);
    if (name == "all")
      return ballot(~call.nextInteger(1)).eq(0);
    if (name == "vote_any")
      return (call.nextInteger() & getMask()).ne(0);
    if (name == "vote_all")
      return (call.nextInteger() & getMask()).eq(getMask());
    if (name == "is_first")
      return e.math(MathFunction::ctz, active()).eq(position);
    if (name == "is_helper_thread")
      return e.term<BuiltinOp>(e.getI1Type(), Builtin::helper_thread);
    return nullptr;
  }

  Call &call;
  Emitter &e;
  unsigned width;
  bool isPixelQuad;
  Term self, position, first;
};
} // namespace

static Term nextPair(Call &call) {
  Term pair = call.nextInteger(64, /*isSigned=*/true);
  if (getLanes(pair.getType()) != 2)
    call.malformed();
  return pair;
}

/// A matrix keeps all its lanes if it flows into a vector that needs them.
static Term withLaneCount(Term matrix, unsigned count) {
  Emitter &e = matrix.getEmitter();
  return e.mapLanes(count, [&](unsigned lane) {
    return lane < 2 ? matrix[lane] : e.zero(getElementTypeOrSelf(matrix));
  });
}

static Term nextCells(Call &call) {
  auto *type = dyn_cast_or_null<llvm::FixedVectorType>(call.nextType());
  if (!type || type->getNumElements() != matrixLanes)
    call.malformed();
  return withLaneCount(call.next(), 2);
}

static Imported importCells(Call &call, StringRef name) {
  Emitter &e = call.e;
  if (name == "multiply_accumulate") {
    Term a = nextCells(call), b = nextCells(call), c = nextCells(call);
    return {{e.term<MatrixMultiplyOp>(
        withLanes(getElementTypeOrSelf(call.resultType()), 2), Value(a),
        Value(b), Value(c))}};
  }
  Term lane = e.builtin(Builtin::thread_index_in_simdgroup);
  Term row = getMatrixRow(lane), column = getMatrixColumn(lane);
  if (name == "init_diag" || name == "init_filled") {
    Term x = call.next();
    return {{e.mapLanes(2, [&](unsigned cell) {
      return name == "init_diag" ? row.eq(column + cell).select(x, 0) : x;
    })}};
  }
  if (name != "load" && name != "store")
    return std::nullopt;

  Value stored = name == "store" ? Value(nextCells(call)) : nullptr;
  Type type = stored ? stored.getType() : call.resultType();
  Term base = call.nextPointer(), leading = call.nextInteger(64);
  bool hasExtent = isa<VectorType>(leading.getType());
  Term strides =
      hasExtent ? nextPair(call) : e.compose({leading.like(1), leading});
  Term origin = nextPair(call);
  Term transposed = hasExtent ? e.boolean(false) : call.nextInteger(1);
  unsigned bytes = getBits(type) / 8;
  Values cells;
  for (unsigned cell : {0, 1}) {
    Term x = transposed.select(row, column + cell).resize(64) + origin[0];
    Term y = transposed.select(column + cell, row).resize(64) + origin[1];
    Term pointer = e.offset(base, y * strides[1] + x * strides[0], bytes);
    if (stored)
      e.store(e(stored)[cell], pointer, bytes);
    else
      cells.push_back(e.load(getElementTypeOrSelf(type), pointer, bytes));
  }
  return stored ? Values() : Values{e.compose(cells)};
}

static Imported importMatrix(Call &call, StringRef name) {
  Imported results = importCells(call, name);
  if (results && !results->empty())
    results->front() =
        withLaneCount(call.e(results->front()), getLanes(call.resultType()));
  return results;
}

/// What linking makes the products of tensors of.
static Value importProduct(Call &call) {
  Term a = call.next(), b = call.next(), c = call.next();
  bool transposesA = call.nextConstant(), transposesB = call.nextConstant();
  return call.e.make<MatrixMultiplyOp>(c.getType(), a, b, c, transposesA,
                                       transposesB, call.nextConstant() != 0);
}

/// The active lanes copy at once, so that waiting is only a barrier.
static Value importAsyncCopy(Call &call, bool isTile) {
  Emitter &e = call.e;
  int64_t size = call.nextConstant(), align = call.nextConstant();
  if (size < 1 || size > 256 || !llvm::isPowerOf2_64(align))
    call.malformed();
  align = llvm::MinAlign(size, align);
  Type type = size % 4 ? withLanes(e.getI8Type(), size)
                       : withLanes(e.getI32Type(), size / 4);
  struct Side {
    Term base, pitch, stride, tile;
    Term at(Term x, Term y, int64_t size) const {
      return base.getEmitter().offset(base, y * pitch + x * stride, size);
    }
  };
  auto nextSide = [&]() -> Side {
    Term base = call.nextPointer();
    if (!isTile)
      return {base, e.i32(0), e.i32(1), base};
    return {base, call.nextInteger(), call.nextInteger(),
            nextPair(call).resize(32)};
  };
  Side to = nextSide(), from = nextSide();
  Term shift = e.zero(withLanes(e.getI32Type(), 2)), clamps = e.boolean(false);
  if (isTile) {
    shift = nextPair(call).resize(32);
    clamps = call.nextInteger().ne(0);
  } else {
    to.tile = from.tile = e.compose({call.nextInteger(), e.i32(1)});
  }

  Term active = e.term<BallotOp>(e.getI32Type(), e.boolean(true));
  Term below = (e.i32(1) << e.builtin(Builtin::thread_index_in_simdgroup)) - 1;
  Term width = to.tile[0];
  e.forRange(e.math(MathFunction::popcount, active & below), width * to.tile[1],
             e.math(MathFunction::popcount, active), [&](Term index) {
               Term y = index / width, x = index - y * width;
               auto source = [&](Term wanted, unsigned axis) {
                 return wanted.min(from.tile[axis] - 1, true).max(0, true);
               };
               Term u = x + shift[0], v = y + shift[1];
               Term inside = u.lt(from.tile[0]) & v.lt(from.tile[1]);
               Values cell = e.branch(inside | clamps, [&] {
                 return Values{e.load(
                     type, from.at(source(u, 0), source(v, 1), size), align)};
               });
               e.store(cell[0], to.at(x, y, size), align);
             });
  return e.zero(call.resultType());
}

/// For MSL, a function of lanes stays a call where its types are Metal's.
static Imported keepForMetal(Call &call) {
  const Options &options = call.importer.options;
  auto [group, name] = call.stem.split('_');
  if (!options.has(Capability::AppleThreads) ||
      (group != "simd" && group != "quad"))
    return std::nullopt;
  bool isVote = name == "any" || name == "all";
  bool moves = llvm::is_contained({"broadcast", "shuffle", "shuffle_xor",
                                   "shuffle_up", "shuffle_down",
                                   "shuffle_rotate_up", "shuffle_rotate_down"},
                                  name);
  if (!isVote && !moves &&
      !llvm::is_contained({"sum", "product", "min", "max", "and", "or", "xor",
                           "broadcast_first", "prefix_inclusive_sum",
                           "prefix_exclusive_sum", "prefix_inclusive_product",
                           "prefix_exclusive_product"},
                          name))
    return std::nullopt;
  Type type = call.resultType();
  if (!isMetalType(type, options) || getBits(type) > 32 ||
      getElementTypeOrSelf(type).isBF16() || (getBits(type) == 1) != isVote)
    return std::nullopt;
  Values inputs{call.next()};
  if (inputs[0].getType() != type)
    call.malformed();
  if (moves)
    inputs.push_back(call.nextInteger(options.has(Feature::Int16) ? 16 : 32));
  bool isInteger = getElementTypeOrSelf(type).isInteger() && !isVote;
  bool isSigned =
      isInteger && (name == "min" || name == "max") && call.requireSign();
  std::string spelling = call.stem.str() + "(" +
                         (isSigned || (isInteger && getBits(type) < 32)
                              ? spellNumber(type, isSigned) + "({0})"
                              : "{0}") +
                         (moves ? ", {1})" : ")");
  if (isSigned)
    spelling = spellNumber(type) + "(" + spelling + ")";
  return {
      {call.e.term<MetalCallOp>(type, spelling, inputs, /*exchanges=*/true)}};
}

Imported importSimd(Call &call) {
  if (Imported kept = keepForMetal(call))
    return kept;
  StringRef stem = call.stem;
  if (stem.consume_front("simd_"))
    return Lanes(call, 32).import(stem);
  if (stem.consume_front("quad_"))
    return Lanes(call, 4).import(stem);
  if (stem.consume_front("simdgroup_matrix_8x8_"))
    return importMatrix(call, stem);
  if (stem == "simdgroup_product_16x16")
    return {{importProduct(call)}};
  if (stem == "simdgroup_async_copy_1d" || stem == "simdgroup_async_copy_2d")
    return {{importAsyncCopy(call, stem.ends_with("2d"))}};
  if (stem == "is_uniform")
    return {{Lanes(call, 32).isUniform()}};
  if (stem != "wait_simdgroup_events")
    return std::nullopt;
  call.e.make<BarrierOp>(Scope::Simdgroup,
                         Memories::Device | Memories::Threadgroup);
  return Values();
}

} // namespace mlir::air
