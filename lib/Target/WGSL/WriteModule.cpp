// Puts a WGSL module together: directives, structs, constants, variables and
// functions.
#include "AirDialect/SPIRV/Target.h"
#include "SPIRV/WGSL/Needs.h"
#include "Target/Reflection/ReflectionFile.h"
#include "Target/WGSL/Writer.h"

namespace mlir::air {
namespace wgsl {

using spirv::BuiltIn;
using spirv::Decoration;
using spirv::GlobalVariableOp;
using spirv::StorageClass;

//===-- Inputs and outputs ------------------------------------------------===//

constexpr std::pair<BuiltIn, StringLiteral> builtinNames[] = {
    {BuiltIn::Position, "position"},
    {BuiltIn::FragCoord, "position"},
    {BuiltIn::VertexIndex, "vertex_index"},
    {BuiltIn::InstanceIndex, "instance_index"},
    {BuiltIn::ClipDistance, "clip_distances"},
    {BuiltIn::FrontFacing, "front_facing"},
    {BuiltIn::PrimitiveId, "primitive_index"},
    {BuiltIn::SampleId, "sample_index"},
    {BuiltIn::SampleMask, "sample_mask"},
    {BuiltIn::FragDepth, "frag_depth"},
    {BuiltIn::LocalInvocationId, "local_invocation_id"},
    {BuiltIn::LocalInvocationIndex, "local_invocation_index"},
    {BuiltIn::GlobalInvocationId, "global_invocation_id"},
    {BuiltIn::WorkgroupId, "workgroup_id"},
    {BuiltIn::NumWorkgroups, "num_workgroups"},
    {BuiltIn::SubgroupLocalInvocationId, "subgroup_invocation_id"},
    {BuiltIn::SubgroupSize, "subgroup_size"},
    {BuiltIn::SubgroupId, "subgroup_id"},
    {BuiltIn::NumSubgroups, "num_subgroups"}};

static std::string spellInterpolation(GlobalVariableOp variable) {
  auto has = [&](Decoration decoration) {
    return bool(getDecoration(variable, decoration));
  };
  if (has(Decoration::Flat) ||
      getElementTypeOrSelf(getPointee(variable.getType())).isInteger())
    return "@interpolate(flat) ";
  std::string kind = has(Decoration::NoPerspective) ? "linear" : "perspective";
  kind += has(Decoration::Centroid) ? ", centroid"
          : has(Decoration::Sample) ? ", sample"
                                    : ", center";
  return kind == "perspective, center" ? "" : "@interpolate(" + kind + ") ";
}

namespace {
class ModuleWriter {
public:
  explicit ModuleWriter(spirv::ModuleOp module)
      : module(module), declarations(module), needs(WebGPUNeeds::of(module)),
        entry(getChosenEntryPoint(module).first) {}

  FailureOr<ShaderSource> write() {
    auto file = ReflectionFile::of(module);
    Operation *main = declarations.symbols.lookup(entry.getFn());
    file.entryPoint = declarations.references[main] = declarations.names.take(
        file.name.empty() ? *file.entryPoint : file.name, "main");
    std::string globals, functions;
    for (Operation &op : *module.getBody()) {
      declarations.current = &op;
      if (auto constant = dyn_cast<spirv::SpecConstantOp>(op))
        globals += declare(constant);
      else if (auto variable = dyn_cast<GlobalVariableOp>(op))
        globals += declare(variable);
    }
    EntrySignature signature = declareInterface(globals);
    for (auto function : module.getOps<spirv::FuncOp>())
      functions += writeFunction(function, declarations,
                                 function == main ? &signature : nullptr);
    if (declarations.failed)
      return failure();
    functions.pop_back();
    file.webGPU = describeForWebGPU(module, file, needs);
    return ShaderSource{paragraph(spellDirectives()) + declarations.structs +
                            paragraph(globals) + functions,
                        {file.toJSON(), file.toTyped()}};
  }

private:
  static std::string paragraph(const std::string &lines) {
    return lines.empty() ? lines : lines + "\n";
  }

  /// Metal leaves open what a derivative or a subgroup gives where lanes part.
  std::string spellDirectives() const {
    std::string text;
    for (WebGPUFeature feature : llvm::make_first_range(needs.features)) {
      StringRef name = stringifyEnum(feature);
      name.consume_front("shader-");
      if (!name.starts_with("texture-"))
        text += "enable " + llvm::join(llvm::split(name, '-'), "_") + ";\n";
    }
    if (declarations.hasDerivatives)
      text += "diagnostic(off, derivative_uniformity);\n";
    if (needs.features.contains(WebGPUFeature::Subgroups))
      text += "diagnostic(off, subgroup_uniformity);\n";
    return text;
  }

  std::string declare(spirv::SpecConstantOp constant) {
    TypedAttr value = constant.getDefaultValue();
    std::optional<uint32_t> id =
        getDecorationNumber(constant, Decoration::SpecId);
    if (id > UINT16_MAX)
      declarations.fail("WGSL has no constant with an id above 65535");
    std::string name = declarations.getName(constant);
    return (id ? "@id(" + std::to_string(*id) + ") " : "") + "override " +
           name + " = " + declarations.spell(value, value.getType()) + ";\n";
  }

  std::string spellHandle(GlobalVariableOp variable, Type type) {
    bool compares = variable->hasAttr(comparisonAttrName);
    spirv::ImageType image = getImageType(type);
    if (!image)
      return compares ? "sampler_comparison" : "sampler";
    std::string shape = getViewDimension(image);
    llvm::replace(shape, '-', '_');
    if (!llvm::is_contained({"2d", "2d_array", "3d", "cube", "cube_array"},
                            shape))
      return declarations.fail("WGSL has no texture of the shape " + shape);
    if (isStorageImage(image))
      return llvm::formatv("texture_storage_{0}<{1}, {2}>", shape,
                           getWebGPUFormat(image.getImageFormat()),
                           getWGSLAccess(variable));
    if (image.getSamplingInfo() == spirv::ImageSamplingInfo::MultiSampled)
      shape = "multisampled_" + shape;
    // Depths bind as floats too, for which WGSL has more functions.
    return compares ? "texture_depth_" + shape
                    : "texture_" + shape + "<" +
                          declarations.spell(image.getElementType()) + ">";
  }

  std::string spellSpace(GlobalVariableOp variable) {
    if (isStorageBuffer(variable.getType()))
      return getWGSLAccess(variable) == "read" ? "<storage, read>"
                                               : "<storage, read_write>";
    StringRef space = stringifyEnum(variable.storageClass());
    if (!llvm::is_contained({"Uniform", "Private", "Workgroup"}, space))
      return declarations.fail("WGSL has no storage class " + space);
    return "<" + space.lower() + ">";
  }

  std::string declare(GlobalVariableOp variable) {
    if (variable.storageClass() == StorageClass::Input ||
        variable.storageClass() == StorageClass::Output) {
      (variable.storageClass() == StorageClass::Input ? inputs : outputs)
          .push_back(variable);
      return "";
    }
    std::string text, name = declarations.getName(variable);
    if (std::optional<uint32_t> binding = variable.getBinding())
      text = llvm::formatv("@group({0}) @binding({1}) ",
                           variable.getDescriptorSet().value_or(0), *binding);
    Type type = declarations.getContent(variable);
    if (isHandleType(type))
      return text + "var " + name + ": " + spellHandle(variable, type) + ";\n";
    text += "var" + spellSpace(variable) + " " + name;
    if (Attribute first = getInitializer(variable))
      return text + " = " + declarations.spell(first, type) + ";\n";
    return text + ": " +
           declarations.spell(type, variable->hasAttr(atomicAttrName)) + ";\n";
  }

  std::string spellPort(GlobalVariableOp variable, StringRef name) {
    declarations.current = variable;
    bool isInput = variable.storageClass() == StorageClass::Input;
    bool isFragment =
        entry.getExecutionModel() == spirv::ExecutionModel::Fragment;
    std::string text;
    if (std::optional<uint32_t> location = variable.getLocation()) {
      text = "@location(" + std::to_string(*location) + ") ";
      if (isInput == isFragment)
        text += spellInterpolation(variable);
      else if (needs.features.contains(WebGPUFeature::DualSource))
        text += llvm::formatv(
            "@blend_src({0}) ",
            getDecorationNumber(variable, Decoration::Index).value_or(0));
    } else {
      const auto *row = llvm::find_if(builtinNames, [&](const auto &known) {
        return known.first == getBuiltIn(variable);
      });
      if (row == std::end(builtinNames) ||
          (isInput && row->first == BuiltIn::ClipDistance))
        return declarations.fail(
            "WGSL has no builtin " +
            variable.getBuiltIn().value_or("without a name"));
      text = ("@builtin(" + row->second + ") ").str();
      if (row->first == BuiltIn::Position &&
          getDecoration(variable, Decoration::Invariant))
        text += "@invariant ";
    }
    return text + name.str() + ": " +
           declarations.spell(getPointee(variable.getType()));
  }

  /// Inputs are parameters. Outputs are the members of one private variable.
  EntrySignature declareInterface(std::string &globals) {
    using enum spirv::ExecutionModel;
    EntrySignature signature;
    auto size =
        llvm::map_to_vector(getWorkgroupSize(module),
                            [](uint32_t axis) { return std::to_string(axis); });
    signature.attributes =
        entry.getExecutionModel() == Vertex ? "@vertex"
        : entry.getExecutionModel() == Fragment
            ? "@fragment"
            : "@compute @workgroup_size(" + llvm::join(size, ", ") + ")";
    for (GlobalVariableOp input : inputs)
      signature.parameters +=
          "\n  " + spellPort(input, declarations.getName(input)) + ",";
    if (!inputs.empty())
      signature.parameters += "\n";
    if (outputs.empty() && entry.getExecutionModel() != Vertex)
      return signature;

    signature.outputs = declarations.names.take("outputs", "");
    signature.outputType = declarations.names.take("Outputs", "");
    Names members(/*areMembers=*/true);
    std::string body;
    for (GlobalVariableOp output : outputs) {
      std::string name = members.take(getDebugName(output), "member");
      declarations.references[output] = signature.outputs + "." + name;
      body += "  " + spellPort(output, name) + ",\n";
    }
    if (entry.getExecutionModel() == Vertex &&
        !llvm::is_contained(llvm::map_range(outputs, getBuiltIn),
                            BuiltIn::Position))
      body += "  @builtin(position) " + members.take("position", "") +
              ": vec4<f32>,\n";
    declarations.structs +=
        "struct " + signature.outputType + " {\n" + body + "}\n\n";
    globals += "var<private> " + signature.outputs + ": " +
               signature.outputType + ";\n";
    return signature;
  }

  spirv::ModuleOp module;
  Declarations declarations;
  WebGPUNeeds needs;
  spirv::EntryPointOp entry;
  SmallVector<GlobalVariableOp> inputs, outputs;
};
} // namespace

} // namespace wgsl

FailureOr<ShaderSource> writeWGSL(ModuleOp outer) {
  spirv::ModuleOp module = getSPIRVModule(outer);
  if (!module)
    return failure();
  if (!getChosenEntryPoint(module).first)
    return emitError(module.getLoc(), "WGSL needs an entry point");
  return wgsl::ModuleWriter(module).write();
}

} // namespace mlir::air
