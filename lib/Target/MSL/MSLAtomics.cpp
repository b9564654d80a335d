// Atomics on buffers and on threadgroup memory. SPIRV-Cross has none at a
// device address, on floats or on 64 bits.
#include "Target/MSL/MSLCompiler.h"

namespace mlir::air {

using cross::SPIRType;

namespace {
struct Row {
  spv::Op opcode;
  const char *name;
  /// Where it matters.
  std::optional<bool> isSigned = {};
};
} // namespace

constexpr Row rows[] = {{spv::OpAtomicLoad, "load"},
                        {spv::OpAtomicStore, "store"},
                        {spv::OpAtomicExchange, "exchange"},
                        {spv::OpAtomicCompareExchange, "compare_exchange_weak"},
                        {spv::OpAtomicIAdd, "fetch_add"},
                        {spv::OpAtomicIIncrement, "fetch_add"},
                        {spv::OpAtomicFAddEXT, "fetch_add"},
                        {spv::OpAtomicISub, "fetch_sub"},
                        {spv::OpAtomicIDecrement, "fetch_sub"},
                        {spv::OpAtomicAnd, "fetch_and"},
                        {spv::OpAtomicOr, "fetch_or"},
                        {spv::OpAtomicXor, "fetch_xor"},
                        {spv::OpAtomicSMin, "fetch_min", true},
                        {spv::OpAtomicSMax, "fetch_max", true},
                        {spv::OpAtomicUMin, "fetch_min", false},
                        {spv::OpAtomicUMax, "fetch_max", false}};

/// Returns false if it leaves the instruction to SPIRV-Cross.
bool MSLCompiler::emitAtomic(spv::Op opcode, ArrayRef<uint32_t> words) {
  const Row *row =
      llvm::find_if(rows, [&](const Row &row) { return row.opcode == opcode; });
  if (row == std::end(rows))
    return false;
  bool stores = opcode == spv::OpAtomicStore;
  Id pointer = words[stores ? 0 : 2];
  if (expression_type(pointer).storage == spv::StorageClassImage)
    return false;
  const SPIRType &held = get_pointee_type(expression_type(pointer));
  std::string space = getAddressSpace(pointer), own = type_to_glsl(held);
  std::string address = to_enclosed_pointer_expression(pointer);
  auto input = [&](unsigned position) {
    return to_unpacked_expression(words[position]);
  };
  constexpr const char *relaxed = "memory_order_relaxed";
  if (held.width == 64) {
    // `--check-for-msl` has refused the others.
    statement("atomic_", StringRef(row->name).take_back(3).str(), "_explicit((",
              space, " atomic_ulong*)", address, ", ", input(5), ", ", relaxed,
              ");");
    return true;
  }

  // A float is moved as its bits, where MSL has no atomic of its type.
  bool isFloat = held.basetype == SPIRType::Float;
  bool asBits = isFloat && (!msl_options.supports_msl_version(3) ||
                            space == "threadgroup");
  std::string type = row->isSigned ? (*row->isSigned ? "int" : "uint")
                     : asBits      ? "uint"
                                   : own;
  std::string place =
      llvm::formatv("({0} atomic_{1}*){2}", space, type, address);
  auto convert = [&](const std::string &to, const std::string &value) {
    return type == own ? value : "as_type<" + to + ">(" + value + ")";
  };
  auto call = [&](StringRef name, const std::string &inputs) {
    return llvm::formatv("atomic_{0}_explicit({1}, {2}{3})", name, place,
                         inputs.empty() ? "" : inputs + ", ", relaxed)
        .str();
  };
  std::string seen = "spvSeen" + std::to_string(words[1]);
  auto retry = [&](const std::string &first, const std::string &next,
                   const std::string &condition) {
    statement(type, " ", seen, " = ", first, ";");
    statement("while (!",
              call("compare_exchange_weak",
                   "&" + seen + ", " + next + ", " + relaxed),
              condition, ") {}");
    // A loop's continue block cannot become the third part of a `for` then.
    if (current_continue_block && !current_continue_block->complex_continue) {
      get<cross::SPIRBlock>(current_continue_block->self).complex_continue =
          true;
      force_recompile();
    }
    return seen;
  };

  if (stores) {
    statement(call(row->name, convert(type, input(3))), ";");
  } else {
    std::string old;
    if (opcode == spv::OpAtomicCompareExchange)
      old = retry(input(7), input(6),
                  " && " + seen + " == " + enclose_expression(input(7)));
    else if (opcode == spv::OpAtomicFAddEXT && asBits)
      old = retry(call("load", ""),
                  convert(type, convert(own, seen) + " + " +
                                    enclose_expression(input(5))),
                  "");
    else
      old = call(row->name, opcode == spv::OpAtomicLoad ? ""
                            : words.size() == 5 ? "1"
                                                : convert(type, input(5)));
    emit_op(words[0], words[1], convert(own, old), false);
  }
  flush_all_atomic_capable_variables();
  return true;
}

} // namespace mlir::air
