#include "frameworks/pytest/test_times.hpp"

#include <numeric>

#include "store/cache_file.hpp"

namespace pawl {
namespace {

constexpr Seconds quick_test = 0.012;
constexpr Seconds slow_test = 0.05;

}  // namespace

TestTimes::TestTimes(const Workspace& tree) {
  if (!tree.staged.empty()) return;
  file_ = tree.cache() / "pytest-times";
  if (const Json stored = read_cache_file(file_); stored.is_object()) stored.get_to(slow_);
}

std::vector<Positions> TestTimes::divide(const std::vector<TestJob>& jobs, const Positions& group,
                                         std::size_t parts) const {
  std::vector<Seconds> costs;
  for (const std::size_t job : group) {
    const auto known = slow_.find(jobs[job].regression->id);
    costs.push_back(quick_test + (known == slow_.end() ? 0 : known->second));
  }
  const Seconds share = std::reduce(costs.begin(), costs.end()) / static_cast<double>(parts);
  std::vector<Positions> runs(parts);
  Seconds before = 0;
  for (std::size_t i = 0; i < group.size(); ++i) {
    runs.at(static_cast<std::size_t>((before + costs[i] / 2) / share)).push_back(group[i]);
    before += costs[i];
  }
  std::erase(runs, Positions());
  return runs;
}

void TestTimes::save(const std::vector<TestJob>& jobs, const std::vector<RunFacts>& facts) const {
  std::map<std::string, Seconds> slow;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (facts[i].seconds >= slow_test) slow[jobs[i].regression->id] = facts[i].seconds;
  }
  if (!file_.empty() && slow != slow_) write_cache_file(file_, slow);
}

}  // namespace pawl
