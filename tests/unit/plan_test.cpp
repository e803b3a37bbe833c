#include "suite/plan.hpp"

#include <set>

#include "generate.hpp"
#include "toolbox/toolbox.hpp"

namespace pawl {
namespace {

using NamedJob = std::pair<std::string, int>;

/// A random suite over four targets with one regression each, and the rules of expansion written the slow way.
struct RandomSuite {
  Strings names{"a", "b", "c", "d"};
  Strings tags{"x", "y", "z"};
  Config config;
  std::vector<Manifest> regressions;
  SuiteFilter filter;

  explicit RandomSuite(Dice& dice) {
    const auto some = [&](const Strings& items, std::size_t most) {
      Strings chosen(items.empty() ? 0 : dice.below(most + 1));
      for (auto& item : chosen) item = dice.pick(items);
      return chosen;
    };
    const auto seeds = [&] {
      std::vector<int> list(dice.below(4));
      for (int& seed : list) seed = static_cast<int>(dice.below(4));
      return list.empty() ? std::nullopt : std::optional(list);
    };
    config.targets["empty"].tags = tags;
    for (const auto& name : names) regressions.push_back({{.id = "fnd_" + name, .target = name}, some(tags, 1)});
    for (const auto& name : some(names, 5)) config.suite.tests.push_back({name, seeds(), some(tags, 2), ""});
    for (const char* group : {"g1", "g2", "g3"}) {
      const SuiteGroup entry{some(names, 2), some(keys_of(config.suite.groups), 2), seeds(), ""};
      config.suite.groups[group] = entry;
    }
    filter = {some(tags, 2), some(tags, 1), some(tags, 1), some(keys_of(config.suite.groups), 1), dice.below(2) == 0};
  }

  [[nodiscard]] std::vector<int> own_seeds(const std::string& name) const {
    std::vector<int> seeds;
    for (const auto& test : config.suite.tests) {
      if (test.name == name) append(seeds, test.seeds.value_or(std::vector{1}));
    }
    return seeds.empty() ? std::vector{1} : seeds;
  }

  [[nodiscard]] std::vector<NamedJob> jobs_of(const std::string& name) const {
    const SuiteGroup& group = config.suite.groups.at(name);
    std::vector<NamedJob> jobs;
    for (const auto& inner : group.include) {
      std::ranges::copy_if(jobs_of(inner), std::back_inserter(jobs),
                           [&](const NamedJob& job) { return !is_in(job.first, group.tests); });
    }
    for (const auto& test : group.tests) {
      for (const int seed : group.seeds.value_or(own_seeds(test))) jobs.emplace_back(test, seed);
    }
    return jobs;
  }

  [[nodiscard]] std::vector<NamedJob> raw_jobs() const {
    std::vector<NamedJob> jobs;
    for (const auto& name : filter.groups.empty() ? names : Strings()) {
      for (const int seed : own_seeds(name)) jobs.emplace_back(name, seed);
    }
    for (const auto& group : filter.groups) append(jobs, jobs_of(group));
    std::erase_if(jobs, [&](const NamedJob& job) {
      Strings own = regressions[job.first[0] - 'a'].tags;
      for (const auto& test : config.suite.tests) append(own, test.name == job.first ? test.tags : Strings());
      const auto has = [&](const std::string& tag) { return is_in(tag, own); };
      return std::ranges::any_of(filter.excluded_tags, has) || !std::ranges::all_of(filter.required_tags, has) ||
             (!filter.any_tags.empty() && std::ranges::none_of(filter.any_tags, has));
    });
    return jobs;
  }
};

}  // namespace

TEST(SuitePlan, AgreesWithTheOracle) {
  for_seeds(500, [](Dice& dice) {
    const RandomSuite suite(dice);
    std::vector<const Manifest*> regressions;
    regressions.reserve(suite.regressions.size());
    for (const Manifest& regression : suite.regressions) regressions.push_back(&regression);
    const Plan plan = expand_suite(suite.config, regressions, suite.filter);
    const std::vector<NamedJob> raw = suite.raw_jobs();
    std::map<std::string, std::vector<int>> expected;
    for (const auto& [name, seed] : raw) {
      if (!is_in(seed, expected[name])) expected[name].push_back(seed);
    }
    std::map<std::string, std::vector<int>> planned;
    std::vector<std::size_t> rounds;
    std::size_t switches = 0;
    for (std::size_t i = 0; i < plan.jobs.size(); ++i) {
      auto& seeds = planned[plan.jobs[i].regression->target];
      seeds.push_back(plan.jobs[i].seed);
      rounds.push_back(seeds.size());
      if (i == 0 || plan.jobs[i].regression != plan.jobs[i - 1].regression) ++switches;
    }
    EXPECT_EQ(plan.errors, Strings());
    EXPECT_EQ(planned, expected);
    EXPECT_EQ(plan.raw_jobs, raw.size());
    EXPECT_TRUE(suite.filter.seed_major ? std::ranges::is_sorted(rounds) : switches == plan.tests);
  });
}

}  // namespace pawl
