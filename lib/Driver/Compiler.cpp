#include "AirDialect/Compiler.h"
#include "AirDialect/Error.h"
#include "AirDialect/Import.h"
#include "AirDialect/Passes.h"
#include "AirDialect/SPIRV/Extras.h"
#include "AirDialect/SPIRV/Target.h"
#include "Conversion/Varyings.h"
#include "Dialect/ConstantText.h"
#include "Driver/Applicability.h"
#include "Driver/DeviceCheck.h"
#include "Driver/Entries.h"
#include "Driver/IRText.h"
#include "Driver/NamedPasses.h"
#include "Driver/RemarkCollector.h"
#include "Link/Link.h"
#include "SPIRV/MetalInterface.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Support/Timing.h"

namespace mlir::air {

constexpr size_t maxBytesThroughContext = 4 << 20;

namespace {
/// One source on its way to an artifact. Failures are diagnostics.
class Compilation {
public:
  Compilation(MLIRContext &context, const Source &source,
              const Request &request, Statistics &statistics)
      : context(context), source(source), request(request),
        options(request.options), statistics(statistics) {}

  LogicalResult run(Artifact &artifact) {
    if (request.output == OutputKind::AIR || request.output == OutputKind::LLVM)
      return copyModule(artifact);
    if (failed(chooseTarget()) || failed(read()) || failed(runNamedPasses()) ||
        failed(finishLowering()))
      return failure();
    warnOfMissingBindings(request, *module);
    warnOfMissingPatterns(request, *module);
    return write(artifact);
  }

  /// From the leaves, since a region that is destroyed walks all that is in it,
  /// which would take time for each level of nesting.
  ~Compilation() {
    if (!module)
      return;
    ModuleOp root = module.release();
    root->dropAllReferences();
    root->walk([](Operation *op) { op->erase(); });
  }

private:
  LogicalResult fail(const Twine &message) {
    return emitError(UnknownLoc::get(&context), message);
  }

  LogicalResult check(llvm::Error error) {
    return error ? fail(toString(std::move(error))) : success();
  }

  TimingScope time(StringRef step) {
    return request.timing ? request.timing->nest(step) : TimingScope();
  }

  LogicalResult copyModule(Artifact &artifact) {
    if (!source.entry)
      return fail("--emit=" + getFormat(request.output).name +
                  " needs AIR as its input");
    if (failed(checkNothingApplies(request, UnknownLoc::get(&context))))
      return failure();
    return check((request.output == OutputKind::AIR
                      ? source.library->getBitcode(*source.entry)
                      : source.library->printModule(*source.entry))
                     .moveInto(artifact.code));
  }

  bool namesFusion() const {
    return llvm::any_of(request.passes, [](const NamedPass &pass) {
      return StringRef(pass.name.empty() ? pass.options : pass.name)
          .contains("fuse-wide-");
    });
  }

  LogicalResult requireTarget(StringRef language, Target target) {
    if (options.target == target)
      return success();
    if (options.isGiven("target"))
      return fail(language + " is written for --target=" + getName(target) +
                  ", not " + getName(options.target));
    return check(options.set(("target=" + getName(target)).str()));
  }

  LogicalResult chooseTarget() {
    // Fusion joins raw words.
    if (namesFusion() && !options.isGiven("buffers") &&
        (request.output == OutputKind::MSL ||
         options.target == Target::Metal) &&
        (source.entry || source.buffer.getBuffer().contains("air.entry")) &&
        failed(check(options.set("buffers=views"))))
      return failure();
    if (request.output == OutputKind::MSL)
      return requireTarget("MSL", Target::Metal);
    if (request.output != OutputKind::WGSL && !options.wgsl)
      return success();
    return failure(failed(requireTarget("WGSL", Target::WebGPU)) ||
                   failed(check(options.set("wgsl"))));
  }

  LogicalResult linkModule(llvm::Module &loaded, const Source &from) {
    std::vector<std::string> warnings;
    if (failed(check(linkEntry(loaded, {from.library, from.entry},
                               request.libraries, options)
                         .moveInto(warnings))))
      return failure();
    // The options of a pipeline are also those of its other function.
    if (from.entry->isFunction() || !(request.isPair || request.linkedVertex))
      for (const std::string &warning : warnings)
        emitWarning(UnknownLoc::get(&context), warning);
    return success();
  }

  OwningOpRef<ModuleOp> import(const Source &from) {
    llvm::LLVMContext llvmContext;
    // LLVM text cannot be read without names, and linking may read some.
    llvmContext.setDiscardValueNames(!from.entry->isFunction() &&
                                     request.libraries.empty() &&
                                     (from.entry->module.starts_with("\xDE") ||
                                      from.entry->module.starts_with("BC")));
    TimingScope timing = time("Read AIR");
    std::unique_ptr<llvm::Module> loaded;
    if (failed(check(from.library->loadModule(*from.entry, llvmContext)
                         .moveInto(loaded))))
      return nullptr;
    if (failed(linkModule(*loaded, from)))
      return nullptr;
    timing.stop();
    warnOfMissingAttributes(request, *loaded, from.entry->name,
                            UnknownLoc::get(&context));
    TimingScope importing = time("Import");
    OwningOpRef<ModuleOp> imported =
        importEntry(*loaded, from.entry->name, options, &context);
    if (!imported ||
        (!request.isPair && !options.pruneVaryings &&
         failed(recordLocations(*imported->getOps<EntryOp>().begin(),
                                *from.library))))
      return nullptr;
    return imported;
  }

  LogicalResult link(const Source &vertexSource) {
    auto fragments = module->getOps<EntryOp>();
    if (fragments.empty() ||
        (*fragments.begin()).getStage() != Stage::Fragment) {
      emitWarning(module->getLoc(), "--link-vertex has no effect on ")
          << (fragments.empty() ? "what is lowered already"
                                : "what is no fragment function");
      return success();
    }
    if (!vertexSource.entry)
      return fail("--link-vertex needs a vertex function in AIR");
    // Its warnings are for its own compilation.
    ScopedDiagnosticHandler quiet(&context, [](Diagnostic &diagnostic) {
      return success(diagnostic.getSeverity() == DiagnosticSeverity::Warning);
    });
    OwningOpRef<ModuleOp> vertex = import(vertexSource);
    return vertex ? linkVaryings(*vertex->getOps<EntryOp>().begin(),
                                 *fragments.begin())
                  : failure();
  }

  /// What was folded cannot take another value.
  LogicalResult checkConstants(const Options &earlier) {
    for (const auto &[name, value] : options.constants)
      if (auto folded = earlier.constants.find(name);
          folded != earlier.constants.end() &&
          !isSameConstant(folded->second, value))
        return fail("--constant: this module was made with " + name + "=" +
                    folded->second);
    return success();
  }

  LogicalResult checkVersion(const SPIRVBinary &binary) {
    unsigned minor = binary.words[1] >> 8 & 0xff;
    unsigned most = options.target == Target::Vulkan11   ? 3
                    : options.target == Target::Vulkan12 ? 5
                                                         : 6;
    if (minor <= most || !options.isGiven("target"))
      return success();
    return fail("the module is SPIR-V 1." + Twine(minor) +
                ", which --target=" + getName(options.target) + " cannot take");
  }

  LogicalResult read() {
    if ((request.isPair || request.linkedVertex) && options.pruneVaryings)
      return fail("--prune-varyings is for a function that is compiled alone");
    if (!source.entryName.empty() && !options.entryPoint.empty() &&
        source.entryName != options.entryPoint)
      return fail("--entry and --entry-point name different entries");
    std::vector<std::string> stored;
    if (source.entry) {
      module = import(source);
    } else if (llvm::expectedToOptional(identifyInput(
                   source.buffer.getBuffer())) == InputKind::SPIRV) {
      TimingScope timing = time("Read SPIR-V");
      module = readSPIRV(source.buffer, &context, options);
    } else {
      TimingScope timing = time("Parse MLIR");
      ParserConfig config(&context, /*verifyAfterParse=*/false);
      reproducer.attachResourceParser(config);
      if ((module = parseIR(source.buffer, config))) {
        Options earlier = Options::of(*module);
        if (failed(checkConstants(earlier)))
          return failure();
        llvm::append_range(stored, earlier.getSettings());
        options.addTo(*module);
      }
    }
    if (!module)
      return failure();
    if (!source.entry &&
        failed(chooseEntry(*module, source.entryName, request.output)))
      return failure();
    setFormatVersion(*module);
    options = Options::of(*module);
    if (auto lowered =
            module.get()->getAttrOfType<StringAttr>(loweredForAttrName)) {
      if (lowered.getValue() != getName(options.target))
        return fail("this module was lowered for --target=" +
                    lowered.getValue() + ", not " + getName(options.target));
      if (namesFusion() &&
          llvm::any_of(module->getOps<spirv::ModuleOp>(), hasDeclaredBuffers))
        return fail(
            "fusion joins raw words: lower this module with --buffers=views");
    } else if (!hasAir() && !options.constants.empty() &&
               failed(runPasses([](PassManager &manager) {
                 manager.addPass(createFoldSpecConstants());
                 return success();
               }))) {
      return failure();
    }
    if (failed(checkApplicability(source, request, *module, stored)))
      return failure();
    return request.linkedVertex ? link(*request.linkedVertex) : success();
  }

  bool hasAir() { return !module->getOps<EntryOp>().empty(); }

  LogicalResult runPasses(function_ref<LogicalResult(PassManager &)> add) {
    PassManager manager(&context, ModuleOp::getOperationName(),
                        OpPassManager::Nesting::Implicit);
#ifdef NDEBUG
    // The validator checks what the default pipeline gives.
    manager.enableVerifier(false);
#endif
    if (failed(add(manager)) ||
        (request.instrument && failed(check(request.instrument(manager)))))
      return failure();
    if (request.report.countsStatistics || request.report.wantsRemarks())
      manager.addInstrumentation(observePasses(
          request.report.countsStatistics ? &statistics : nullptr));
    if (request.timing)
      manager.enableTiming(*request.timing);
    return manager.run(*module);
  }

  LogicalResult runNamedPasses() {
    if (request.passes.empty() && !request.runsReproducer)
      return success();
    if (!request.passes.empty() && request.runsReproducer)
      return fail("--run-reproducer runs its own passes, and takes no others");
    return runPasses([&](PassManager &manager) {
      manager.enableVerifier();
      return request.runsReproducer
                 ? reproducer.apply(manager)
                 : check(addNamedPasses(request.passes, *module, manager));
    });
  }

  LogicalResult finishLowering() {
    bool lowers = hasAir() && request.output != OutputKind::MLIR;
    bool fits = !options.has(Capability::FullSPIRV) && (lowers || !hasAir());
    bool guards = !hasAir() && module.get()->hasAttr(guardsDivisionAttrName);
    bool writesMSL = request.output == OutputKind::MSL;
    bool mayHaveTiles =
        request.output == OutputKind::SPIRV && options.multipliesTiles();
    if (!lowers && !fits && !guards && !writesMSL && !mayHaveTiles)
      return success();
    return runPasses([&](PassManager &manager) {
      if (lowers) {
        buildLowerAirPipeline(manager, LowerAirOptions());
        manager.addPass(createFuseWideLoads());
      }
      if (guards)
        manager.addPass(createGuardDivision());
      if (fits)
        options.wgsl ? buildWGSLPipeline(manager)
                     : buildWebGPUPipeline(manager);
      if (mayHaveTiles)
        manager.addPass(createUseVulkanMemoryModel());
      if (writesMSL)
        manager.addPass(createCheckForMSL());
      return success();
    });
  }

  LogicalResult write(Artifact &artifact) {
    TimingScope timing = time("Write");
    auto reflect = [&](HostReflection reflection) {
      artifact.reflection = std::move(reflection.json);
      artifact.typedReflection = std::move(reflection.typed);
    };
    if (request.output == OutputKind::MLIR) {
      FailureOr<std::string> text =
          request.emitsBytecode ? writeBytecode(*module) : printIR(*module);
      if (succeeded(text))
        artifact.code = std::move(*text);
      return text;
    }
    if (request.output != OutputKind::SPIRV) {
      FailureOr<ShaderSource> written = request.output == OutputKind::MSL
                                            ? writeMSL(*module)
                                            : writeWGSL(*module);
      if (succeeded(written)) {
        artifact.code = std::move(written->text);
        reflect(std::move(written->reflection));
      }
      return written;
    }
    if (options.target == Target::WebGPU &&
        (options.wgsl || !options.webGPUFeatures.empty()))
      return fail("--wgsl and --webgpu-feature are for --emit=wgsl");
    if (options.target == Target::Metal)
      return fail("--target=metal is for --emit=msl");
    FailureOr<SPIRVBinary> binary = writeSPIRV(*module);
    if (failed(binary) || failed(checkVersion(*binary)) ||
        failed(checkDevice(*module, *binary)))
      return failure();
    artifact.code.assign(reinterpret_cast<const char *>(binary->words.data()),
                         binary->words.size() * sizeof(uint32_t));
    reflect(reflectSPIRV(*module, *binary));
    timing.stop();
    TimingScope validating = time("Validate");
    return options.noValidate ? success() : validateSPIRV(*module, *binary);
  }

  MLIRContext &context;
  const Source &source;
  const Request &request;
  Options options;
  Statistics &statistics;
  OwningOpRef<ModuleOp> module;
  PassReproducerOptions reproducer;
};

/// Diagnostics as lines of text.
struct Transcript {
  void add(Diagnostic &diagnostic) {
    static constexpr StringLiteral severities[] = {"note", "warning", "error",
                                                   "remark"};
    std::string message = diagnostic.str();
    std::ranges::replace_if(
        message, [](unsigned char character) { return character < ' '; }, ' ');
    llvm::raw_string_ostream stream(text);
    auto position = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
    if (position && position.getLine())
      stream << position.getFilename().getValue() << ':' << position.getLine()
             << ':' << position.getColumn();
    else
      stream << source.buffer.getBufferIdentifier();
    stream << ": " << severities[int(diagnostic.getSeverity())] << ": ";
    if (source.entry)
      llvm::printEscapedString(source.entry->name, stream << "in '"),
          stream << "': ";
    stream << message << '\n';
    if (reason.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
      reason = message;
    if (diagnostic.getSeverity() == DiagnosticSeverity::Warning)
      warnings.push_back(message);
    for (Diagnostic &note : diagnostic.getNotes())
      add(note);
  }

  const Source &source;
  std::string text, reason;
  std::vector<std::string> warnings;
};
} // namespace

Compiler::Compiler() = default;
Compiler::~Compiler() = default;

MLIRContext &Compiler::getContext() {
  if (!context || bytesThroughContext > maxBytesThroughContext) {
    DialectRegistry registry;
    registerDialects(registry);
    context.reset();
    context = std::make_unique<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
    // SPIR-V too has the dialect's attributes, for its target and reflection.
    context->loadDialect<AirDialect>();
    bytesThroughContext = 0;
  }
  return *context;
}

llvm::Expected<Artifact> Compiler::compile(const Source &source,
                                           const Request &request) {
  MLIRContext &current = getContext();
  bytesThroughContext +=
      (source.entry ? source.entry->module : source.buffer.getBuffer()).size();
  Transcript transcript{source};
  ScopedDiagnosticHandler handler(&current, [&](Diagnostic &diagnostic) {
    if (request.collectsDiagnostics)
      transcript.add(diagnostic);
    return success(request.collectsDiagnostics);
  });
  Artifact artifact;
  Report report;
  auto run = [&] {
    return Compilation(current, source, request, report.statistics)
        .run(artifact);
  };
  if (failed(collectRemarks(current, request.report, report.remarks, run)))
    return llvm::make_error<CompileError>(
        transcript.reason, StringRef(transcript.text).rtrim().str());
  artifact.report = std::move(report);
  artifact.diagnostics = std::move(transcript.text);
  artifact.warnings = std::move(transcript.warnings);
  return artifact;
}

} // namespace mlir::air
