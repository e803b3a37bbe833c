#include "inputs/python/scanning.hpp"

#include <fmt/format.h>
#include <fnmatch.h>
#include <re2/re2.h>

#include <set>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "failure/signatures.hpp"

namespace pawl {
namespace {

constexpr int examples_per_round = 100;

struct Callable {
  std::string name;
  Strings properties;
  Strings siblings;
  std::string note = {};
  int rounds_done = 0;
  int deaths = 0;
  bool tame = false;
  std::vector<Input> found = {};
};

bool is_excluded(const std::string& name, const Strings& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return names_function(pattern, name) || names_function(pattern + ".*", name);
  });
}

bool is_suppressed(const TargetConfig& target, const std::string& callable, const std::string& property) {
  const std::string name = split(property, "=").front();
  return std::ranges::any_of(target.suppress, [&](const std::string& pattern) {
    return std::ranges::any_of(Strings{name, callable, callable + ":" + name}, [&](const std::string& form) {
      return ::fnmatch(pattern.c_str(), form.c_str(), 0) == 0;
    });
  });
}

class Scanner {
 public:
  Scanner(WorkerPool& workers, PythonRuntime& python, const TargetConfig& target, const SearchOptions& options)
      : workers_(workers), python_(python), target_(target), options_(options), excluded_(target.exclude) {
    append(excluded_, options.exclude);
  }

  SearchResult scan(int threads) {
    SearchResult result;
    std::vector<Callable> callables = discover(result.left_out);
    // The number of rounds follows from the flags alone, so that a seed repeats the scan on a faster machine.
    const int rounds = std::max(
        2, static_cast<int>(options_.time * 4 / static_cast<double>(std::max<std::size_t>(callables.size(), 5))));
    const Stopwatch watch;
    for (int round = 0; round < rounds; ++round) {
      parallel_for(callables.size(), threads, [&](std::size_t i) {
        const Seconds left = options_.time - watch.elapsed();
        // In the first round no callable may use up the time of those after it.
        const Seconds share = left * threads / static_cast<double>(round == 0 ? callables.size() - i : 1);
        if (left > 0 && callables[i].note.empty() && callables[i].deaths < 3)
          search(callables[i], round, std::min(left, share));
      });
    }
    for (auto& callable : callables) {
      append(result.candidates, callable.found);
      if (!callable.note.empty())
        result.left_out.push_back(fmt::format("{}: not scanned further: {}", callable.name, callable.note));
      if (callable.rounds_done == 0)
        result.left_out.push_back(callable.name + ": not scanned: the time ran out; raise --time");
    }
    return result;
  }

 private:
  std::vector<Callable> discover(Strings& left_out) {
    const Json answer =
        require_answer(workers_.ask(compact_json({{"op", "discover"}, {"callable", options_.callable}}), 120));
    if (answer.contains("status"))
      throw Error("Python died while importing " + target_.module, "scan its modules one by one");
    std::vector<Callable> callables;
    Strings names;
    const auto is_wanted = [&](const std::string& name) {
      return options_.submodule.empty() || (name + ".").starts_with(options_.submodule + ".");
    };
    for (const Json& entry : answer.at("callables")) {
      const std::string& name = names.emplace_back(entry.at("name"));
      if (is_excluded(name, excluded_) || !is_wanted(name)) continue;
      if (entry.contains("skipped")) {
        left_out.push_back(fmt::format("{}: not scanned: {}", name, entry["skipped"].get<std::string>()));
        continue;
      }
      Callable callable{name, declared_properties(target_, name), entry.at("siblings")};
      const std::string owner = name.substr(0, name.rfind('.') + 1);
      std::erase_if(callable.siblings,
                    [&](const std::string& sibling) { return is_excluded(owner + sibling, excluded_); });
      for (const auto& property : entry.at("inferred").get<Strings>()) {
        if (!is_in(property, callable.properties) && !is_suppressed(target_, name, property))
          callable.properties.push_back(property);
      }
      callables.push_back(callable);
    }
    if (!options_.submodule.empty() && std::ranges::none_of(names, is_wanted)) {
      throw Error(fmt::format("{} has no public callable in {}", target_.module, options_.submodule),
                  suggest(options_.submodule, names));
    }
    for (const auto& [name, properties] : target_.properties) {
      if (!options_.callable.empty() || is_in(name, names)) continue;
      throw Error(fmt::format("{}: \"properties\" names '{}', which is no public callable of {}", config_file, name,
                              target_.module),
                  suggest(name, names));
    }
    return callables;
  }

  void search(Callable& callable, int round, Seconds time) {
    show_progress(fmt::format("calling {}, round {}", callable.name, round + 1));
    const fs::path found = python_.scratch_file();
    const fs::path current = python_.scratch_file();
    const Seconds limit = std::min(target_.input_limit(), 1.0);
    const Json request{{"op", "search"},
                       {"callable", callable.name},
                       {"properties", callable.properties},
                       {"siblings", callable.siblings},
                       {"seed", options_.seed * 1000LL + round},
                       {"examples", examples_per_round},
                       {"tame", round == 0 || callable.tame},
                       {"time", time},
                       {"limit", limit},
                       {"found", found},
                       {"current", current}};
    const WorkerPool::Answer answer = workers_.ask(compact_json(request), time + limit + 30);
    ++callable.rounds_done;
    for (const auto& line : split_lines(try_read_file(found).value_or(""))) {
      const auto entry = try_parse_json(line);
      if (!entry) continue;
      add(callable, entry->at("witness"), entry->at("property"));
    }
    const Json result = answer.line ? Json::parse(*answer.line) : Json{{"status", 0}};
    if (result.contains("error")) callable.note = result["error"];
    const auto last = try_parse_json(try_read_file(current).value_or(""));
    if (!result.contains("status") || !last) return;
    const bool ran_out = !answer.line || failure_signature(Termination::from_wait_status(result["status"]), "").kind ==
                                             FailureKind::timeout;
    static const RE2 huge_number(R"([:,\[]"?-?\d{6,})");
    if (ran_out && RE2::PartialMatch(compact_json(*last), huge_number) && !std::exchange(callable.tame, true)) return;
    // One hang is enough: replaying each costs the whole time limit.
    callable.deaths += ran_out ? 3 : 1;
    add(callable, *last, "");
  }

  static void add(Callable& callable, const Json& witness, const std::string& property) {
    callable.found.push_back(
        {compact_json(witness) + "\n", {callable.name, property}, "generated for " + callable.name});
  }

  WorkerPool& workers_;
  PythonRuntime& python_;
  const TargetConfig& target_;
  const SearchOptions& options_;
  Strings excluded_;
};

}  // namespace

Strings declared_properties(const TargetConfig& target, const std::string& callable) {
  Strings labels;
  if (const auto found = target.properties.find(callable); found != target.properties.end()) {
    for (const auto& property : found->second) labels.push_back(property.label());
  }
  return labels;
}

SearchResult scan_callables(WorkerPool& workers, PythonRuntime& python, const TargetConfig& target,
                            const SearchOptions& options, int threads) {
  return Scanner(workers, python, target, options).scan(threads);
}

}  // namespace pawl
