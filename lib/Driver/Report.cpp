#include "AirDialect/Report.h"

#include "llvm/Support/JSON.h"

using namespace llvm;

namespace mlir::air {

void Report::add(Report other) {
  statistics.add(other.statistics);
  append_range(remarks, make_range(std::move_iterator(other.remarks.begin()),
                                   std::move_iterator(other.remarks.end())));
}

/// The names in an input need not be UTF-8.
static json::Value toText(StringRef bytes) {
  return json::isUTF8(bytes) ? json::Value(bytes) : json::fixUTF8(bytes);
}

static void writeRemark(json::OStream &json, const Remark &remark) {
  json.object([&] {
    json.attribute("kind", toText(remark.kind));
    json.attribute("pass", toText(remark.pass));
    json.attribute("name", toText(remark.name));
    json.attribute("function", toText(remark.function));
    json.attribute("file", toText(remark.file));
    json.attribute("line", remark.line);
    json.attribute("column", remark.column);
    json.attributeArray("arguments", [&] {
      for (const auto &[key, value] : remark.arguments)
        json.value(json::Array{toText(key), toText(value)});
    });
  });
}

std::string Report::serialize() const {
  std::string text;
  raw_string_ostream stream(text);
  json::OStream json(stream);
  json.object([&] {
    json.attributeArray("statistics", [&] {
      for (const auto &[pass, counters] : statistics.passes)
        json.object([&] {
          json.attribute("pass", toText(pass));
          json.attributeObject("counters", [&] {
            for (const auto &[name, count] : counters)
              json.attribute(name, count);
          });
        });
    });
    json.attributeArray("remarks", [&] {
      for (const Remark &remark : remarks)
        writeRemark(json, remark);
    });
  });
  return text;
}

// These are found by argument-dependent lookup.
static bool fromJSON(const json::Value &value, Remark &remark,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  std::vector<std::vector<std::string>> arguments;
  if (!fields || !fields.map("kind", remark.kind) ||
      !fields.map("pass", remark.pass) || !fields.map("name", remark.name) ||
      !fields.map("function", remark.function) ||
      !fields.map("file", remark.file) || !fields.map("line", remark.line) ||
      !fields.map("column", remark.column) ||
      !fields.map("arguments", arguments))
    return false;
  for (std::vector<std::string> &pair : arguments) {
    if (pair.size() != 2)
      return false;
    remark.arguments.emplace_back(std::move(pair[0]), std::move(pair[1]));
  }
  return true;
}

static bool fromJSON(const json::Value &value, Statistics &statistics,
                     json::Path path) {
  const json::Array *passes = value.getAsArray();
  return passes && all_of(*passes, [&](const json::Value &row) {
           json::ObjectMapper fields(row, path);
           std::string pass;
           std::map<std::string, uint64_t> counters;
           if (!fields || !fields.map("pass", pass) ||
               !fields.map("counters", counters))
             return false;
           statistics[pass].insert(counters.begin(), counters.end());
           return true;
         });
}

static bool fromJSON(const json::Value &value, Report &report,
                     json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("statistics", report.statistics) &&
         fields.map("remarks", report.remarks);
}

Expected<Report> Report::parse(StringRef text) {
  return json::parse<Report>(text, "report");
}

} // namespace mlir::air
