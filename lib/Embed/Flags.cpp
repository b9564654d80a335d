// air-opt's flags, without llvm::cl, whose state belongs to the whole process.
#include "AirDialect/Passes.h"
#include "Embed/Parts.h"

#include "mlir/Pass/PassRegistry.h"

using namespace llvm;

namespace mlir::air {

static std::pair<StringRef, StringRef> splitFlag(StringRef flag) {
  return flag.ltrim('-').split('=');
}

std::optional<StringRef> findFlag(const Translation &translation,
                                  StringRef name) {
  for (StringRef flag : reverse(translation.flags))
    if (splitFlag(flag).first == name)
      return splitFlag(flag).second;
  return std::nullopt;
}

static Error addPipelines(ArrayRef<std::string> pipelines,
                          PassManager &manager) {
  std::string complaint;
  raw_string_ostream stream(complaint);
  for (StringRef pipeline : pipelines) {
    if (pipeline = pipeline.trim();
        pipeline.ends_with(")") && pipeline.consume_front("builtin.module("))
      pipeline = pipeline.drop_back();
    if (failed(parsePassPipeline(pipeline, manager, stream)))
      return makeError(
          "bad pipeline '{0}': {1}", pipeline,
          StringRef(complaint).split('\n').first.split("error: ").second);
  }
  return Error::success();
}

static Error setOutput(StringRef name, OutputKind &output) {
  constexpr StringLiteral names[] = {"mlir", "spirv", "msl", "air"};
  if (!is_contained(names, name))
    return makeError("--emit: expected one of mlir, spirv, msl, air, not '{0}'",
                     name);
  output = OutputKind(find(names, name) - names);
  return Error::success();
}

Expected<Request> Translator::getRequest(const Translation &translation) {
  registerPasses();
  Request request;
  std::vector<std::string> pipelines;
  auto apply = [&](StringRef flag) -> Error {
    auto [name, value] = splitFlag(flag);
    if (name == "emit")
      return setOutput(value, request.output);
    if (name == "link-vertex")
      return (translation.vertexLibrary ? translation.vertexLibrary : this)
          ->select(value)
          .moveInto(request.linkedVertex);
    if (name == "pass-pipeline")
      pipelines.push_back(value.str());
    else if (PassInfo::lookup(name) || PassPipelineInfo::lookup(name))
      pipelines.push_back(value.empty() ? name.str()
                                        : (name + "{" + value + "}").str());
    else
      return request.options.set(flag.ltrim('-'));
    return Error::success();
  };
  for (StringRef flag : translation.flags)
    if (Error error = apply(flag))
      return error;
  request.userSettings = request.options.getSettings().size();
  if (!pipelines.empty())
    request.addPasses = [pipelines](PassManager &manager) {
      return addPipelines(pipelines, manager);
    };
  return request;
}

} // namespace mlir::air
