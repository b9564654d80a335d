#include "Target/MSL/MSLCompiler.h"
#include "Dialect/DeclaredType.h"
#include "SPIRV/Opcodes.h"

namespace mlir::air {

using cross::SPIRType;

static bool isShared(spv::StorageClass storage) {
  return llvm::is_contained({spv::StorageClassStorageBuffer,
                             spv::StorageClassPhysicalStorageBuffer,
                             spv::StorageClassWorkgroup},
                            storage);
}

MSLCompiler::MSLCompiler(const SPIRVBinary &binary, const MSLHints &hints)
    : CompilerMSL(binary.words.data(), binary.words.size()), hints(hints) {
  // A long kernel may need more than the usual three rounds to settle.
  options.force_recompile_max_debug_iterations = 32;
  // As a `for` or `while`, a loop can lose the values that its exit passes on.
  ir.for_each_typed_id<cross::SPIRBlock>([&](Id, cross::SPIRBlock &header) {
    if (header.merge == cross::SPIRBlock::MergeLoop &&
        !get<cross::SPIRBlock>(header.merge_block).phi_variables.empty())
      header.disable_block_optimization = true;
  });
}

std::optional<uint32_t> MSLCompiler::getBufferSizesSlot() const {
  if (!needs_buffer_size_buffer())
    return std::nullopt;
  return msl_options.buffer_size_buffer_index;
}

bool MSLCompiler::hasImageAtomics() {
  bool found = false;
  ir.for_each_typed_id<SPIRType>([&](Id, SPIRType &type) {
    found |= type.pointer && type.storage == spv::StorageClassImage;
  });
  return found;
}

bool MSLCompiler::assignsArrays() {
  bool assigns = false;
  ir.for_each_typed_id<cross::SPIRVariable>(
      [&](Id, cross::SPIRVariable &variable) {
        assigns |=
            variable.phi_variable && is_array(get<SPIRType>(variable.basetype));
      });
  return assigns;
}

std::string MSLCompiler::getAddressSpace(Id pointer) {
  spv::StorageClass storage = expression_type(pointer).storage;
  if (storage == spv::StorageClassWorkgroup)
    return "threadgroup";
  cross::SPIRVariable *variable = maybe_get_backing_variable(pointer);
  if (!variable || storage == spv::StorageClassPhysicalStorageBuffer)
    return "device";
  return get_argument_address_space(*variable);
}

std::string MSLCompiler::getPackedPlace(Id pointer, const SPIRType &vector,
                                        unsigned lane) {
  std::string address = to_enclosed_pointer_expression(pointer);
  if (lane)
    address = llvm::formatv("({0} - {1})", address, lane);
  std::string space = getAddressSpace(pointer);
  if (!StringRef(space).contains("volatile"))
    return llvm::formatv("*({0} packed_{1}*){2}", space, type_to_glsl(vector),
                         address);
  SPIRType scalar = vector;
  scalar.vecsize = 1;
  return llvm::formatv("(({0} {1}*){2})", space, type_to_glsl(scalar), address);
}

/// C++ copies no volatile class, so such a place is one of lanes.
static bool isOfLanes(StringRef place) { return place.starts_with("(("); }

std::string MSLCompiler::readPacked(Id pointer, const SPIRType &vector,
                                    unsigned lane) {
  std::string place = getPackedPlace(pointer, vector, lane);
  if (!isOfLanes(place))
    return place;
  SmallVector<std::string> lanes;
  for (unsigned index : llvm::seq(vector.vecsize))
    lanes.push_back(llvm::formatv("{0}[{1}]", place, index));
  return type_to_glsl(vector) + "(" + llvm::join(lanes, ", ") + ")";
}

void MSLCompiler::writePacked(Id pointer, Id vector, unsigned lane) {
  const SPIRType &type = expression_type(vector);
  std::string place = getPackedPlace(pointer, type, lane);
  if (!isOfLanes(place))
    return statement(place, " = ", to_unpacked_expression(vector), ";");
  for (unsigned index : llvm::seq(type.vecsize))
    statement(getPackedPlace(pointer, type, lane), "[", index,
              "] = ", to_extract_component_expression(vector, index), ";");
}

/// Whether a device address promises less alignment than MSL's vector has.
bool MSLCompiler::isUnderAligned(Id pointer, const SPIRType &type,
                                 ArrayRef<uint32_t> flags) {
  return flags.size() > 1 && (flags[0] & spv::MemoryAccessAlignedMask) &&
         is_vector(type) && type.array.empty() && !type.pointer &&
         type.width <= 32 && should_dereference(pointer) &&
         flags[1] < llvm::PowerOf2Ceil(type.vecsize) * type.width / 8;
}

/// Where a volatile access of memory that threads share goes; empty for any
/// other, and where the variable says so already.
std::string MSLCompiler::getVolatilePlace(Id pointer, const SPIRType &type,
                                          ArrayRef<uint32_t> flags) {
  if (flags.empty() || !(flags[0] & spv::MemoryAccessVolatileMask) ||
      !isShared(expression_type(pointer).storage) || !type.array.empty() ||
      type.pointer || !(is_scalar(type) || is_vector(type)) ||
      type.basetype == SPIRType::Boolean)
    return "";
  std::string space = getAddressSpace(pointer);
  if (space == "constant" || StringRef(space).contains("volatile"))
    return "";
  return llvm::formatv("*(volatile {0} {1}*){2}", space, type_to_glsl(type),
                       to_enclosed_pointer_expression(pointer));
}

// These three return false if they leave the instruction to SPIRV-Cross.

bool MSLCompiler::emitLoad(Id type, Id id, Id pointer,
                           ArrayRef<uint32_t> flags) {
  if (hints.packedLanes.contains(id)) {
    packedOperands[id] = pointer;
    return true;
  }
  if (isUnderAligned(pointer, get<SPIRType>(type), flags)) {
    emit_op(type, id, readPacked(pointer, get<SPIRType>(type), 0), false);
    return true;
  }
  if (std::string place = getVolatilePlace(pointer, get<SPIRType>(type), flags);
      !place.empty()) {
    emit_op(type, id, place, false);
    return true;
  }
  // SPIRV-Cross moves a load to its use, even past a store through another
  // name.
  if (hints.movable.contains(id))
    return false;
  cross::SPIRVariable *variable = maybe_get_backing_variable(pointer);
  if ((isShared(expression_type(pointer).storage) &&
       getAddressSpace(pointer) != "constant") ||
      (variable && has_decoration(get<SPIRType>(variable->basetype).self,
                                  spv::DecorationBufferBlock)))
    forced_temporaries.insert(id);
  return false;
}

bool MSLCompiler::emitPackedLoad(Id type, Id id, Id element) {
  auto lane = hints.packedLanes.find(element);
  if (lane == hints.packedLanes.end())
    return false;
  emit_op(
      type, id,
      readPacked(packedOperands[element], get<SPIRType>(type), lane->second),
      false);
  return true;
}

bool MSLCompiler::emitStore(Id pointer, Id value, ArrayRef<uint32_t> flags) {
  if (hints.packedLanes.contains(value)) {
    writePacked(pointer, packedOperands[value],
                hints.packedLanes.lookup(value));
  } else if (flags.size() > 1 &&
             isUnderAligned(pointer, expression_type(value), flags)) {
    writePacked(pointer, value, 0);
  } else if (std::string place =
                 getVolatilePlace(pointer, expression_type(value), flags);
             !place.empty()) {
    statement(place, " = ", to_unpacked_expression(value), ";");
  } else {
    return false;
  }
  register_write(pointer);
  return true;
}

bool MSLCompiler::holdsAddress(const SPIRType &type) {
  return type.pointer || llvm::any_of(type.member_types, [&](Id member) {
           return holdsAddress(get<SPIRType>(member));
         });
}

/// SPIRV-Cross would copy what an address leads to, in place of the address.
void MSLCompiler::emitCopy(const std::string &to, const SPIRType &toType,
                           const std::string &from, const SPIRType &fromType) {
  if (is_array(toType) &&
      (!toType.pointer || get<SPIRType>(toType.parent_type).pointer)) {
    for (unsigned index : llvm::seq(to_array_size_literal(toType)))
      emitCopy(llvm::formatv("{0}[{1}]", to, index),
               get<SPIRType>(toType.parent_type),
               llvm::formatv("{0}[{1}]", from, index),
               get<SPIRType>(fromType.parent_type));
    return;
  }
  if (toType.pointer || toType.basetype != SPIRType::Struct)
    return statement(to, " = ", from, ";");
  for (unsigned index : llvm::seq(toType.member_types.size())) {
    for (const SPIRType *type : {&toType, &fromType})
      if (member_is_remapped_physical_type(*type, index) ||
          has_member_decoration(type->self, index, spv::DecorationRowMajor))
        throw cross::CompilerError(
            "cannot copy a struct that has both an address and "
            "a padded or row-major member");
    emitCopy(to + "." + to_member_name(toType, index),
             get<SPIRType>(toType.member_types[index]),
             from + "." + to_member_name(fromType, index),
             get<SPIRType>(fromType.member_types[index]));
  }
}

void MSLCompiler::emitCall(const MSLHints::Call &call, ArrayRef<Id> inputs) {
  MetalOp op = call.op;
  std::string text =
      fillIn(op.getSpelling(), [&](unsigned index, bool isAlone) {
        if (index >= inputs.size())
          throw cross::CompilerError(
              "a spelling names an input that its call lacks");
        return isAlone ? to_unpacked_expression(inputs[index])
                       : to_enclosed_unpacked_expression(inputs[index]);
      });
  if (!call.result)
    return statement(text, ";");
  // Those of later versions are atomics, which write.
  emit_op(call.type, call.result, text,
          (op.getPure() ||
           (hints.movable.contains(call.result) && !op.getSince())) &&
              llvm::all_of(inputs,
                           [&](Id input) { return should_forward(input); }));
  for (Id input : inputs)
    inherit_expression_dependencies(call.result, input);
}

/// Whether the result depends on the lanes that run it, or on earlier writes.
static bool staysInPlace(spv::Op opcode) {
  const grammar::Instruction *instruction = grammar::findInstruction(opcode);
  return instruction && instruction->hasResult &&
         (grammar::isSubgroupInstruction(opcode) ||
          grammar::isDerivative(opcode) || grammar::hasImplicitLevel(opcode) ||
          opcode == spv::OpImageQueryLod || opcode == spv::OpImageRead ||
          opcode == spv::OpFunctionCall);
}

void MSLCompiler::emit_instruction(const cross::Instruction &instruction) {
  ArrayRef<uint32_t> words(stream(instruction), instruction.length);
  // SPIRV-Cross would move it to its use, even into one arm of a `?:`.
  if (staysInPlace(spv::Op(instruction.op)))
    forced_temporaries.insert(words[1]);
  switch (instruction.op) {
  case spv::OpLoad:
    if (emitLoad(words[0], words[1], words[2], words.drop_front(3)))
      return;
    break;
  case spv::OpCompositeConstruct:
    if (words.size() > 2 && emitPackedLoad(words[0], words[1], words[2]))
      return;
    break;
  case spv::OpCompositeExtract:
    if (!hints.packedLanes.contains(words[1]))
      break;
    packedOperands[words[1]] = words[2];
    return;
  case spv::OpStore:
    if (emitStore(words[0], words[1], words.drop_front(2)))
      return;
    break;
  case spv::OpFOrdNotEqual:
    // SPIRV-Cross writes `!=`, which is true of a NaN.
    emit_op(words[0], words[1],
            llvm::formatv("{0} < {1} || {0} > {1}",
                          to_enclosed_unpacked_expression(words[2]),
                          to_enclosed_unpacked_expression(words[3])),
            false);
    return;
  case spv::OpCompositeInsert:
    // In place, it would change a value that the next iteration still needs.
    block_composite_insert_overwrite.insert(words[3]);
    break;
  case spv::OpControlBarrier:
    // After any memory barrier, SPIRV-Cross would leave this one out.
    previous_instruction_opcode = spv::OpNop;
    break;
  case spv::OpExtInst:
    if (auto call = hints.calls.find(words[1]); call != hints.calls.end())
      return emitCall(call->second, words.drop_front(4));
    break;
  case spv::OpCopyObject:
    if (hints.calls.contains(words[1]))
      return;
    break;
  case spv::OpCopyLogical:
    if (!holdsAddress(get<SPIRType>(words[0])))
      break;
    emit_uninitialized_temporary_expression(words[0], words[1]);
    return emitCopy(to_expression(words[1]), get<SPIRType>(words[0]),
                    to_enclosed_expression(words[2]),
                    expression_type(words[2]));
  case spv::OpBitcast:
  case spv::OpConvertPtrToU:
    // SPIRV-Cross would cast what an access chain leads to.
    if (expression_type(words[2]).pointer &&
        get<SPIRType>(words[0]).vecsize == 1) {
      emit_op(words[0], words[1],
              llvm::formatv("reinterpret_cast<{0}>({1})",
                            type_to_glsl(get<SPIRType>(words[0])),
                            to_pointer_expression(words[2])),
              should_forward(words[2]));
      return inherit_expression_dependencies(words[1], words[2]);
    }
    break;
  default:
    if (emitAtomic(spv::Op(instruction.op), words))
      return;
    break;
  }
  CompilerMSL::emit_instruction(instruction);
}

void MSLCompiler::emit_glsl_op(uint32_t type, uint32_t id, uint32_t opcode,
                               const uint32_t *operands, uint32_t count) {
  // SPIRV-Cross writes these in the namespace `fast`, whatever the math mode.
  StringRef name = grammar::findGLInstruction(opcode)->name;
  if (name == "GL.FMin" || name == "GL.FMax")
    emit_binary_func_op(type, id, operands[0], operands[1],
                        name == "GL.FMin" ? "min" : "max");
  else if (name == "GL.FClamp")
    emit_trinary_func_op(type, id, operands[0], operands[1], operands[2],
                         "clamp");
  else
    CompilerMSL::emit_glsl_op(type, id, opcode, operands, count);
}

} // namespace mlir::air
