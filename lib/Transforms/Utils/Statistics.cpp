#include "AirDialect/Transforms/Statistics.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"

namespace mlir::air {

namespace {
struct RunningPass {
  StringRef flag;
  Statistics::Counters *counters = nullptr;
};
} // namespace

/// A compilation has one thread, so patterns and helpers need no pass in hand.
static thread_local RunningPass running;

void countStatistic(StringRef name, uint64_t amount) {
  if (!running.counters)
    return;
  auto found = running.counters->find(name);
  if (found == running.counters->end())
    running.counters->emplace(name, amount);
  else
    found->second += amount;
}

bool areStatisticsOn() { return running.counters; }

StringRef getRunningPass() { return running.flag; }

Statistics::Counters &Statistics::operator[](StringRef pass) {
  for (auto &[flag, counters] : passes)
    if (flag == pass)
      return counters;
  return passes.emplace_back(pass, Counters()).second;
}

void Statistics::add(const Statistics &other) {
  for (const auto &[flag, counters] : other.passes) {
    Counters &sums = (*this)[flag];
    for (const auto &[name, count] : counters)
      sums[name] += count;
  }
}

namespace {
struct PassObserver : PassInstrumentation {
  explicit PassObserver(Statistics *statistics) : statistics(statistics) {}
  /// A pass that throws does not end in either of the usual ways.
  ~PassObserver() override { running = before; }

  void runBeforePass(Pass *pass, Operation *) override {
    outer.push_back(running);
    // What runs a nested pipeline is a pass without a flag.
    StringRef flag = pass->getArgument();
    running = {flag,
               statistics && !flag.empty() ? &(*statistics)[flag] : nullptr};
  }
  void runAfterPass(Pass *, Operation *) override {
    running = outer.pop_back_val();
  }
  void runAfterPassFailed(Pass *pass, Operation *op) override {
    runAfterPass(pass, op);
  }

  Statistics *statistics;
  RunningPass before = running;
  SmallVector<RunningPass, 2> outer;
};
} // namespace

std::unique_ptr<PassInstrumentation> observePasses(Statistics *statistics) {
  return std::make_unique<PassObserver>(statistics);
}

} // namespace mlir::air
