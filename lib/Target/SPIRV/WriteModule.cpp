// Puts a SPIR-V module's sections together.
#include "Target/SPIRV/Writer.h"

namespace mlir::air {

using grammar::Kind;
using References = DenseMap<StringAttr, SmallVector<StringAttr>>;

static uint32_t chooseVersion(spirv::ModuleOp module) {
  if (auto minor = module->getAttrOfType<IntegerAttr>(versionAttrName))
    return grammar::version(minor.getValue().getLimitedValue(0xff));
  switch (Options::of(module).target) {
  case Target::Vulkan11:
  case Target::WebGPU:
    return grammar::version(3);
  case Target::Vulkan12:
  case Target::Metal:
    return grammar::version(5);
  case Target::Vulkan13:
    return grammar::version(6);
  }
  llvm_unreachable("unknown target");
}

static bool isInputOrOutput(spirv::GlobalVariableOp variable) {
  return variable.storageClass() == spirv::StorageClass::Input ||
         variable.storageClass() == spirv::StorageClass::Output;
}

/// The variables that the entry point lists, and those that it reaches.
static void appendInterface(Words &words, spirv::EntryPointOp entry,
                            const References &references,
                            Declarations &declarations) {
  llvm::SetVector<StringAttr> reached;
  for (auto listed : entry.getInterface().getAsRange<SymbolRefAttr>())
    reached.insert(listed.getRootReference());
  // The next stage may read an output that this one never writes.
  if (!declarations.module->hasAttr(versionAttrName))
    for (auto variable : declarations.module.getOps<spirv::GlobalVariableOp>())
      if (isInputOrOutput(variable))
        reached.insert(variable.getSymNameAttr());
  reached.insert(entry.getFnAttr().getAttr());
  for (size_t next = 0; next < reached.size(); ++next) {
    StringAttr name = reached[next];
    if (auto used = references.find(name); used != references.end())
      reached.insert_range(used->second);
    auto variable =
        dyn_cast_or_null<spirv::GlobalVariableOp>(declarations.lookUp(name));
    if (variable && (declarations.version >= grammar::version(4) ||
                     isInputOrOutput(variable)))
      words.push_back(declarations.getSymbol(name));
  }
}

static Section writeEntryPoints(const References &references,
                                Declarations &declarations) {
  Section section;
  for (auto [entry, name] : getEntryPoints(declarations.module)) {
    auto model = uint32_t(entry.getExecutionModel());
    declarations.requirements.add(Kind::ExecutionModel, model);
    Words words = {model, declarations.getSymbol(entry.getFnAttr().getAttr())};
    appendString(words, name);
    appendInterface(words, entry, references, declarations);
    declarations.emit(section, spv::OpEntryPoint, words);
  }
  return section;
}

static void writeExecutionMode(spirv::ExecutionModeOp op,
                               Declarations &declarations) {
  auto mode = uint32_t(op.getExecutionMode());
  declarations.requirements.add(Kind::ExecutionMode, mode);
  Words words = {declarations.getSymbol(op.getFnAttr().getAttr()), mode};
  for (const APInt &value : op.getValues().getAsValueRange<IntegerAttr>())
    words.push_back(value.getZExtValue());
  declarations.emit(declarations.modes, spv::OpExecutionMode, words);
}

/// Writes everything that comes before the entry points.
static void writePreamble(SPIRVBinary &binary, Declarations &declarations) {
  spirv::ModuleOp module = declarations.module;
  auto addressing = uint32_t(module.getAddressingModel());
  auto memory = uint32_t(module.getMemoryModel());
  declarations.requirements.add(Kind::AddressingModel, addressing);
  declarations.requirements.add(Kind::MemoryModel, memory);
  std::set<spv::Capability> capabilities =
      declarations.requirements.finish(binary);
  if (!module->hasAttr(capabilitiesAttrName) &&
      capabilities.contains(spv::CapabilityPhysicalStorageBufferAddresses))
    addressing = spv::AddressingModelPhysicalStorageBuffer64;

  Section &words = binary.words;
  words = {spv::MagicNumber, declarations.version, 0, declarations.bound, 0};
  for (uint32_t capability : capabilities)
    declarations.emit(words, spv::OpCapability, capability);
  for (StringRef extension : binary.extensions) {
    Words name;
    appendString(name, extension);
    declarations.emit(words, spv::OpExtension, name);
  }
  llvm::append_range(words, declarations.imports);
  declarations.emit(words, spv::OpMemoryModel, {addressing, memory});
}

/// What WebGPU has without an optional feature. The two distances are in every
/// gl_PerVertex, used or not.
constexpr StringLiteral webGPUCapabilities[] = {"ClipDistance",
                                                "CullDistance",
                                                "DerivativeControl",
                                                "Image1D",
                                                "ImageQuery",
                                                "Matrix",
                                                "SampleRateShading",
                                                "Sampled1D",
                                                "SampledCubeArray",
                                                "Shader",
                                                "StorageImageExtendedFormats"};

static void checkTarget(const SPIRVBinary &binary, Declarations &declarations) {
  if (declarations.options.has(Capability::FullSPIRV))
    return;
  declarations.current = declarations.module;
  for (StringRef capability : binary.capabilities)
    if (!llvm::is_contained(webGPUCapabilities, capability))
      declarations.fail("WebGPU lacks the capability " + capability);
}

FailureOr<SPIRVBinary> writeSPIRV(ModuleOp outer, MSLHints *hints) {
  spirv::ModuleOp module = getSPIRVModule(outer);
  if (!module)
    return failure();
  Declarations declarations(module, chooseVersion(module));
  // A type that a pass has replaced may be one that the target rejects.
  bool keepsUnusedTypes = module->hasAttr(capabilitiesAttrName) &&
                          !module->hasAttr(reboundAttrName);
  for (Operation &op : *module.getBody()) {
    declarations.current = &op;
    if (auto mode = dyn_cast<spirv::ExecutionModeOp>(op))
      writeExecutionMode(mode, declarations);
    else if (auto info = dyn_cast<TypeInfoOp>(op); info && keepsUnusedTypes)
      declarations.getType(info.getType());
    else if (auto name = op.getAttrOfType<StringAttr>("sym_name"))
      declarations.getSymbol(name);
  }
  Section code;
  References references;
  for (auto function : module.getOps<spirv::FuncOp>())
    references[function.getSymNameAttr()] =
        writeFunction(function, declarations, code, hints);
  Section entryPoints = writeEntryPoints(references, declarations);

  SPIRVBinary binary;
  writePreamble(binary, declarations);
  checkTarget(binary, declarations);
  for (const Section *section :
       {&entryPoints, &declarations.modes, &declarations.sources,
        &declarations.names, &declarations.processes, &declarations.annotations,
        &declarations.globals, &code})
    llvm::append_range(binary.words, *section);
  if (declarations.failed)
    return failure();
  if (hints) {
    hints->symbols = std::move(declarations.symbols);
    hints->memberSpellings = std::move(declarations.memberSpellings);
  }
  return binary;
}

FailureOr<SPIRVBinary> writeSPIRV(ModuleOp module) {
  return writeSPIRV(module, nullptr);
}

} // namespace mlir::air
