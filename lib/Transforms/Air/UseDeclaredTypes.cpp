// For MSL that a person can read, an offset becomes a path into the type that
// the source declares:
//
//   struct Particle { float3 place; float mass; };  device Particle *all
//
//   %p = air.offset %all[%i * 32 + 16]       %mass = air.element %all[%i, 1]
//   %x = air.load %p : f32              ==>  %x = air.load %mass[0] : f32
#include "AirDialect/Analysis/WordLayout.h"
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Transforms/Air/MemoryPatterns.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"
#include "AirDialect/Transforms/Patterns.h"
#include "AirDialect/Transforms/Utils/Memory/Accesses.h"
#include "Dialect/DeclaredType.h"

namespace mlir::air {

#define GEN_PASS_DEF_USEDECLAREDTYPES
#include "AirDialect/Transforms/Air/Passes.h.inc"

/// An access of more numbers reads better as words.
constexpr unsigned maxPieces = 16, maxTerms = 16;

/// A constant, also where each call passes the same one.
static std::optional<int64_t> findConstant(Value value, unsigned depth = 0) {
  auto parameter = dyn_cast<BlockArgument>(value);
  auto function = dyn_cast<FunctionOp>(value.getParentBlock()->getParentOp());
  if (!parameter || !function || depth > 2)
    return matchInteger(value);
  std::optional<int64_t> common;
  for (CallOp call : function.getCalls()) {
    std::optional<int64_t> passed =
        findConstant(call.getArguments()[parameter.getArgNumber()], depth + 1);
    if (!passed || passed != common.value_or(*passed))
      return std::nullopt;
    common = passed;
  }
  return common;
}

namespace {
/// `constant`, and `(value >> shift) * factor` for each term.
struct Sum {
  struct Addend {
    Value value;
    int64_t factor;
    unsigned shift = 0;
  };

  void add(Value value) {
    auto sum = value.getDefiningOp<arith::AddIOp>();
    Operation *op = value.getDefiningOp();
    std::optional<int64_t> rhs =
        isa_and_nonnull<arith::MulIOp, arith::ShLIOp>(op)
            ? matchInteger(op->getOperand(1))
            : std::nullopt;
    if (auto known = findConstant(value); known && llvm::isInt<48>(*known)) {
      constant += *known;
    } else if (sum && ++opened < maxTerms) {
      add(sum.getLhs());
      add(sum.getRhs());
    } else if (rhs && isa<arith::MulIOp>(op)) {
      terms.push_back({op->getOperand(0), *rhs});
    } else if (rhs && uint64_t(*rhs) < 31) {
      terms.push_back({op->getOperand(0), int64_t(1) << *rhs});
    } else {
      terms.push_back({value, 1});
    }
  }

  /// Takes out all that is a multiple of `stride`, and gives that divided.
  Sum takeMultiples(int64_t stride) {
    Sum index;
    index.constant = llvm::divideFloorSigned(constant, stride);
    constant -= index.constant * stride;
    for (Addend term : std::exchange(terms, {}))
      if (term.factor % stride)
        terms.push_back(term);
      else
        index.terms.push_back({term.value, term.factor / stride, term.shift});
    return index;
  }

  /// MSL extends an index with zeros, unless it `mayBeNegative`.
  Value emit(Emitter &e, bool mayBeNegative) const {
    if (terms.empty())
      return e.constant(e.getIntegerType(llvm::isUInt<31>(constant) ? 32 : 64),
                        constant);
    Value total;
    for (auto [value, factor, shift] : terms) {
      Term product = e(value).shiftSigned(shift) * factor;
      total = total ? e(total) + product : product;
    }
    total = e(total) + constant;
    if (mayBeNegative && getBits(total.getType()) < 64)
      return e(total).resize(64, /*isSigned=*/true);
    auto extension = total.getDefiningOp<arith::ExtUIOp>();
    return extension && getBits(extension.getIn().getType()) == 32
               ? extension.getIn()
               : total;
  }

  SmallVector<Addend, 2> terms;
  int64_t constant = 0;
  unsigned opened = 0;
};

/// A declared number that an access covers, but for `skipped` bytes before it.
struct Piece {
  SmallVector<Sum, 2> path;
  DeclaredType::Kind kind;
  Type type;
  int64_t skipped = 0;
  /// It lies in an array of a struct, at an index that is not constant. That
  /// may lead out of the array: the offset does not say which the source named.
  bool mayStray = false;
};
using Pieces = SmallVector<Piece, 1>;
} // namespace

/// The number at `offset`: a whole vector if `bytes` cover it, or else a lane.
static std::optional<Piece> findPiece(const DeclaredType &root, Sum offset,
                                      int64_t bytes) {
  SmallVector<Sum, 2> path;
  const DeclaredType *type = &root;
  if ((type->kind != DeclaredType::Array || type->count) &&
      uint64_t(offset.constant) >= uint64_t(type->size))
    return std::nullopt;
  bool mayStray = false;
  while (!type->isLeaf()) {
    if (type->kind == DeclaredType::Array) {
      type = &type->parts.front();
      path.push_back(offset.takeMultiples(type->size));
      mayStray |= path.size() > 1 && !path.back().terms.empty();
      continue;
    }
    const DeclaredType *member = type->findMember(offset.constant);
    if (!member)
      return std::nullopt;
    path.emplace_back().constant = member - type->parts.data();
    offset.constant -= member->offset;
    type = member;
  }
  Type number = type->number;
  if (getLanes(number) > 1 &&
      (offset.constant || !offset.terms.empty() || bytes < getBytes(number))) {
    path.push_back(offset.takeMultiples(getBits(number) / 8));
    // An index past an array goes on in memory, but one past a vector wraps.
    if (path.back().constant >= getLanes(number) || !path.back().terms.empty())
      return std::nullopt;
    number = getElementTypeOrSelf(number);
  }
  // As in `all[row].cells[column - 1]`, which is in no earlier row.
  bool stepsBack = !path.empty() && path[0].constant < 0 &&
                   (mayStray || path[0].terms.empty());
  if (!offset.terms.empty() || stepsBack)
    return std::nullopt;
  return Piece{std::move(path), type->kind, number, offset.constant, mayStray};
}

static Pieces findPieces(const DeclaredType &root, Sum offset, int64_t bytes) {
  Pieces pieces;
  while (bytes > 0) {
    std::optional<Piece> piece = findPiece(root, offset, bytes);
    if (!piece || pieces.size() == maxPieces)
      return {};
    int64_t covered = getBytes(piece->type) - piece->skipped;
    offset.constant += covered;
    bytes -= covered;
    pieces.push_back(std::move(*piece));
  }
  return pieces;
}

/// Older compilers load a vector of three as one of four.
static unsigned countUsedBytes(const WordSite &site) {
  auto isOfFirstThree = [](Operation *user) {
    auto extract = dyn_cast<ExtractOp>(user);
    return extract && extract.getLane() < 3;
  };
  bool skipsLast = isa<LoadOp>(site.access.op) && !site.access.isVolatile() &&
                   getLanes(site.access.type) == 4 &&
                   llvm::all_of(site.access.op->getUsers(), isOfFirstThree);
  return skipsLast ? site.countBytes() / 4 * 3 : site.countBytes();
}

/// Empty if the access does not fit.
static Pieces findPieces(const DeclaredType &root, const WordSite &site) {
  Value offset = splitResolved(site.access.getPointer()).second;
  bool isPointer = root.kind == DeclaredType::Array && !root.count;
  int64_t stride = isPointer ? root.parts.front().size : 0;
  // The source has cast a pointer to bytes.
  if (stride == 1 && getBits(site.access.type) > 8)
    return {};
  Sum sum;
  if (offset)
    sum.add(offset);
  // Of an offset that a loop carries, only the alignment is known.
  if (llvm::isPowerOf2_64(stride) && stride <= site.low.getModulus() &&
      llvm::any_of(sum.terms,
                   [&](Sum::Addend term) { return term.factor % stride; }))
    sum = {{{offset, stride, llvm::Log2_64(stride)}},
           site.low.residue % stride};
  Pieces pieces = findPieces(root, sum, site.countBytes());
  return pieces.empty() ? findPieces(root, sum, countUsedBytes(site)) : pieces;
}

static bool hasBool(const Pieces &pieces) {
  return llvm::is_contained(llvm::map_range(pieces, std::mem_fn(&Piece::kind)),
                            DeclaredType::Bool);
}

/// A `bool` keeps no other byte than these two, which a union or a cast may.
static bool isZeroOrOne(Value stored) {
  constexpr unsigned maxValues = 64;
  llvm::SmallSetVector<Value, 8> values;
  values.insert(stored);
  for (unsigned next = 0; next < values.size(); ++next) {
    Value value = values[next];
    Operation *op = value.getDefiningOp();
    auto load = dyn_cast_or_null<LoadOp>(op);
    APInt known;
    if (getBits(value.getType()) == 1 || (load && load.getIsBool()) ||
        (matchPattern(value, m_ConstantInt(&known)) && known.ule(1)) ||
        isa_and_present<UndefOp>(op))
      continue;
    if (isMerge(value))
      forEachSource(value, [&](OpOperand &use) { values.insert(use.get()); });
    else if (isa_and_present<arith::ExtUIOp, arith::AndIOp, arith::OrIOp,
                             arith::XOrIOp, ComposeOp>(op))
      values.insert_range(op->getOperands());
    else
      return false;
    if (values.size() > maxValues)
      return false;
  }
  return true;
}

static bool testsForZero(Operation *user) {
  auto comparison = dyn_cast<arith::CmpIOp>(user);
  return comparison && comparison.getPredicate() <= arith::CmpIPredicate::ne &&
         matchPattern(comparison.getRhs(), m_Zero());
}

namespace {
using Types = DenseMap<Value, std::optional<DeclaredType>>;

template <typename Op>
struct ElementPattern : OpRewritePattern<Op> {
  using Base = ElementPattern;

  ElementPattern(MLIRContext *context, const WordLayout &layout,
                 std::shared_ptr<Types> types, bool hasInt64)
      : OpRewritePattern<Op>(context), layout(layout), types(std::move(types)),
        hasInt64(hasInt64) {}

  /// `element` gives the root of a piece.
  virtual LogicalResult
  rewrite(Op op, const Pieces &pieces, Emitter &e, PatternRewriter &rewriter,
          function_ref<Value(const Piece &)> element) const = 0;

  LogicalResult matchAndRewrite(Op op, PatternRewriter &rewriter) const final {
    const WordSite *site = layout.find(op);
    if (!site || site->words->base != Words::Base::None)
      return rewriter.notifyMatchFailure(op, "it has no plain byte offset");
    Value buffer = splitResolved(op.getPointer()).first;
    const std::optional<DeclaredType> &type = types->at(buffer);
    Pieces pieces = type ? findPieces(*type, *site) : Pieces();
    if (pieces.empty())
      return rewriter.notifyMatchFailure(op, "it fits no declared type");
    auto straysHarmlessly = [&](const Piece &piece) {
      auto load = dyn_cast<LoadOp>(op.getOperation());
      return !piece.mayStray ||
             (hasInt64 &&
              getElementTypeOrSelf(piece.type) ==
                  getElementTypeOrSelf(site->access.type) &&
              (piece.kind != DeclaredType::Bool || !load || load.getIsBool()));
    };
    if (!llvm::all_of(pieces, straysHarmlessly))
      return rewriter.notifyMatchFailure(op, "it may be of another member");
    Emitter e(rewriter, op);
    return rewrite(op, pieces, e, rewriter, [&](const Piece &piece) {
      return e.make<ElementOp>(
          buffer, llvm::map_to_vector(piece.path, [&](const Sum &index) {
            return index.emit(e, piece.mayStray);
          }));
    });
  }

  const WordLayout &layout;
  std::shared_ptr<Types> types;
  bool hasInt64;
};

struct LoadElements : ElementPattern<LoadOp> {
  using Base::Base;

  LogicalResult
  rewrite(LoadOp op, const Pieces &pieces, Emitter &e,
          PatternRewriter &rewriter,
          function_ref<Value(const Piece &)> element) const override {
    auto last =
        op.getIsVolatile() ? DeclaredType::Plain : DeclaredType::Pointer;
    if (llvm::any_of(pieces, [&](const Piece &piece) {
          return piece.kind > last || piece.kind == DeclaredType::Atomic;
        }))
      return rewriter.notifyMatchFailure(op, "MSL cannot read it so");
    if (hasBool(pieces) && !op.getIsBool() &&
        (getBits(op.getType()) != 8 ||
         !llvm::all_of(op->getUsers(), testsForZero)))
      return rewriter.notifyMatchFailure(op, "it reads a bool as a number");
    Values parts;
    for (const Piece &piece : pieces)
      parts.push_back(e.make<LoadOp>(
          piece.type, element(piece), e.i32(0), getBits(piece.type) / 8,
          op.getIsVolatile(), op.getCoherent(), op.getIsBool()));
    rewriter.replaceOp(op,
                       e.assemble(parts, op.getType(), 8 * pieces[0].skipped));
    return success();
  }
};

struct StoreElements : ElementPattern<StoreOp> {
  using Base::Base;

  LogicalResult
  rewrite(StoreOp op, const Pieces &pieces, Emitter &e,
          PatternRewriter &rewriter,
          function_ref<Value(const Piece &)> element) const override {
    auto last = op.getIsVolatile() ? DeclaredType::Plain : DeclaredType::Bool;
    unsigned bytes = 0;
    for (const Piece &piece : pieces) {
      if (piece.kind > last || piece.skipped)
        return rewriter.notifyMatchFailure(op, "MSL cannot write it so");
      bytes += getBytes(piece.type);
    }
    if (bytes != getBytes(op.getValue().getType()))
      return rewriter.notifyMatchFailure(op, "it writes part of a number");
    if (hasBool(pieces) && !isZeroOrOne(op.getValue()))
      return rewriter.notifyMatchFailure(op, "it writes a number to a bool");
    unsigned at = 0;
    for (const Piece &piece : pieces) {
      Value part = e.assemble(op.getValue(), piece.type, 8 * at);
      e.make<StoreOp>(element(piece), e.i32(0), part, getBits(piece.type) / 8,
                      op.getIsVolatile(), op.getCoherent());
      at += getBytes(piece.type);
    }
    rewriter.eraseOp(op);
    return success();
  }
};

struct AtomicOnElement : ElementPattern<AtomicOp> {
  using Base::Base;

  LogicalResult
  rewrite(AtomicOp op, const Pieces &pieces, Emitter &e,
          PatternRewriter &rewriter,
          function_ref<Value(const Piece &)> element) const override {
    const Piece &piece = pieces.front();
    if (piece.kind != DeclaredType::Atomic || piece.type != op.getType() ||
        piece.skipped)
      return rewriter.notifyMatchFailure(op, "it is on no atomic of its type");
    if (op.getType().isF32() &&
        !llvm::is_contained({Combine::Add, Combine::Load, Combine::Store},
                            op.getKind()))
      return rewriter.notifyMatchFailure(op, "SPIR-V has it for no float");
    rewriter.replaceOp(op, e.make<AtomicOp>(op.getType(), op.getKind(),
                                            element(piece), e.i32(0),
                                            op.getInputs()));
    return success();
  }
};

struct UseDeclaredTypes
    : EntryPass<impl::UseDeclaredTypesBase<UseDeclaredTypes>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (!Options::of(entry).keepsSourceForm())
      return success();
    if (failed(requireResolved(*this, entry)))
      return failure();
    const auto &layout = getChildAnalysis<WordLayout, EntryOp>(entry);
    for (const auto &[value, root] : layout.getRoots())
      recordUsage(value, root);
    RewritePatternSet patterns(&getContext());
    populateUseDeclaredTypesPatterns(patterns, layout);
    applyPatterns(*this, entry, std::move(patterns));
    removeDeadCode(entry);
    return success();
  }
};
} // namespace

void populateUseDeclaredTypesPatterns(RewritePatternSet &patterns,
                                      const WordLayout &layout) {
  auto types = std::make_shared<Types>();
  std::optional<Options> options;
  for (Value root : llvm::make_first_range(layout.getRoots())) {
    if (!options)
      options = Options::of(root.getParentBlock()->getParentOp());
    (*types)[root] = DeclaredType::of(root, *options);
  }
  MLIRContext *context = patterns.getContext();
  bool hasInt64 = options && options->has(Feature::Int64);
  addPattern<LoadElements>(patterns, "load-elements", context, layout, types,
                           hasInt64);
  addPattern<StoreElements>(patterns, "store-elements", context, layout, types,
                            hasInt64);
  addPattern<AtomicOnElement>(patterns, "atomic-on-element", context, layout,
                              types, hasInt64);
}

} // namespace mlir::air
