#include "gaps/closest_tests.hpp"

#include <cmath>

#include "adopt/likely_tests.hpp"
#include "base/grouping.hpp"
#include "base/progress.hpp"
#include "check/hand_written.hpp"
#include "frameworks/judge.hpp"

namespace pawl {
namespace {

/// How many lines lie between the fix and the nearest that ran; nothing if none of its files ran.
std::optional<int> distance(const LinesByFile& executed, const LinesByFile& fixed) {
  std::optional<int> least;
  for (const auto& [file, lines] : fixed) {
    for (const int ran : executed.contains(file) ? executed.at(file) : std::set<int>()) {
      for (const int line : lines) least = std::min(least.value_or(std::abs(ran - line)), std::abs(ran - line));
    }
  }
  return least;
}

}  // namespace

void ClosestTests::learn(const Strings& files) {
  show_progress("finding out which lines each test runs");
  std::vector<TestSpec> tests;
  for (const auto& file : files) append(tests, readable_tests_in(services_, file));
  std::erase_if(unknown_files_.value(), [&](const std::string& file) { return is_in(file, files); });
  // Only the calls of tests that need no build can be taken for a start.
  std::erase_if(tests,
                [&](const TestSpec& test) { return services_.tools.framework(test).builds(services_.config(), test); });
  const Workspace tree = services_.workspace.trial();
  const std::vector<TestRun> runs = services_.tools.run(tree, single_jobs(tree.config, addresses_of(tests)),
                                                        {.coverage = true, .choice = Choice::folders});
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].reason.cause != Cause::deselected && !runs[i].failure)
      tests_.push_back({tests[i].test, runs[i].coverage.lines, runs[i].seconds});
  }
}

std::vector<TestRef> ClosestTests::to(const FixUndo& fix) {
  constexpr int far = 1000;
  constexpr int near = 10;
  const LinesByFile fixed = fix.aim().lines;
  const auto distance_of = [&](const Test& test) { return distance(test.lines, fixed).value_or(far); };
  Strings& unknown = unknown_files_ ? *unknown_files_ : unknown_files_.emplace(test_files_below(services_, "."));
  learn(files_that_name(services_.workspace, fix, unknown));
  const Stopwatch watch;
  const auto is_near = [&](const Test& test) { return distance_of(test) <= near; };
  for (std::ptrdiff_t count = 1; !unknown.empty() && watch.elapsed() < time_ && std::ranges::none_of(tests_, is_near);
       count *= 2)
    learn({unknown.begin(), unknown.begin() + std::min(count, std::ssize(unknown))});

  std::vector<TestRef> chosen;
  Seconds left = 3;
  for (const auto& [rank, members] :
       group_by(tests_, [&](const Test& test) { return std::pair(distance_of(test), std::floor(test.seconds)); })) {
    for (const std::size_t i : members) {
      if (left > 0) chosen.push_back(tests_[i].name);
      left -= tests_[i].seconds + 0.01;
    }
  }
  return chosen;
}

}  // namespace pawl
