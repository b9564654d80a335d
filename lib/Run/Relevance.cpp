#include "Run/Relevance.h"
#include "Dialect/ConstantText.h"
#include "Import/Metadata.h"

using namespace llvm;

namespace mlir::air {

/// The name and the index of each function constant.
using ConstantKeys = std::set<std::array<std::string, 2>>;

/// For a module that runs as it is.
static Error checkUncompiled(const Program &program, const Job &job,
                             const Shader &shader,
                             const vulkan::Reflection &reflection,
                             std::string &warnings) {
  if (const std::string &name = shader.source.entryName;
      !shader.compiled && !name.empty() && name != reflection.name &&
      name != reflection.entryPoint)
    return makeError("the reflection is of '{0}', not of '{1}'",
                     reflection.name, name);
  constexpr StringLiteral reason = "a module that --reflection runs as it is";
  const Request &request = program.request;
  // The reference is told how the module was compiled.
  bool isChecked = job.check && shader.compiled;
  if (request.guardsBounds() && !isChecked)
    return makeError("--guard-bounds cannot be honoured for {0}", reason);
  if (!request.passes.empty() && !request.guardsBounds())
    return makeError("no pass or guard can run on {0}", reason);
  for (const OptionInfo &option : Options::describe()) {
    StringRef flag = option.flag;
    bool isSafety = option.applies & applies::Safety;
    if (flag == "flip-y" ||
        (isChecked && (isSafety || (option.applies & applies::Lowering) ==
                                       applies::OnAir)) ||
        !request.options.isGiven(flag))
      continue;
    if (isSafety)
      return makeError("--{0} cannot be honoured for {1}", flag, reason);
    warnings += formatv("--{0} has no effect on {1}{2}\n", flag, reason,
                        flag == "constant" ? "; give --specialize" : "");
  }
  return Error::success();
}

/// Reflection leaves out those that were folded.
static Error addDeclaredConstants(const Source &source, const Request &request,
                                  ConstantKeys &keys) {
  LLVMContext context;
  std::unique_ptr<llvm::Module> module;
  AIR_TRY(loadLinked(source, request, context).moveInto(module));
  try {
    for (const FunctionConstant &constant : listFunctionConstants(*module))
      keys.insert({constant.name.str(), std::to_string(constant.index)});
  } catch (const Refusal &refusal) {
    return makeRefusal("{0}", refusal.message);
  }
  return Error::success();
}

static Error checkConstants(ConstantKeys keys, const NamedValues &folded,
                            const NamedValues &specialized, bool isCompiled,
                            std::string &warnings) {
  auto warnOfUnknown = [&](StringRef flag, const NamedValues &values) {
    for (const std::string &key : make_first_range(values))
      if (none_of(keys,
                  [&](const auto &both) { return is_contained(both, key); }))
        warnings +=
            formatv("--{0}: the entry has no constant '{1}'\n", flag, key);
  };
  if (!isCompiled)
    warnOfUnknown("constant", folded);
  warnOfUnknown("specialize", specialized);
  for (const std::string &key : make_first_range(folded))
    keys.insert({key, key});
  for (const auto &both : keys) {
    std::set<std::string> values;
    for (const NamedValues *given : {&folded, &specialized})
      for (const std::string &key : both)
        if (given->contains(key))
          values.insert(given->at(key));
    for (const std::string &value : values)
      if (!isSameConstant(*values.begin(), value))
        return makeError("the constant {0} is given both {1} and {2}", both[0],
                         *values.begin(), value);
  }
  return Error::success();
}

Error checkRelevance(const Program &program, const Job &job,
                     ArrayRef<vulkan::Module> modules, std::string &warnings) {
  SmallVector<const Shader *> shaders;
  if (program.object)
    shaders.push_back(&*program.object);
  if (program.vertex)
    shaders.push_back(&*program.vertex);
  if (!job.drawing.lacksFragment)
    shaders.push_back(&program.main);
  ConstantKeys keys;
  for (const vulkan::Module &module : modules) {
    if (!module.shader->reflection.empty())
      AIR_TRY(checkUncompiled(program, job, *module.shader, module.reflection,
                              warnings));
    for (const vulkan::Constant &constant : module.reflection.constants)
      keys.insert({constant.name, std::to_string(constant.index)});
  }
  const NamedValues &folded = program.request.options.constants;
  // The compiler speaks for --constant alone.
  if (job.specializations.empty() && (folded.empty() || !modules.empty()))
    return Error::success();
  for (const Shader *shader : shaders)
    if (shader->source.entry)
      AIR_TRY(addDeclaredConstants(shader->source, program.request, keys));
  return checkConstants(std::move(keys), folded, job.specializations,
                        !modules.empty(), warnings);
}

} // namespace mlir::air
