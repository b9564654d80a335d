// An intersection function alone becomes:
//
//   kernel void f(uint id [[thread_position_in_grid]], device Candidate *all,
//                 the function's own buffers) {
//     all[id].{accept, distance} = f.body(all[id].origin, ..., its buffers);
//   }
#include "AirDialect/Error.h"
#include "AirDialect/Limits.h"
#include "Link/Fields.h"
#include "Link/Rays/Functions.h"
#include "Link/Rays/Rays.h"
#include "air-c/AirReflection.h"

using namespace llvm;

namespace mlir::air::link {

using Port = IntersectionFunction::Port;

static bool isBound(const Port &input) {
  return input.node.has("air.location_index");
}

namespace {
/// The struct of one candidate, as it grows.
struct Record {
  /// Gives the member's offset.
  uint64_t add(const Port &port, const DataLayout &layout) {
    uint64_t bytes = layout.getTypeAllocSize(port.type),
             alignment = layout.getABITypeAlign(port.type).value();
    if (port.role == "payload") {
      bytes = std::min<uint64_t>(
          port.node.unsignedNumber(port.node.after("air.arg_type_size"))
              .value_or(0),
          limits::variableBytes);
      alignment = 16;
    }
    uint64_t offset = alignTo(size, alignment);
    size = offset + bytes;
    members.add(offset, bytes, 0U,
                port.role == "primitive_data" ? "ulong" : port.node.typeName(),
                port.role);
    return offset;
  }

  Fields members;
  uint64_t size = 0;
};
} // namespace

Error wrapIntersectionFunction(Function &function) {
  Expected<IntersectionFunction> body = IntersectionFunction::read(function);
  if (!body)
    return body.takeError();
  LLVMContext &context = function.getContext();
  SmallVector<Type *> types{Type::getInt32Ty(context),
                            PointerType::get(context, Device)};
  Record record{{context}};
  SmallVector<Metadata *> bound;
  // A parameter's number, or a member's offset.
  DenseMap<const Port *, uint64_t> places;
  for (const Port &port : concat<Port>(body->inputs, body->outputs)) {
    if (!isSmall(port.type) || !port.type->isSized())
      return makeError("malformed metadata: '{0}' has no size", port.role);
    if (!isBound(port)) {
      places[&port] = record.add(port, function.getDataLayout());
      continue;
    }
    Fields renumbered{context};
    renumbered.add(places[&port] = types.size());
    append_range(renumbered.operands,
                 drop_begin(port.node.getTuple()->operands()));
    bound.push_back(renumbered.get());
    types.push_back(port.type);
  }
  uint64_t stride = alignTo(record.size, 16);

  Function *entry = Function::Create(
      FunctionType::get(Type::getVoidTy(context), types, false),
      GlobalValue::ExternalLinkage, "", function.getParent());
  entry->takeName(&function);
  function.setName(entry->getName() + ".body");
  function.setLinkage(GlobalValue::InternalLinkage);
  Builder builder(*entry);
  Value *own = builder.CreateInBoundsGEP(
      ArrayType::get(builder.getInt8Ty(), stride), entry->getArg(1),
      builder.CreateZExt(entry->getArg(0), builder.getInt64Ty()));
  auto locate = [&](const Port &port) {
    return builder.CreateInBoundsPtrAdd(own, builder.getInt64(places[&port]));
  };
  SmallVector<Value *> arguments;
  for (const Port &input : body->inputs)
    arguments.push_back(
        isBound(input) ? entry->getArg(places[&input])
        : input.role == "payload" && input.type->isPointerTy()
            ? builder.CreateAddrSpaceCast(locate(input), input.type)
        : input.type->isIntegerTy(1)
            ? builder.CreateIsNotNull(
                  builder.CreateLoad(builder.getInt8Ty(), locate(input)))
            : builder.CreateLoad(input.type, locate(input)));
  for (auto [output, value] :
       zip(body->outputs, body->call(builder, arguments))) {
    Value *stored = output.type->isIntegerTy(1)
                        ? builder.CreateZExt(value, builder.getInt8Ty())
                        : value;
    builder.CreateStore(stored, locate(output));
  }
  builder.CreateRetVoid();

  Fields inputs{context};
  inputs.add(Fields{context}
                 .add(0U, "air.thread_position_in_grid")
                 .addNames("uint", "index"),
             Fields{context}
                 .add(1U, "air.buffer", "air.location_index",
                      uint64_t(AIR_SLOT_CANDIDATES), 1U, "air.read_write",
                      "air.address_space", Device, "air.struct_type_info",
                      record.members, "air.arg_type_size", stride,
                      "air.arg_type_align_size", 16U)
                 .addNames("Candidate", "candidates"));
  append_range(inputs.operands, bound);
  builder.module.getOrInsertNamedMetadata("air.kernel")
      ->addOperand(Fields{context}.add(entry, Fields{context}, inputs).get());
  return Error::success();
}

} // namespace mlir::air::link
