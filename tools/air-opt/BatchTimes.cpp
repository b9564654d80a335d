// A record has a line for each timer, parents first: its depth, its nanoseconds
// and its name. The whole has depth 0.
#include "BatchTimes.h"
#include "AirDialect/CommandLine.h"

#include "llvm/ADT/StringExtras.h"

#include <list>

using namespace llvm;

namespace mlir::air {

/// Of MLIR's tree, for each level.
constexpr unsigned indentStep = 2;

namespace {
struct Recorder : OutputStrategy {
  using OutputStrategy::OutputStrategy;

  void record(unsigned depth, const TimeRecord &time, StringRef name) {
    os << depth << ' ' << uint64_t(time.wall * 1e9) << ' ' << name << '\n';
  }
  void printHeader(const TimeRecord &total) override { record(0, total, ""); }
  void printTreeEntry(unsigned indent, StringRef name, const TimeRecord &time,
                      const TimeRecord &) override {
    record(1 + indent / indentStep, time, name);
  }
  void printFooter() override {}
  void printTime(const TimeRecord &, const TimeRecord &) override {}
  void printListEntry(StringRef, const TimeRecord &, const TimeRecord &,
                      bool) override {}
  void printTreeEntryEnd(unsigned, bool) override {}
};

struct Sum {
  Sum &getChild(StringRef childName) {
    for (Sum &child : children)
      if (child.name == childName)
        return child;
    return children.emplace_back(Sum{childName});
  }

  StringRef name;
  TimeRecord time;
  std::list<Sum> children;
};
} // namespace

std::string recordTimes(function_ref<void(TimingScope *)> body) {
  std::string text;
  if (!getMLIROption<bool>("mlir-timing")) {
    body(nullptr);
    return text;
  }
  raw_string_ostream stream(text);
  {
    // It reports as it is destroyed.
    DefaultTimingManager manager;
    manager.setEnabled(true);
    manager.setOutput(std::make_unique<Recorder>(stream));
    TimingScope scope = manager.getRootScope();
    body(&scope);
  }
  return text;
}

static void add(Sum &whole, StringRef record) {
  SmallVector<Sum *> path{&whole};
  for (StringRef line : split(record, '\n')) {
    size_t depth;
    uint64_t nanoseconds;
    if (line.consumeInteger(10, depth) || !line.consume_front(" ") ||
        line.consumeInteger(10, nanoseconds) || depth > path.size())
      continue;
    if (depth) {
      path.truncate(depth);
      path.push_back(&path.back()->getChild(line.ltrim()));
    }
    path[depth]->time += {nanoseconds / 1e9, nanoseconds / 1e9};
  }
}

static void printTree(OutputStrategy &output, const Sum &parent,
                      const TimeRecord &total, unsigned indent = 0) {
  for (const Sum &child : parent.children) {
    output.printTreeEntry(indent, child.name, child.time, total);
    printTree(output, child, total, indent + indentStep);
    output.printTreeEntryEnd(indent);
  }
}

static void flatten(const Sum &parent, Sum &list) {
  for (const Sum &child : parent.children) {
    list.getChild(child.name).time += child.time;
    flatten(child, list);
  }
}

static void printList(OutputStrategy &output, const Sum &whole) {
  Sum list;
  flatten(whole, list);
  list.children.sort(
      [](const Sum &a, const Sum &b) { return a.time.wall > b.time.wall; });
  for (const Sum &row : list.children)
    output.printListEntry(row.name, row.time, whole.time);
}

void printTimes(ArrayRef<std::string> records) {
  using Manager = DefaultTimingManager;
  if (!getMLIROption<bool>("mlir-timing"))
    return;
  Sum whole;
  for (StringRef record : records)
    add(whole, record);
  // Percentages need something to be of.
  if (whole.time.wall == 0)
    return;
  std::unique_ptr<OutputStrategy> output = createOutputStrategy(
      getMLIROption<Manager::OutputFormat>("mlir-output-format"), errs());
  output->printHeader(whole.time);
  if (getMLIROption<Manager::DisplayMode>("mlir-timing-display") ==
      Manager::DisplayMode::List)
    printList(*output, whole);
  else
    printTree(*output, whole, whole.time);
  TimeRecord rest = whole.time;
  for (const Sum &child : whole.children)
    rest -= child.time;
  output->printListEntry("Rest", rest, whole.time);
  output->printListEntry("Total", whole.time, whole.time, /*lastEntry=*/true);
  output->printFooter();
}

} // namespace mlir::air
