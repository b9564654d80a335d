//                                  air.store 0, %count; air.barrier
//   air.if %first {                air.if %first {
//     air.output %p to 0[%i]         air.store %p, %points[%i]
//     air.output %n to 2      ==>    air.store %n, %count
//   }                              }
//                                  air.barrier
//                                  air.output (air.load %count) to 2
//                                  each %j: air.output %points[%j] to 0[%j]
#include "AirDialect/Dialect/Emitter.h"
#include "AirDialect/Dialect/Flow.h"
#include "AirDialect/Dialect/Interface.h"
#include "AirDialect/Transforms/Air/Passes.h"
#include "AirDialect/Transforms/EntryPass.h"

namespace mlir::air {

#define GEN_PASS_DEF_GATHERMESHOUTPUTS
#include "AirDialect/Transforms/Air/Passes.h.inc"

constexpr unsigned laneBytes = 4;

namespace {
/// A result, and the threadgroup memory that holds it meanwhile.
struct Gathered {
  bool is(Builtin builtin) const {
    auto known = dyn_cast<BuiltinRoleAttr>(role);
    return known && known.getBuiltin() == builtin;
  }
  unsigned getStride() const { return laneBytes * getLanes(type); }

  Attribute role;
  Type type;
  unsigned count;
  Value memory;
};

class Gatherer {
public:
  explicit Gatherer(EntryOp entry) : e(entry), mesh(entry.getMeshAttr()) {
    for (auto [number, type] : llvm::enumerate(entry.getResultTypes())) {
      Attribute role = getResultRole(entry, number);
      Gathered &result = results.emplace_back(Gathered{role, type, 1});
      if (mesh && !isSingleResult(role))
        result.count = isPerPrimitive(role) ? mesh.getMaxPrimitives()
                                            : mesh.getMaxVertices();
      result.memory =
          e.variable(Space::Threadgroup, result.count * result.getStride());
    }
  }

  void run() {
    for (const Gathered &result : results)
      if (result.is(Builtin::primitive_culled) &&
          mesh.getTopology() != Topology::Point)
        foldedCull = &result;
    for (Operation *op : listOpsOf<OutputOp>(e.entry))
      replaceByStores(cast<OutputOp>(op));
    Block &body = e.entry.front();
    e.before(&*llvm::find_if_not(
        body, llvm::IsaPred<arith::ConstantOp, VariableOp, UndefOp, NullOp>));
    e.when(getThread().eq(0), [&] {
      for (const Gathered &result : results)
        if (isSingleResult(result.role))
          e.store(e.zero(result.type), result.memory, laneBytes);
    });
    waitForAll();
    e.before(body.getTerminator());
    waitForAll();
    copyOut();
  }

private:
  Term getThread() { return e.builtin(Builtin::thread_index_in_threadgroup); }
  void waitForAll() {
    e.make<BarrierOp>(Scope::Threadgroup, Memories::Threadgroup);
  }

  void replaceByStores(OutputOp op) {
    const Gathered &result = results[op.getNumber()];
    e.before(op);
    Term value = e(op.getValue()),
         index = e(op.getIndex() ? op.getIndex() : Value(e.i32(0)));
    if (value.bits() == 1)
      value = value.resize(32);
    auto store = [&](Value part, Term at, unsigned count, unsigned stride) {
      e.when(at.lt(count), [&] {
        e.store(part, e.offset(result.memory, at, stride), laneBytes);
      });
    };
    if (op.getByLane())
      for (auto [lane, part] : llvm::enumerate(value.lanes()))
        store(part, index + lane, result.count * getLanes(result.type),
              laneBytes);
    else
      store(value, index, result.count, result.getStride());
    op->erase();
  }

  Term load(const Gathered &result, Value index) {
    Value place = index ? e.offset(result.memory, index, result.getStride())
                        : result.memory;
    if (result.type.isInteger(1))
      return e.load(e.getI32Type(), place, laneBytes).ne(0);
    Term value = e.load(result.type, place, laneBytes);
    if (result.is(Builtin::primitive_indices)) {
      value = value.min(mesh.getMaxVertices() - 1);
      return foldedCull
                 ? load(*foldedCull, index).select(e.zero(result.type), value)
                 : value;
    }
    return mesh && result.is(Builtin::primitive_count)
               ? value.min(mesh.getMaxPrimitives())
               : value;
  }

  void copyOut() {
    Value primitives = e.i32(0);
    for (auto [number, result] : llvm::enumerate(results))
      if (isSingleResult(result.role)) {
        Value value = load(result, nullptr);
        e.make<OutputOp>(number, Value(), value);
        if (result.is(Builtin::primitive_count))
          primitives = value;
      }
    if (!mesh)
      return;
    Term size = e.builtin(Builtin::threads_per_threadgroup, 3);
    Term threads = size[0] * size[1] * size[2];
    Value vertices = e.i32(mesh.getMaxVertices());
    for (bool ofPrimitives : {false, true})
      e.forRange(getThread(), ofPrimitives ? primitives : vertices, threads,
                 [&](Term index) {
                   for (auto [number, result] : llvm::enumerate(results))
                     if (!isSingleResult(result.role) &&
                         &result != foldedCull &&
                         isPerPrimitive(result.role) == ofPrimitives)
                       e.make<OutputOp>(number, Value(index),
                                        Value(load(result, index)));
                 });
  }

  Emitter e;
  /// Null in an object function.
  MeshAttr mesh;
  SmallVector<Gathered> results;
  /// A culled triangle or line gets equal corners, since lavapipe's compiler
  /// may crash on the builtin.
  const Gathered *foldedCull = nullptr;
};

struct GatherMeshOutputs
    : EntryPass<impl::GatherMeshOutputsBase<GatherMeshOutputs>> {
  LogicalResult runOnEntry(EntryOp entry) override {
    if (hasGatheredOutputs(entry))
      return success();
    if (failed(requireStructured(*this, entry)))
      return failure();
    Gatherer(entry).run();
    entry.add(Guarantee::GatheredOutputs);
    return success();
  }
};
} // namespace

} // namespace mlir::air
