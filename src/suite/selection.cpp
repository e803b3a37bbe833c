#include "suite/selection.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "git/revisions.hpp"
#include "store/manifest_file.hpp"
#include "suite/coverage_cache.hpp"

namespace pawl {
namespace {

/// Sorts the differences between today's tree and both the revision and the recorded tree.
///
/// A regression that executed none of the functions which differ from the recorded tree executes the same code today.
/// If none of that differs from the revision either, its result is the revision's.
class Changes {
 public:
  Changes(const Workspace& workspace, const Toolbox& tools, const Git& git, std::string commit,
          const CoverageCache& cache)
      : workspace_(workspace),
        git_(git),
        commit_(std::move(commit)),
        cache_(cache),
        tools_(tools),
        files(git.changed_since(commit_)) {
    const std::set<std::string> since_revision = files;
    const auto today = cache.snapshot.empty() || files.empty() ? cache.snapshot : snapshot_of(workspace);
    std::map<std::string, std::string> since_recording;
    std::ranges::set_symmetric_difference(today, cache.snapshot, std::inserter(since_recording, since_recording.end()));
    for (const auto& [file, hash] : since_recording) files.insert(file);
    for (const auto& file : files) {
      if (is_regression_file(workspace.config, file)) continue;
      any_code = true;
      if (everything.empty() && !cache.snapshot.empty())
        place(file, since_revision.contains(file), since_recording.contains(file));
    }
  }

 private:
  void place(const std::string& file, bool since_revision, bool since_recording) {
    const auto give_up = [&](std::string_view why) { everything = fmt::format("{} {}", file, why); };
    if (tools_.language_of(file) == nullptr) return give_up("is a build or data file");
    const auto text = file.starts_with("../") ? std::nullopt : workspace_.read(file);
    const auto today = text ? tools_.outline(file, *text) : std::nullopt;
    if (!today) return give_up("is a header or a script, is gone, lies outside the project, or does not parse");

    const auto old_text = git_.read(commit_, file);
    const auto recorded = cache_.outlines.find(file);
    std::vector<std::optional<Outline>> earlier;
    if (since_revision) earlier.push_back(old_text ? tools_.outline(file, *old_text) : std::nullopt);
    if (since_recording && recorded != cache_.outlines.end()) {
      earlier.emplace_back(recorded->second);
    } else if (since_recording &&
               !(old_text && cache_.snapshot.contains(file) && cache_.snapshot.at(file) == sha256(*old_text))) {
      return give_up("changed after the coverage was recorded, which is stale");
    }
    for (const auto& outline : earlier) {
      if (!outline || outline->rest != today->rest || outline->functions.size() != today->functions.size()) {
        return give_up("changed outside its functions, in code that runs on import or is compiled into others");
      }
      for (std::size_t i = 0; i < today->functions.size(); ++i) {
        if (outline->functions[i].hash == today->functions[i].hash) continue;
        const Site site{file, today->functions[i].name};
        if (cache_.at_start.contains(site))
          return give_up("changed in a function that runs on import or before main()");
        functions.insert(site);
        if (recorded == cache_.outlines.end()) built = file + " was executed by no test, so the build may use it";
      }
    }
  }

  const Workspace& workspace_;
  const Git& git_;
  std::string commit_;
  const CoverageCache& cache_;
  const Toolbox& tools_;

 public:
  std::set<std::string> files;
  std::set<Site> functions;
  bool any_code = false;
  std::string everything;  ///< Why every regression has to run.
  std::string built;       ///< Why every one that is built has to.
};

std::string why_unresolved(const Config& config, const Toolbox& tools, const PlannedJob& job, const Changes& changes,
                           const CoverageCache& cache) {
  const TestSpec& regression = *job.regression;
  if (!tools.traits(regression).has_coverage()) return "pawl records no coverage for this kind of test";
  const auto record = cache.records.find(regression.id);
  if (record == cache.records.end() || !record->second.seeds.contains(job.seed)) {
    return "no coverage is recorded; run `pawl verify --ci --record-coverage`";
  }
  if (record->second.version != version_of(regression))
    return "the test changed after its coverage was recorded, which is stale";
  if (record->second.opaque) return "the test runs a child process or an extension module";
  return changes.everything.empty() && tools.framework(regression).builds(config, regression) ? changes.built
                                                                                              : changes.everything;
}

}  // namespace

Selection select_changed(const Workspace& workspace, const Toolbox& tools, const Git& git, const std::string& revision,
                         const std::vector<PlannedJob>& jobs) {
  const std::string commit = require_revision(git, "--changed-since", revision);
  const CoverageCache cache = CoverageCache::load(workspace);
  const Changes changes(workspace, tools, git, commit, cache);
  std::map<TestRef, std::set<std::string>> claims;
  for (const auto& job : jobs) claims[job.regression->test].insert(job.regression->id);

  Selection selection;
  for (const auto& job : jobs) {
    const TestSpec& regression = *job.regression;
    Strings own{manifest_path(workspace.config, regression.id)};
    if (regression.witness) append(own, Strings{regression.witness->file, regression.test.file});
    std::string doubt = changes.any_code ? why_unresolved(workspace.config, tools, job, changes, cache) : "";
    if (changes.any_code && !regression.adopted() && claims[regression.test].size() > 1)
      doubt = "two regressions claim the test " + regression.test.label();
    const auto executed = [&](const Site& site) { return cache.records.at(regression.id).functions.contains(site); };
    if (std::ranges::any_of(own, [&](const std::string& file) { return changes.files.contains(file); }) ||
        (doubt.empty() && std::ranges::any_of(changes.functions, executed))) {
      selection.reached.insert(regression.id);
    } else if (!doubt.empty()) {
      selection.fell_back.emplace(regression.id, doubt);
    }
  }
  std::erase_if(selection.fell_back, [&](const auto& entry) { return selection.reached.contains(entry.first); });
  return selection;
}

}  // namespace pawl
