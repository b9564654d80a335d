#include "Target/MSL/MSLCompiler.h"
#include "SPIRV/Opcodes.h"

namespace mlir::air {

using cross::SPIRType;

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
  return llvm::formatv("*({0} packed_{1}*){2}", getAddressSpace(pointer),
                       type_to_glsl(vector), address);
}

/// Whether a device address promises less alignment than MSL's vector has.
bool MSLCompiler::isUnderAligned(Id pointer, const SPIRType &type,
                                 ArrayRef<uint32_t> flags) {
  return flags.size() > 1 && (flags[0] & spv::MemoryAccessAlignedMask) &&
         is_vector(type) && type.array.empty() && !type.pointer &&
         type.width <= 32 && should_dereference(pointer) &&
         flags[1] < llvm::PowerOf2Ceil(type.vecsize) * type.width / 8;
}

/// Where a volatile access of threadgroup memory goes; empty for any other.
std::string MSLCompiler::getVolatilePlace(Id pointer, const SPIRType &type,
                                          ArrayRef<uint32_t> flags) {
  if (flags.empty() || !(flags[0] & spv::MemoryAccessVolatileMask) ||
      expression_type(pointer).storage != spv::StorageClassWorkgroup ||
      !type.array.empty() || !(is_scalar(type) || is_vector(type)) ||
      type.basetype == SPIRType::Boolean)
    return "";
  return llvm::formatv("*(volatile threadgroup {0}*){1}", type_to_glsl(type),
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
    emit_op(type, id, getPackedPlace(pointer, get<SPIRType>(type), 0), false);
    return true;
  }
  if (std::string place = getVolatilePlace(pointer, get<SPIRType>(type), flags);
      !place.empty()) {
    emit_op(type, id, place, false);
    return true;
  }
  // SPIRV-Cross moves a load to its use, even past a store through another
  // name.
  cross::SPIRVariable *variable = maybe_get_backing_variable(pointer);
  if (llvm::is_contained({spv::StorageClassStorageBuffer,
                          spv::StorageClassPhysicalStorageBuffer,
                          spv::StorageClassWorkgroup},
                         expression_type(pointer).storage) ||
      (variable && has_decoration(get<SPIRType>(variable->basetype).self,
                                  spv::DecorationBufferBlock)))
    forced_temporaries.insert(id);
  return false;
}

bool MSLCompiler::emitPackedLoad(Id type, Id id, Id element) {
  auto lane = hints.packedLanes.find(element);
  if (lane == hints.packedLanes.end())
    return false;
  emit_op(type, id,
          getPackedPlace(packedOperands[element], get<SPIRType>(type),
                         lane->second),
          false);
  return true;
}

bool MSLCompiler::emitStore(Id pointer, Id value, ArrayRef<uint32_t> flags) {
  if (hints.packedLanes.contains(value)) {
    Id vector = packedOperands[value];
    statement(getPackedPlace(pointer, expression_type(vector),
                             hints.packedLanes.lookup(value)),
              " = ", to_unpacked_expression(vector), ";");
  } else if (flags.size() > 1 &&
             isUnderAligned(pointer, expression_type(value), flags)) {
    statement(getPackedPlace(pointer, expression_type(value), 0), " = ",
              to_unpacked_expression(value), ";");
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

void MSLCompiler::emitFloatAtomicAdd(Id type, Id id, Id pointer, Id value) {
  std::string space = getAddressSpace(pointer);
  std::string address = to_enclosed_pointer_expression(pointer);
  std::string addend = to_enclosed_unpacked_expression(value);
  if (msl_options.supports_msl_version(3) && space != "threadgroup") {
    emit_op(type, id,
            llvm::formatv("atomic_fetch_add_explicit(({0} atomic_float*){1}, "
                          "{2}, memory_order_relaxed)",
                          space, address, addend),
            false);
  } else {
    std::string word = llvm::formatv("({0} atomic_uint*){1}", space, address);
    std::string seen = "spvSeen" + std::to_string(id);
    statement("uint ", seen, " = atomic_load_explicit(", word,
              ", memory_order_relaxed);");
    statement("while (!atomic_compare_exchange_weak_explicit(", word, ", &",
              seen, ", as_type<uint>(as_type<float>(", seen, ") + ", addend,
              "), memory_order_relaxed, memory_order_relaxed)) {}");
    emit_op(type, id, "as_type<float>(" + seen + ")", false);
  }
  // A loop's continue block cannot become the third part of a `for` then.
  if (current_continue_block && !current_continue_block->complex_continue) {
    get<cross::SPIRBlock>(current_continue_block->self).complex_continue = true;
    force_recompile();
  }
  flush_all_atomic_capable_variables();
}

/// Whether the result depends on the lanes that run it, or on earlier writes.
static bool staysInPlace(spv::Op opcode) {
  const grammar::Instruction *instruction = grammar::findInstruction(opcode);
  return instruction && instruction->hasResult &&
         (grammar::isSubgroupInstruction(opcode) ||
          grammar::isDerivative(opcode) || grammar::hasImplicitLevel(opcode) ||
          opcode == spv::OpImageQueryLod || opcode == spv::OpImageRead);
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
  case spv::OpAtomicFAddEXT:
    return emitFloatAtomicAdd(words[0], words[1], words[2], words[5]);
  default:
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

using Names = std::unordered_set<std::string>;

static Names splitNames(StringRef text) {
  Names names;
  for (StringRef name : llvm::split(text, ' '))
    names.emplace(name);
  return names;
}

/// The words of C++ and MSL, and the number types.
static const Names &getKeywords() {
  static const Names keywords = [] {
    Names names = splitNames(
        "NULL alignas alignof and and_eq asm auto bitand bitor break case "
        "catch char16_t char32_t class compl const const_cast constant "
        "constexpr "
        "continue decltype default delete device do double dynamic_cast else "
        "enum explicit export extern false for fragment friend goto if inline "
        "kernel mutable namespace new noexcept not not_eq nullptr operator or "
        "or_eq private protected public register reinterpret_cast return "
        "signed size_t sizeof static static_assert static_cast struct switch "
        "template this thread threadgroup throw true try typedef typeid "
        "typename uint16_t uint32_t uint64_t uint8_t union unsigned using "
        "vertex virtual void volatile wchar_t while xor xor_eq");
    for (std::string scalar :
         {"bool", "char", "uchar", "short", "ushort", "int", "uint", "long",
          "ulong", "half", "bfloat", "float"})
      for (const char *lanes : {"", "2", "3", "4"})
        names.insert({scalar + lanes, "packed_" + scalar + lanes});
    return names;
  }();
  return keywords;
}

/// Those, and the names from metal_stdlib that the output may use.
static const Names &getReservedNames() {
  static const Names reserved = [] {
    Names names = splitNames(
        "abs extract_bits insert_bits isunordered powr reverse_bits saturate "
        "acos acosh all any array as_type asin asinh atan atan2 atanh ceil "
        "clamp clz copysign cos cosh cross ctz depth2d dfdx dfdy "
        "discard_fragment distance dot exp exp2 fast floor fma fmax fmin fmod "
        "fract frexp fwidth isfinite isinf isnan ldexp length log log2 main "
        "max mem_flags metal min mix modf mulhi normalize popcount pow precise "
        "rint round rsqrt sampler select sign sin sinh smoothstep sqrt step "
        "tan tanh texture2d trunc");
    names.insert(getKeywords().begin(), getKeywords().end());
    return names;
  }();
  return reserved;
}

bool MSLCompiler::isMemberName(StringRef name) {
  std::string text = name.str();
  return !name.empty() && !llvm::isDigit(name[0]) && !name.contains("__") &&
         !name.starts_with("gl_") &&
         llvm::all_of(name, isIdentifierCharacter) &&
         !getKeywords().contains(text);
}

bool MSLCompiler::isPlainName(StringRef name) {
  std::string text = name.str();
  return !name.empty() && llvm::isAlpha(name[0]) && !name.starts_with("spv") &&
         !name.starts_with("gl_") && !name.starts_with("raw_") &&
         !name.starts_with("simd_") && !name.starts_with("atomic_") &&
         llvm::all_of(name, isIdentifierCharacter) &&
         !getReservedNames().contains(text) &&
         !get_reserved_keyword_set().contains(text) &&
         !get_illegal_func_names().contains(text);
}

void MSLCompiler::replace_illegal_names() {
  CompilerGLSL::replace_illegal_names(getReservedNames());
  CompilerMSL::replace_illegal_names();
}

} // namespace mlir::air
