#include "Target/MSL/MSLStandIn.h"
#include "Dialect/DeclaredType.h"

namespace mlir::air {

/// What a spelling may call besides Metal's library, by its name.
constexpr std::pair<StringLiteral, StringLiteral> helpers[] = {
    {"spvHandle", R"(template <typename T>
struct spvHandle
{
    T handle;
};
)"},
    {"spvCompareExchangeTexel",
     R"(template <typename Texture, typename T, typename... Place>
static T spvCompareExchangeTexel(Texture image, T expected, T desired, Place... place)
{
    T seen = expected;
    while (!image.atomic_compare_exchange_weak(place..., &seen, desired) && seen.x == expected.x) {}
    return seen;
}
)"},
    {"spvMultiplyAccumulate", R"(template <typename T>
static simdgroup_matrix<T, 8, 8> spvMatrix(vec<T, 2> cells)
{
    simdgroup_matrix<T, 8, 8> whole;
    whole.thread_elements()[0] = cells[0];
    whole.thread_elements()[1] = cells[1];
    return whole;
}

// Each lane gives and gets two cells of each matrix.
template <typename T, typename A, typename B, typename C>
static vec<T, 2> spvMultiplyAccumulate(A a, B b, C c)
{
    simdgroup_matrix<T, 8, 8> sum;
    simdgroup_multiply_accumulate(sum, spvMatrix(a), spvMatrix(b), spvMatrix(c));
    vec<T, 2> cells;
    cells[0] = sum.thread_elements()[0];
    cells[1] = sum.thread_elements()[1];
    return cells;
}
)"}};

StandIn::StandIn(const SPIRVBinary &binary, const MSLHints &hints,
                 spirv::ModuleOp module, const Reflection &reflection)
    : MSLCompiler(binary, hints), reflection(reflection),
      limitsThreads(module->hasAttr(limitsThreadsAttrName)) {
  // Until the real version is set, so that 64-bit types have names.
  msl_options.set_msl_version(2, 3);
  // Two structs of one name and layout may still differ in their members.
  ir.for_each_typed_id<SPIRType>(
      [](Id, SPIRType &type) { type.type_alias = 0; });
  // To try a loop that tests last as a `for` would leave a variable for each of
  // its values.
  ir.for_each_typed_id<cross::SPIRBlock>([](Id, cross::SPIRBlock &header) {
    header.disable_block_optimization |=
        header.merge == cross::SPIRBlock::MergeLoop &&
        header.terminator == cross::SPIRBlock::Direct;
  });
  DenseMap<uint64_t, Id> specIds;
  for (const auto &constant : get_specialization_constants())
    specIds[constant.constant_id] = constant.id;
  for (FunctionConstantAttr constant : reflection.constants)
    addConstant(constant, specIds);
  addStageVariables(module);

  DenseSet<Operation *> live = findLiveVariables(module, reflection);
  for (auto variable : module.getOps<spirv::GlobalVariableOp>()) {
    Id id = hints.symbols.lookup(variable.getSymNameAttr());
    const Resource *resource = reflection.findResource(variable);
    if (resource && isBufferAddress(variable)) {
      buffers[resource].address = id;
      views[id].resource = resource;
      set_remapped_variable_state(id, true);
    } else if (resource && live.contains(variable)) {
      addResource(variable, id, *resource);
    }
  }
  for (const Buffer &buffer : llvm::make_second_range(buffers))
    for (Id view : llvm::drop_begin(buffer.views))
      set_name(view, get_name(view) + "_" + type_to_glsl(getElementType(view)));
  for (Operation &op : *module.getBody())
    if (auto variable = dyn_cast<spirv::GlobalVariableOp>(op);
        isa<spirv::FuncOp>(op) ||
        (variable && !reflection.findResource(variable) &&
         variable.storageClass() != spirv::StorageClass::Input))
      if (Id id = hints.symbols.lookup(SymbolTable::getSymbolName(&op));
          !isPlainName(get_name(id)) || get_name(id) == "in" ||
          get_name(id) == "out")
        set_name(id, toIdentifier("the_" + get_name(id)));
}

/// A member's name is in a scope of its own, so only a keyword must change.
void StandIn::replace_illegal_names() {
  SmallVector<std::tuple<Id, unsigned, std::string>> kept;
  for (auto [type, spellings] : hints.memberSpellings)
    for (unsigned index : llvm::seq(spellings.size()))
      if (const std::string &name = get_member_name(type, index);
          isMemberName(name))
        kept.emplace_back(type, index, name);
  MSLCompiler::replace_illegal_names();
  for (const auto &[type, index, name] : kept)
    set_member_name(type, index, name);
}

std::string StandIn::type_to_glsl(const SPIRType &type, uint32_t id) {
  std::string name = MSLCompiler::type_to_glsl(type, id);
  // A double stands for a bfloat.
  if (size_t at = name.find("double");
      type.basetype == SPIRType::Double && at != std::string::npos)
    name.replace(at, strlen("double"), "bfloat");
  return name;
}

void StandIn::emitFence(spv::Scope scope, uint32_t semantics) {
  SmallVector<StringRef> flags;
  for (auto [mask, flag] : {std::pair(spv::MemorySemanticsUniformMemoryMask,
                                      "mem_flags::mem_device"),
                            {spv::MemorySemanticsWorkgroupMemoryMask,
                             "mem_flags::mem_threadgroup"}})
    if (semantics & mask)
      flags.push_back(flag);
  if (semantics & spv::MemorySemanticsImageMemoryMask) {
    for (auto [texture, gate] : readWriteTextures) {
      std::string name = gateNames.lookup(gate);
      statement(name.empty() ? "" : "if (" + name + ") ", to_name(texture),
                ".fence();");
    }
    if (!flags.empty())
      flags.push_back("mem_flags::mem_texture");
  }
  if (flags.empty())
    return;
  statement("atomic_thread_fence(", llvm::join(flags, " | "),
            ", memory_order_seq_cst, thread_scope_",
            scope == spv::ScopeSubgroup    ? "simdgroup"
            : scope == spv::ScopeWorkgroup ? "threadgroup"
                                           : "device",
            ");");
}

void StandIn::emit_instruction(const cross::Instruction &instruction) {
  const uint32_t *words = stream(instruction);
  // SPIRV-Cross would make it a barrier, or outside a kernel drop it.
  if (instruction.op == spv::OpMemoryBarrier)
    return emitFence(spv::Scope(evaluate_constant_u32(words[0])),
                     evaluate_constant_u32(words[1]));
  if (instruction.op == spv::OpAccessChain && scalars.contains(words[2])) {
    set<cross::SPIRExpression>(words[1], to_name(words[2]), words[0], true)
        .access_chain = true;
    return;
  }
  if (instruction.op == spv::OpLoad && interpolants.contains(words[2])) {
    emit_op(words[0], words[1], to_name(words[2]) + ".interpolate_at_center()",
            true);
    return;
  }
  MSLCompiler::emit_instruction(instruction);
}

void StandIn::emit_glsl_op(uint32_t type, uint32_t id, uint32_t opcode,
                           const uint32_t *operands, uint32_t count) {
  StringRef name = grammar::findGLInstruction(opcode)->name;
  name.consume_front("GL.");
  if (name.consume_front("InterpolateAt")) {
    std::string where = count > 1 ? to_enclosed_expression(operands[1]) : "";
    emit_op(type, id,
            llvm::formatv("{0}.interpolate_at_{1}({2}{3})",
                          to_name(operands[0]), name.lower(), where,
                          name == "Offset" ? " + 0.4375" : ""),
            false);
    return;
  }
  if (!has_decoration(id, spv::DecorationNoContraction))
    return MSLCompiler::emit_glsl_op(type, id, opcode, operands, count);
  std::string function = "precise::" + (name == "InverseSqrt" ? "rsqrt"
                                        : name == "Pow"       ? "powr"
                                                              : name.lower());
  if (count == 1)
    emit_unary_func_op(type, id, operands[0], function.c_str());
  else
    emit_binary_func_op(type, id, operands[0], operands[1], function.c_str());
}

void StandIn::emit_header() {
  // SPIRV-Cross declares no struct that is another type's alias.
  Id anyType = get<cross::SPIRFunction>(ir.default_entry_point).return_type;
  ir.for_each_typed_id<SPIRType>([&](Id id, SPIRType &type) {
    if (has_decoration(id, spv::DecorationBlock))
      type.type_alias = anyType;
  });
  resource_names.insert(constantNames.begin(), constantNames.end());
  for (Id view : views.keys())
    add_resource_name(view);

  MSLCompiler::emit_header();
  if (reflection.fastMath == false) {
    statement("#pragma METAL fp math_mode(safe)");
    statement("#pragma METAL fp contract(off)");
    statement("");
  }
  if (!wordTypes.empty() && needsMayAlias()) {
    for (const std::string &type : wordTypes)
      statement("typedef ", type, " __attribute__((may_alias)) raw_", type,
                ";");
    statement("");
  }
  for (auto [name, text] : helpers)
    if (llvm::any_of(llvm::make_second_range(hints.calls),
                     [&](MSLHints::Call call) {
                       return call.op.getSpelling().contains(name);
                     }))
      statement(text.str());
  for (const std::string &declaration : constantDeclarations)
    statement(declaration);
  if (!constantDeclarations.empty())
    statement("");
}

void StandIn::emit_function_prototype(cross::SPIRFunction &function,
                                      const cross::Bitset &) {
  processing_entry_point = function.self == ir.default_entry_point;
  if (processing_entry_point)
    emitEntryPrototype(function);
  else
    emitCalleePrototype(function);
}

} // namespace mlir::air
