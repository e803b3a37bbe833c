#include "targets/all/backends.hpp"

#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/paths.hpp"
#include "targets/all/data_files.hpp"
#include "targets/command/command_backend.hpp"
#include "targets/native/native_backend.hpp"
#include "targets/python/python_backend.hpp"

namespace pawl {
namespace {

/// The positions of `items`, by the kind of each.
template <typename Item, typename KindOf>
std::map<std::string, std::vector<std::size_t>> by_kind(const std::vector<Item>& items, const KindOf& kind_of) {
  std::map<std::string, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < items.size(); ++i) groups[kind_of(items[i])].push_back(i);
  return groups;
}

template <typename Item>
std::vector<Item> pick(const std::vector<Item>& items, const std::vector<std::size_t>& positions) {
  std::vector<Item> picked;
  picked.reserve(positions.size());
  for (const std::size_t position : positions) picked.push_back(items[position]);
  return picked;
}

}  // namespace

Backend& Backends::operator[](const std::string& kind) {
  auto& backend = backends_[kind];
  if (!backend && kind == "native") backend = make_native_backend(workspace_);
  if (!backend && kind == "python") backend = make_python_backend(workspace_);
  if (!backend) backend = make_command_backend(workspace_);
  return *backend;
}

std::vector<BoundTest> Backends::bind(const std::vector<const Manifest*>& regressions) {
  std::vector<BoundTest> bound(regressions.size());
  DataFiles data_files(workspace_);
  for (const auto& [kind, positions] : by_kind(regressions, [](const Manifest* one) { return one->kind; })) {
    Backend& backend = (*this)[kind];
    std::vector<BoundTest> results(positions.size());
    try {
      results = backend.bind(pick(regressions, positions));
    } catch (const Error& error) {
      for (auto& result : results) result.problem = error.describe();
    }
    std::map<std::pair<std::string, Call>, Binding::Hashes> settings;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const Manifest& regression = *regressions[positions[i]];
      BoundTest& one = bound[positions[i]] = std::move(results[i]);
      if (!one.binding) continue;
      data_files.bind(regression, one);
      const auto [entry, is_new] = settings.try_emplace({regression.target, regression.call});
      if (const auto target = is_new ? workspace_.target_of(kind, regression.target) : std::nullopt) {
        for (const auto& [name, text] : backend.bound_settings(*target, regression.call))
          entry->second["setting " + name] = short_hash(text);
      }
      std::erase_if(one.binding->parts, [](const auto& part) { return part.first.starts_with("setting "); });
      one.binding->parts.insert(entry->second.begin(), entry->second.end());
      // Only for such a bug does the limit decide what counts as a failure.
      const bool needs_limit = is_one_of(regression.signature.type, {"out-of-memory", "allocation-size-too-big"});
      if (const auto target = needs_limit ? workspace_.target_of(kind, regression.target) : std::nullopt)
        one.binding->parts["setting memory_mb"] = short_hash(std::to_string(target->memory_mb));
    }
  }
  return bound;
}

std::vector<TestRun> Backends::run(const std::vector<TestJob>& jobs, const RunOptions& options) {
  std::vector<TestRun> runs = run_until_interrupted(jobs, options);
  throw_if_interrupted();
  return runs;
}

std::vector<TestRun> Backends::run_until_interrupted(const std::vector<TestJob>& jobs, const RunOptions& options) {
  std::vector<TestRun> runs(jobs.size());
  bool stop = false;
  for (const auto& [kind, positions] : by_kind(jobs, [](const TestJob& job) { return job.regression->kind; })) {
    std::vector<TestRun> results(positions.size());
    try {
      if (!stop) (*this)[kind].run(pick(jobs, positions), options, results);
    } catch (const Error& error) {
      for (auto& result : results) result = {.reason = error.describe()};
    } catch (const Interrupted&) {
      stop = true;
    }
    for (std::size_t i = 0; i < positions.size(); ++i) {
      stop = stop || (options.fail_fast && results[i].failure);
      runs[positions[i]] = std::move(results[i]);
    }
  }
  return runs;
}

std::optional<Outline> Backends::outline(const std::string& path, const std::string& text) {
  try {
    return (*this)[path.ends_with(".py") ? "python" : "native"].outline(path, text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string kind_of_test_file(const std::string& file) {
  if (file.ends_with(".py")) return "python";
  if (is_cpp_source(file)) return "native";
  throw Error(file + " is neither a pytest nor a GoogleTest source file",
              "name a test as FILE.py::test_name or FILE.cpp::Suite.Name");
}

Seconds default_limit(const Workspace& workspace, const Manifest& regression) {
  const auto target = workspace.config.targets.find(regression.target);
  const auto timeout = target == workspace.config.targets.end() ? std::nullopt : target->second.timeout;
  return timeout.value_or(regression.signature.kind == "timeout" ? TargetConfig().input_limit() : 60);
}

std::vector<TestJob> single_jobs(const Workspace& workspace, const std::vector<const Manifest*>& regressions) {
  std::vector<TestJob> jobs;
  jobs.reserve(regressions.size());
  for (const Manifest* regression : regressions) jobs.push_back({regression, 1, default_limit(workspace, *regression)});
  return jobs;
}

}  // namespace pawl
