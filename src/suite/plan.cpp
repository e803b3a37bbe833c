#include "suite/plan.hpp"

#include <fmt/format.h>

#include <set>
#include <unordered_map>

namespace pawl {
namespace {

using Jobs = std::vector<PlannedJob>;
using Regressions = std::vector<const Manifest*>;

class Expander {
 public:
  Expander(const Config& config, const Regressions& regressions) : suite_(config.suite), regressions_(regressions) {
    for (const auto& [name, target] : config.targets) {
      by_name_[name];
      known_tags_.insert(target.tags.begin(), target.tags.end());
    }
    for (const Manifest* regression : regressions) {
      for (const auto& name : {regression->id, regression->target}) {
        if (auto& named = by_name_[name]; !regression->retired) named.push_back(regression);
      }
      add_tags(regression, regression->tags);
      if (const auto target = config.targets.find(regression->target); target != config.targets.end())
        add_tags(regression, target->second.tags);
    }
    by_name_.erase("");
    for (const auto& test : suite_.tests) {
      known_tags_.insert(test.tags.begin(), test.tags.end());
      for (const Manifest* regression : named(test.name, test.source)) {
        add_tags(regression, test.tags);
        append(own_seeds_[regression], test.seeds.value_or(suite_.default_seeds));
      }
    }
  }

  Plan expand(const SuiteFilter& filter) {
    for (const auto* tags : {&filter.any_tags, &filter.required_tags, &filter.excluded_tags}) {
      for (const auto& tag : *tags) {
        if (!known_tags_.contains(tag))
          fail(fmt::format("no test has the tag '{}'", tag), suggest(tag, {known_tags_.begin(), known_tags_.end()}));
      }
    }
    // Every group is expanded, so that a mistake shows before the night on which that group runs.
    for (const auto& name : filter.groups) group(name, "--group");
    for (const auto& [name, entry] : suite_.groups) group(name, entry.source);
    if (!errors_.empty()) return {.errors = errors_};

    Jobs raw = filter.groups.empty() ? whole_suite() : Jobs();
    for (const auto& name : filter.groups) append(raw, groups_.at(name));
    std::erase_if(raw, [&](const PlannedJob& job) { return !passes(job.regression, filter); });
    Plan plan{.raw_jobs = raw.size()};
    arrange(raw, filter.seed_major, plan);
    return plan;
  }

 private:
  void fail(const std::string& message, const std::string& hint) {
    if (const std::string text = Error(message, hint).describe(); !is_in(text, errors_)) errors_.push_back(text);
  }

  void add_tags(const Manifest* regression, const Strings& tags) {
    tags_[regression].insert(tags.begin(), tags.end());
    known_tags_.insert(tags.begin(), tags.end());
  }

  Regressions named(const std::string& name, const std::string& source) {
    const auto found = by_name_.lower_bound(name);
    const auto starts = [&](auto entry) { return entry != by_name_.end() && entry->first.starts_with(name); };
    if (starts(found) && (found->first == name || (name.starts_with("fnd_") && !starts(std::next(found)))))
      return found->second;
    fail(fmt::format("{}: the suite entry '{}' names no target and no finding", source, name),
         suggest(name, keys_of(by_name_)));
    return {};
  }

  [[nodiscard]] Jobs whole_suite() {
    Jobs jobs;
    for (const auto& test : suite_.tests) {
      for (const Manifest* regression : named(test.name, test.source)) {
        for (const int seed : test.seeds.value_or(suite_.default_seeds)) jobs.push_back({regression, seed});
      }
    }
    for (const Manifest* regression : regressions_) {
      if (regression->retired || own_seeds_.contains(regression)) continue;
      for (const int seed : suite_.default_seeds) jobs.push_back({regression, seed});
    }
    return jobs;
  }

  Jobs group(const std::string& name, const std::string& source) {
    constexpr std::size_t max_depth = 256;
    constexpr std::size_t max_jobs = 4'000'000;
    if (const auto done = groups_.find(name); done != groups_.end()) return done->second;
    const auto found = suite_.groups.find(name);
    if (found == suite_.groups.end()) {
      fail(fmt::format("{}: there is no group '{}'", source, name), suggest(name, keys_of(suite_.groups)));
      return {};
    }
    if (const auto start = std::ranges::find(path_, name); start != path_.end() || path_.size() > max_depth) {
      fail(start == path_.end() ? fmt::format("{}: groups are nested deeper than {} levels", source, max_depth)
                                : fmt::format("{}: groups include each other: {} -> {}", source,
                                              join({start, path_.end()}, " -> "), name),
           "remove one of these includes");
      return {};
    }
    const SuiteGroup& entry = found->second;
    Jobs own;
    std::set<const Manifest*> named_here;
    for (const auto& test : entry.tests) {
      for (const Manifest* regression : named(test, entry.source)) {
        named_here.insert(regression);
        const auto usual = own_seeds_.find(regression);
        for (const int seed : entry.seeds.value_or(usual == own_seeds_.end() ? suite_.default_seeds : usual->second))
          own.push_back({regression, seed});
      }
    }
    Jobs jobs;
    path_.push_back(name);
    for (const auto& inner : entry.include) append(jobs, group(inner, entry.source));
    path_.pop_back();
    std::erase_if(jobs, [&](const PlannedJob& job) { return named_here.contains(job.regression); });
    append(jobs, own);
    if (jobs.size() > max_jobs) {
      fail(fmt::format("{}: the group '{}' has over {} jobs", entry.source, name, max_jobs), "include each group once");
      jobs.clear();
    }
    return groups_[name] = jobs;
  }

  bool passes(const Manifest* regression, const SuiteFilter& filter) {
    const auto has = [&](const std::string& tag) { return tags_[regression].contains(tag); };
    return (filter.any_tags.empty() || std::ranges::any_of(filter.any_tags, has)) &&
           std::ranges::all_of(filter.required_tags, has) && std::ranges::none_of(filter.excluded_tags, has);
  }

  /// Seed-major runs each test's first seed, then each test's second, whatever the seeds' values are.
  static void arrange(const Jobs& raw, bool seed_major, Plan& plan) {
    struct Progress {
      std::size_t position;
      std::set<int> seeds;
    };
    std::unordered_map<const Manifest*, Progress> tests;
    std::vector<std::pair<std::pair<std::size_t, std::size_t>, PlannedJob>> ranked;
    for (const auto& job : raw) {
      Progress& test = tests.try_emplace(job.regression, Progress{tests.size(), {}}).first->second;
      if (!test.seeds.insert(job.seed).second) continue;
      ranked.emplace_back(
          seed_major ? std::pair(test.seeds.size(), test.position) : std::pair(test.position, test.seeds.size()), job);
    }
    std::ranges::sort(ranked, {}, [](const auto& entry) { return entry.first; });
    for (const auto& [rank, job] : ranked) plan.jobs.push_back(job);
    plan.tests = tests.size();
  }

  const SuiteConfig& suite_;
  const Regressions& regressions_;
  std::map<std::string, Regressions> by_name_;
  std::unordered_map<const Manifest*, std::set<std::string>> tags_;
  std::unordered_map<const Manifest*, std::vector<int>> own_seeds_;
  std::set<std::string> known_tags_;
  std::map<std::string, Jobs> groups_;
  Strings path_;
  Strings errors_;
};

}  // namespace

Plan expand_suite(const Config& config, const std::vector<const Manifest*>& regressions, const SuiteFilter& filter) {
  return Expander(config, regressions).expand(filter);
}

}  // namespace pawl
