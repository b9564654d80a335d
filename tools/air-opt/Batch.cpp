#include "Batch.h"
#include "AirDialect/Error.h"
#include "AirDialect/Isolation.h"
#include "BatchTimes.h"
#include "Folder.h"

#include "llvm/Support/GlobPattern.h"
#include "llvm/Support/Path.h"

#include <malloc.h>

using namespace llvm;

namespace mlir::air {

/// LLVM reads a single module to list its entries, so a worker tries first.
static Error tryModules(MutableArrayRef<BatchInput> inputs, unsigned jobs) {
  SmallVector<BatchInput *> modules;
  for (BatchInput &input : inputs)
    if (input.file && input.file->kind == InputKind::Bitcode)
      modules.push_back(&input);
  return Worker::runAll(
      modules.size(), jobs,
      [&](size_t index) {
        return toString(modules[index]->file->listEntries());
      },
      [&](size_t index, Expected<std::string> fault) {
        BatchInput &input = *modules[index];
        input.fault =
            fault ? *fault : input.path + ": " + toString(fault.takeError());
      });
}

Expected<std::vector<BatchInput>> openInputs(ArrayRef<std::string> paths,
                                             unsigned jobs) {
  std::vector<BatchInput> inputs(paths.size());
  for (auto [input, path] : zip(inputs, paths)) {
    input.path = path;
    input.fault = toString(
        InputFile::open(path, /*withEntries=*/false).moveInto(input.file));
  }
  if (inputs.size() > 1)
    if (Error error = tryModules(inputs, jobs))
      return error;
  for (BatchInput &input : inputs) {
    if (input.fault.empty())
      input.fault = toString(input.file->listEntries());
    if (!input.fault.empty())
      input.file.reset();
  }
  return inputs;
}

Error requireOpenInput(ArrayRef<BatchInput> inputs) {
  if (any_of(inputs, [](const BatchInput &input) { return bool(input.file); }))
    return Error::success();
  return reportUnopened(Error::success(), inputs);
}

static StringRef getName(const Source &source) {
  return source.entry ? source.entry->name
                      : sys::path::stem(source.buffer.getBufferIdentifier());
}

Expected<std::vector<Source>> selectSources(ArrayRef<BatchInput> inputs,
                                            ArrayRef<std::string> globs) {
  // Whether each has matched. A name stands for itself, whatever is in it.
  StringMap<bool> matched;
  std::vector<std::pair<StringRef, GlobPattern>> patterns;
  for (const std::string &glob : globs) {
    matched[glob];
    if (glob.find_first_of("*?[{") != std::string::npos)
      if (auto pattern = expectedToOptional(
              GlobPattern::create(glob, /*MaxSubPatterns=*/1024)))
        patterns.emplace_back(glob, std::move(*pattern));
  }
  std::vector<Source> sources;
  auto consider = [&](const Source &source) {
    bool isChosen = globs.empty();
    SmallVector<std::string, 2> names{getName(source).str()};
    if (source.entry && !source.entry->place.empty())
      names.push_back(source.entry->getFullName());
    for (auto [isFull, name] : enumerate(names)) {
      if (auto exact = matched.find(name); exact != matched.end())
        isChosen = exact->second = true;
      for (const auto &[glob, pattern] : patterns)
        if ((!isFull || glob.contains(':')) && pattern.match(name))
          isChosen = matched[glob] = true;
    }
    if (isChosen)
      sources.push_back(source);
    else if (!source.entry)
      errs() << formatv("air-opt: warning: '{0}' is left out: no --entry "
                        "matches the name of the file\n",
                        source.buffer.getBufferIdentifier());
  };
  bool areAllOpen = true;
  for (const auto &[path, file, fault] : inputs) {
    if (!file)
      areAllOpen = false;
    else if (!file->library)
      consider({*file->buffer});
    else
      for (const Entry &entry : file->library->getEntries())
        consider({*file->buffer, &file->library->getOwner(entry), &entry});
  }
  for (const std::string &glob : globs)
    if (!matched[glob] && areAllOpen)
      return makeError("no entry matches '{0}' (--list shows the entries)",
                       glob);
  return sources;
}

/// The sources in their order, and then the inputs that cannot be opened.
static std::vector<IndexRow> listRows(const Batch &batch) {
  std::vector<IndexRow> rows;
  for (const Source &source : batch.sources)
    rows.push_back({.name = getName(source).str(),
                    .stage = source.entry ? source.entry->stage.str() : "",
                    .input = batch.inputs.size() > 1
                                 ? source.buffer.getBufferIdentifier().str()
                                 : "",
                    .place = source.entry ? source.entry->place.str() : ""});
  for (const BatchInput &input : batch.inputs)
    if (!input.file)
      rows.push_back({.name = sys::path::stem(input.path).str(),
                      .input = input.path,
                      .reason = input.fault});
  return rows;
}

/// Each message once, after its count.
static void printSummary(const StringMap<unsigned> &counts, StringRef prefix,
                         size_t maxLines) {
  SmallVector<std::pair<StringRef, unsigned>> lines;
  for (const auto &item : counts)
    lines.emplace_back(item.getKey(), item.getValue());
  sort(lines, [](auto a, auto b) {
    return std::pair(b.second, a.first) < std::pair(a.second, b.first);
  });
  for (auto [message, count] : ArrayRef(lines).take_front(maxLines))
    errs() << formatv("{0,7}  {1}{2}\n", count, prefix, message);
  if (lines.size() > maxLines)
    errs() << formatv("{0,7}  and {1} more, which are in the index\n", "",
                      lines.size() - maxLines);
}

std::string getReason(Error refusal) {
  std::string reason =
      toString(handleErrors(std::move(refusal), [](const CompileError &error) {
        return makeError("{0}", error.reason);
      }));
  return reason.empty() ? "refused" : reason;
}

Error reportUnopened(Error errors, ArrayRef<BatchInput> inputs) {
  for (const BatchInput &input : inputs)
    if (!input.file)
      errors = joinErrors(std::move(errors), makeError("{0}", input.fault));
  return errors;
}

/// A worker's answer is these fields and then the warnings, between NULs.
enum Field {
  Times,
  Reason,
  CodeHash,
  ReflectionHash,
  Diagnostics,
  Reported,
  FirstWarning
};

/// Gives those from `Reason` on.
static std::string compile(Compiler &compiler, const Source &source,
                           const Request &request, const Folder &folder,
                           const IndexRow &row) {
  Expected<Artifact> artifact = compiler.compile(source, request);
  Error error = artifact.takeError();
  if (!error) {
    std::pair<std::string, StringRef> files[] = {
        {folder.getPath(row.code.name), artifact->code},
        {folder.getPath(row.reflection.name), artifact->reflection}};
    error = writeFiles(ArrayRef(files).drop_back(row.reflection.name.empty()));
  }
  if (error)
    return getReason(std::move(error));
  std::vector<std::string> fields = {
      "", hashContent(artifact->code),
      row.reflection.name.empty() ? "" : hashContent(artifact->reflection),
      artifact->diagnostics, artifact->report.serialize()};
  append_range(fields,
               std::set(artifact->warnings.begin(), artifact->warnings.end()));
  return join(fields, StringRef("\0", 1));
}

/// In the order of the entries, so that it is the same at any -j.
static Error finishReport(const Batch &batch, const Request &request,
                          ArrayRef<IndexRow> rows,
                          MutableArrayRef<std::string> reports) {
  if (request.report.wantsRemarks() && request.report.printsRemarks)
    for (const IndexRow &row : rows)
      errs() << row.diagnostics;
  Report sum;
  for (std::string &text : reports) {
    if (text.empty())
      continue;
    Expected<Report> report = Report::parse(std::exchange(text, {}));
    if (!report)
      return report.takeError();
    sum.add(std::move(*report));
  }
  return batch.reporter.finish(sum);
}

Error compileBatch(const Batch &batch, const Request &request) {
  const OutputFormat &format = getFormat(request.output);
  std::vector<IndexRow> rows = listRows(batch);
  chooseFileNames(rows, request.emitsBytecode ? ".mlirbc" : format.extension,
                  /*reflects=*/format.isLowered);
  Folder folder(batch.folder,
                batch.inputs.size() == 1 ? batch.inputs[0].path : "");
  std::vector<std::string> outputs = {folder.getIndexPath(),
                                      batch.reporter.getRemarksPath()};
  for (const IndexRow &row : rows)
    for (const OutputFile *file : {&row.code, &row.reflection})
      if (!file->name.empty())
        outputs.push_back(folder.getPath(file->name));
  if (Error error = batch.flags.checkOutputs(batch.readPaths, outputs))
    return error;
  if (Error error = folder.begin())
    return error;
  // Or each worker inherits the heap that parsing a large index has left.
  malloc_trim(0);

  Compiler compiler;
  StringMap<unsigned> reasons, warnings;
  size_t done = 0, refused = 0;
  bool showsProgress = errs().is_displayed();
  std::vector<std::string> times(rows.size()), reports(rows.size());
  Request timed = request;
  auto work = [&](size_t index) {
    std::string answer;
    std::string record = recordTimes([&](TimingScope *scope) {
      timed.timing = scope;
      answer =
          compile(compiler, batch.sources[index], timed, folder, rows[index]);
    });
    return record + '\0' + answer;
  };
  auto collect = [&](size_t index, Expected<std::string> answer) {
    std::string text = answer ? *answer : '\0' + toString(answer.takeError());
    SmallVector<StringRef> fields(split(text, '\0'));
    fields.resize(std::max<size_t>(fields.size(), FirstWarning));
    IndexRow &row = rows[index];
    row.reason = fields[Reason];
    row.code.hash = fields[CodeHash];
    row.reflection.hash = fields[ReflectionHash];
    row.diagnostics = fields[Diagnostics];
    times[index] = fields[Times];
    reports[index] = fields[Reported];
    for (StringRef warning : drop_begin(fields, FirstWarning))
      ++warnings[warning];
    refused += !row.reason.empty();
    if (showsProgress)
      errs() << formatv("\r{0} of {1}, {2} refused", ++done,
                        batch.sources.size(), refused);
  };
  if (Error error =
          Worker::runAll(batch.sources.size(), batch.jobs, work, collect))
    return error;
  if (showsProgress)
    errs() << "\r\033[K";

  refused += rows.size() - batch.sources.size();
  for (const IndexRow &row : rows)
    if (!row.reason.empty())
      ++reasons[row.reason];
  printSummary(warnings, "warning: ", /*maxLines=*/10);
  printSummary(reasons, "", /*maxLines=*/SIZE_MAX);
  if (Error error = folder.finish(rows, batch.readPaths))
    return error;
  if (Error error = finishReport(batch, request, rows, reports))
    return error;
  printTimes(times);
  if (refused)
    return makeError("{0} of {1} were refused; {2} says which", refused,
                     rows.size(), folder.getIndexPath());
  return Error::success();
}

} // namespace mlir::air
