#include "AirDialect/Compiler.h"
#include "AirDialect/Error.h"
#include "AirDialect/Import.h"
#include "AirDialect/Passes.h"
#include "AirDialect/SPIRV/Extras.h"
#include "AirDialect/SPIRV/Passes.h"
#include "AirDialect/SPIRV/Target.h"
#include "Conversion/Varyings.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/Timing.h"
#include "llvm/Support/SourceMgr.h"

namespace mlir::air {

constexpr size_t maxBytesThroughContext = 4 << 20;

namespace {
/// One source on its way to an artifact. Failures are diagnostics.
class Compilation {
public:
  Compilation(MLIRContext &context, const Source &source,
              const Request &request)
      : context(context), source(source), request(request),
        options(request.options) {}

  LogicalResult run(Artifact &artifact) {
    if (request.output == OutputKind::AIR)
      return source.entry ? check(source.library->getBitcode(*source.entry)
                                      .moveInto(artifact.code))
                          : fail("--emit=air needs AIR as its input");
    return success(succeeded(chooseTarget()) && succeeded(read()) &&
                   succeeded(runNamedPasses()) && succeeded(finishLowering()) &&
                   succeeded(write(artifact)));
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

  bool isTargetGiven() const {
    return llvm::any_of(options.getSettings(), [](StringRef setting) {
      return setting.starts_with("target=");
    });
  }

  LogicalResult chooseTarget() {
    if (request.output != OutputKind::MSL || options.target == Target::Metal)
      return success();
    if (isTargetGiven())
      return fail("MSL is written for --target=metal, not " +
                  getName(options.target));
    return check(options.set("target=metal"));
  }

  OwningOpRef<ModuleOp> import(const Source &from) {
    llvm::LLVMContext llvmContext;
    llvmContext.setDiscardValueNames(from.entry->module.starts_with("\xDE") ||
                                     from.entry->module.starts_with("BC"));
    TimingScope timing = time("Read AIR");
    std::unique_ptr<llvm::Module> loaded;
    if (failed(check(from.library->loadModule(*from.entry, llvmContext)
                         .moveInto(loaded))))
      return nullptr;
    timing.stop();
    TimingScope importing = time("Import");
    return importEntry(*loaded, from.entry->name, options, &context);
  }

  LogicalResult link(const Source &vertexSource) {
    auto fragments = module->getOps<EntryOp>();
    if (fragments.empty() || (*fragments.begin()).getStage() != Stage::Fragment)
      return success();
    if (!vertexSource.entry)
      return fail("--link-vertex needs a vertex function in AIR");
    OwningOpRef<ModuleOp> vertex = import(vertexSource);
    return vertex ? linkVaryings(*vertex->getOps<EntryOp>().begin(),
                                 *fragments.begin())
                  : failure();
  }

  void warnOfLateOptions(ArrayRef<std::string> stored) {
    for (StringRef setting : options.getSettings())
      if (StringRef name = setting.split('=').first;
          llvm::is_contained({"buffers", "group-size", "threadgroup-memory",
                              "unbound-buffer", "buffer-offset-alignment",
                              "uniform-buffers", "descriptor-set",
                              "binding-base", "stage-in", "flip-y", "varying",
                              "pixel-sampler"},
                             name) &&
          !llvm::is_contained(stored, setting))
        emitWarning(module->getLoc(), "--")
            << name
            << " shapes the lowering of AIR, and this input is SPIR-V already";
  }

  LogicalResult checkVersion(const SPIRVBinary &binary) {
    unsigned minor = binary.words[1] >> 8 & 0xff;
    unsigned most = options.target == Target::Vulkan11   ? 3
                    : options.target == Target::Vulkan12 ? 5
                                                         : 6;
    if (minor <= most || !isTargetGiven())
      return success();
    return fail("the module is SPIR-V 1." + Twine(minor) +
                ", which --target=" + getName(options.target) + " cannot take");
  }

  LogicalResult read() {
    std::vector<std::string> stored;
    if (source.entry) {
      module = import(source);
    } else if (llvm::expectedToOptional(identifyInput(
                   source.buffer.getBuffer())) == InputKind::SPIRV) {
      TimingScope timing = time("Read SPIR-V");
      module = readSPIRV(source.buffer, &context, options);
    } else {
      TimingScope timing = time("Parse MLIR");
      StringRef text = source.buffer.getBuffer();
      text.consume_front("\xEF\xBB\xBF");
      if (!text.starts_with("ML\xEFR") &&
          failed(check(checkNesting(text, InputKind::MLIR))))
        return failure();
      auto sources = std::make_shared<llvm::SourceMgr>();
      sources->AddNewSourceBuffer(
          llvm::MemoryBuffer::getMemBufferCopy(
              text, source.buffer.getBufferIdentifier()),
          SMLoc());
      ParserConfig config(&context);
      reproducer.attachResourceParser(config);
      if ((module = parseSourceFile<ModuleOp>(sources, config))) {
        Options earlier = Options::of(*module);
        llvm::append_range(stored, earlier.getSettings());
        options.addTo(*module);
      }
    }
    if (!module)
      return failure();
    if (!hasAir())
      warnOfLateOptions(stored);
    options = Options::of(*module);
    if (auto lowered =
            module.get()->getAttrOfType<StringAttr>(loweredForAttrName)) {
      if (lowered.getValue() != getName(options.target))
        return fail("this module was lowered for --target=" +
                    lowered.getValue() + ", not " + getName(options.target));
    } else if (!hasAir() && !options.constants.empty() &&
               failed(runPasses([](PassManager &manager) {
                 manager.addPass(createFoldSpecConstants());
                 return success();
               }))) {
      return failure();
    }
    return request.linkedVertex ? link(*request.linkedVertex) : success();
  }

  bool hasAir() { return !module->getOps<EntryOp>().empty(); }

  LogicalResult runPasses(function_ref<LogicalResult(PassManager &)> add) {
    PassManager manager(&context, ModuleOp::getOperationName(),
                        OpPassManager::Nesting::Implicit);
    // The validator checks what the default pipeline gives.
    manager.enableVerifier(false);
    if (failed(add(manager)) ||
        (request.instrument && failed(check(request.instrument(manager)))))
      return failure();
    if (request.timing)
      manager.enableTiming(*request.timing);
    return manager.run(*module);
  }

  LogicalResult runNamedPasses() {
    if (!request.addPasses && !request.runsReproducer)
      return success();
    return runPasses([&](PassManager &manager) {
      manager.enableVerifier();
      return request.runsReproducer ? reproducer.apply(manager)
                                    : check(request.addPasses(manager));
    });
  }

  LogicalResult finishLowering() {
    bool lowers = hasAir() && request.output != OutputKind::MLIR;
    bool fits = options.target == Target::WebGPU && (lowers || !hasAir());
    if (!lowers && !fits)
      return success();
    return runPasses([&](PassManager &manager) {
      if (lowers) {
        buildLowerAirPipeline(manager, LowerAirOptions());
        manager.addPass(createFuseWideLoads());
      }
      if (fits)
        buildWebGPUPipeline(manager);
      return success();
    });
  }

  LogicalResult write(Artifact &artifact) {
    TimingScope timing = time("Write");
    if (request.output == OutputKind::MLIR) {
      llvm::raw_string_ostream stream(artifact.code);
      module->print(stream);
      return success();
    }
    if (request.output == OutputKind::MSL) {
      FailureOr<MSLSource> msl = writeMSL(*module);
      if (succeeded(msl))
        artifact = {std::move(msl->text), std::move(msl->reflection)};
      return msl;
    }
    if (options.target == Target::Metal)
      return fail("--target=metal is for --emit=msl");
    FailureOr<SPIRVBinary> binary = writeSPIRV(*module);
    if (failed(binary) || failed(checkVersion(*binary)))
      return failure();
    artifact.code.assign(reinterpret_cast<const char *>(binary->words.data()),
                         binary->words.size() * sizeof(uint32_t));
    artifact.reflection = reflectSPIRV(*module, *binary);
    timing.stop();
    TimingScope validating = time("Validate");
    return options.noValidate ? success() : validateSPIRV(*module, *binary);
  }

  MLIRContext &context;
  const Source &source;
  const Request &request;
  Options options;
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
    for (Diagnostic &note : diagnostic.getNotes())
      add(note);
  }

  const Source &source;
  std::string text, reason;
};
} // namespace

Compiler::Compiler() = default;
Compiler::~Compiler() = default;

MLIRContext &Compiler::getContext() {
  if (!context || bytesThroughContext > maxBytesThroughContext) {
    DialectRegistry registry;
    registry.insert<AirDialect>();
    registerSPIRVExtras(registry);
    context.reset();
    context = std::make_unique<MLIRContext>(registry,
                                            MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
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
  if (failed(Compilation(current, source, request).run(artifact)))
    return llvm::make_error<CompileError>(
        transcript.reason, StringRef(transcript.text).rtrim().str());
  artifact.diagnostics = std::move(transcript.text);
  return artifact;
}

} // namespace mlir::air
