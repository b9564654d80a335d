// Function constants, and the gates that are computed from them.
#include "Dialect/DeclaredType.h"
#include "Target/MSL/MSLStandIn.h"

namespace mlir::air {

std::string StandIn::declareConstant(FunctionConstantAttr constant) {
  std::string &name = constantsByIndex[constant.getIndex()];
  if (!name.empty())
    return name;
  name = constant.getName();
  if (!isPlainName(name) || name == "in" || name == "out" ||
      !constantNames.insert(name).second)
    name = llvm::formatv("spvConstant{0}", constant.getIndex());
  constantDeclarations.push_back(llvm::formatv(
      "constant {0} {1} [[function_constant({2})]];",
      toIdentifier(constant.getTypeName()), name, constant.getIndex()));
  return name;
}

std::string StandIn::addGate(DeclaredAttr declared) {
  GateAttr gate = declared ? declared.getGate() : nullptr;
  if (!gate || gate.getCondition().empty())
    return "";
  std::string &name = gateNames[gate];
  if (name.empty()) {
    std::string condition =
        fillIn(gate.getCondition(), [&](unsigned index, bool) {
          auto constant =
              index < gate.getReads().size()
                  ? dyn_cast<FunctionConstantAttr>(gate.getReads()[index])
                  : nullptr;
          if (!constant)
            throw cross::CompilerError(
                "a gate names a constant that it does not read");
          return declareConstant(constant);
        });
    name = gate.getName();
    if (!isPlainName(name) || !constantNames.insert(name).second)
      name = llvm::formatv("spvGate{0}", gateNames.size());
    constantDeclarations.push_back(
        llvm::formatv("constant bool {0} = {1};", name, condition));
  }
  return ", function_constant(" + name + ")";
}

void StandIn::addConstant(FunctionConstantAttr constant,
                          const DenseMap<uint64_t, Id> &specIds) {
  std::string name = declareConstant(constant);
  StringRef type = constant.getTypeName();
  std::string isDefined = "is_function_constant_defined(" + name + ")";
  auto define = [&](std::optional<unsigned> specId, StringRef value,
                    StringRef suffix) {
    Id id = specId ? specIds.lookup(*specId) : 0;
    if (!id)
      return;
    unset_decoration(id, spv::DecorationSpecId);
    set_name(id, toIdentifier(name + suffix.str()));
    std::string converted = llvm::formatv(
        "{0}({1})",
        type_to_glsl(get<SPIRType>(get<cross::SPIRConstant>(id).constant_type)),
        value);
    // Metal takes a constant that is tested to be optional.
    constantValues[id] = constant.getRequired()
                             ? converted
                             : isDefined + " ? " + converted + " : 0";
  };
  define(constant.getDefinedSpecId(), "1", "_defined");
  ArrayRef<unsigned> components = constant.getSpecIds();
  if (components.size() > 4)
    return;
  for (auto [lane, specId] : llvm::enumerate(components)) {
    std::string value =
        components.size() > 1 ? name + "." + "xyzw"[lane] : name;
    if (type.starts_with("half") || type.starts_with("bfloat"))
      value = "as_type<ushort>(" + value + ")";
    define(specId, value, "_value");
  }
}

std::string
StandIn::constant_expression_vector(const cross::SPIRConstant &constant,
                                    uint32_t column) {
  auto value = constantValues.find(constant.self);
  return value == constantValues.end()
             ? MSLCompiler::constant_expression_vector(constant, column)
             : value->second;
}

} // namespace mlir::air
