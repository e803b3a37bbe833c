#include "guard/old_tree.hpp"

#include <functional>

#include "base/paths.hpp"
#include "base/progress.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"
#include "targets/all/data_files.hpp"
#include "targets/python/pytest_config.hpp"

namespace pawl {
namespace {

class OldTree {
 public:
  OldTree(const Workspace& today, const Git& git, std::string commit, const std::vector<const Manifest*>& regressions)
      : today_(today),
        git_(git),
        commit_(std::move(commit)),
        config_(today.config),
        root_(today.copy_at(folder_.path(), "").root) {
    git.export_commit(commit_, folder_.path());
    Backends backends(today);
    std::map<std::pair<std::string, std::string>, Strings> adopted;
    std::set<fs::path> python_folders;
    for (const Manifest* regression : regressions) {
      Strings files = keys_of(regression->binding.files);
      files.push_back(regression->test.file);
      if (regression->witness) files.push_back(regression->witness->file);
      for (const auto& file : files) keep(file, tests_);
      if (regression->adopted()) adopted[{regression->kind, regression->test.file}].push_back(regression->test.name);
      for (fs::path folder = regression->test.file; regression->kind == "python" && !folder.empty();) {
        folder = folder.parent_path();
        if (!python_folders.insert(folder).second) continue;
        keep(folder / "conftest.py", conftests_);
        for (const char* name : pytest_config_files) {
          if (!pytest_section(today.read(folder / name).value_or("")).empty()) keep(folder / name, conftests_);
        }
        if (!fs::exists(root_ / folder / "__init__.py")) keep(folder / "__init__.py", tests_);
      }
    }
    for (const auto& [file, names] : adopted) tests_[file.second] = backends[file.first].isolate(file.second, names);
    for (const auto& [file, text] : conftests_) tests_.erase(file);
    // Without its data, a test would fail for that reason and seem to see the bug.
    for (const auto& file : adopted.empty() ? Strings() : today.files()) {
      if (is_test_data(config_, file) && !fs::exists(fs::symlink_status(root_ / file)) &&
          !fs::is_symlink(today.root / file))
        keep(file, tests_);
    }
    lay(conftests_);
    lay(tests_);
  }

  [[nodiscard]] Workspace workspace() const {
    Workspace old = today_.copy_at(folder_.path(), "history");
    old.config = config_;
    return old;
  }

  /// Each of these returns whether it changed anything.
  bool use_old_build_settings() {
    bool changed = false;
    try {
      for (const auto& [name, old] : parse_config(git_.read(commit_, config_file).value_or("{}")).targets) {
        const auto found = config_.targets.find(name);
        if (found == config_.targets.end()) continue;
        for (const auto setting : {&TargetConfig::sources, &TargetConfig::link, &TargetConfig::flags,
                                   &TargetConfig::cmake_args, &TargetConfig::path, &TargetConfig::build}) {
          changed = std::exchange(found->second.*setting, old.*setting) != old.*setting || changed;
        }
      }
    } catch (const Error&) {
      return false;  // Today's pawl cannot read the old config.
    }
    return changed;
  }

  bool use_support_of(const std::string& later) {
    FileTexts files;
    for (const auto& [file, blob] : later.empty() ? GitFiles() : git_.files(later)) {
      if (const auto text = is_support(file) ? git_.read_blob(blob) : std::nullopt) files[file] = *text;
    }
    return lay(files);
  }

  bool use_todays_support() {
    FileTexts files;
    for (const auto& file : today_.files()) {
      if (is_support(file) && !fs::is_symlink(today_.root / file)) keep(file, files);
    }
    return lay(files);
  }

  bool use_old_conftests() {
    FileTexts files;
    for (const auto& [file, text] : conftests_) files[file] = git_.read(commit_, file).value_or("");
    return lay(files);
  }

 private:
  void keep(const std::string& file, FileTexts& files) const {
    if (auto text = today_.read(file)) files[file] = std::move(*text);
  }

  /// Product files that the old tree has are never replaced: they hold the bug. Newer build rules may name new ones.
  [[nodiscard]] bool is_support(const std::string& file) const {
    if (tests_.contains(file) || conftests_.contains(file) || is_regression_file(config_, file)) return false;
    return is_cmake_file(file) || is_test_side(file) ||
           ((is_cpp_source(file) || is_cpp_header(file)) && !fs::exists(root_ / file));
  }

  bool lay(const FileTexts& files) {
    bool changed = false;
    for (const auto& [file, text] : files) {
      if (fs::is_symlink(root_ / file)) fs::remove(root_ / file);
      const fs::path path = resolve_inside(root_, file);
      changed = try_read_file(path) != text || changed;
      write_if_changed(path, text);
    }
    return changed;
  }

  const Workspace& today_;
  const Git& git_;
  std::string commit_;
  Config config_;
  TempDir folder_;
  fs::path root_;
  FileTexts tests_;
  FileTexts conftests_;  ///< And pytest's settings.
};

}  // namespace

std::vector<OldRun> run_on_commit(const Workspace& today, const Git& git, const std::string& commit,
                                  const std::string& later, const std::vector<const Manifest*>& regressions) {
  std::vector<OldRun> results(regressions.size());
  try {
    show_progress("exporting " + short_commit(commit));
    OldTree tree(today, git, commit, regressions);
    const std::vector<std::function<bool()>> attempts{
        [] { return true; }, [&] { return tree.use_old_build_settings(); }, [&] { return tree.use_support_of(later); },
        [&] { return tree.use_todays_support(); }, [&] { return tree.use_old_conftests(); }};
    for (std::size_t attempt = 0; attempt < attempts.size(); ++attempt) {
      std::vector<std::size_t> open;
      std::vector<const Manifest*> waiting;
      for (std::size_t i = 0; i < results.size(); ++i) {
        if (results[i].run.outcome != TestRun::Outcome::not_run) continue;
        open.push_back(i);
        waiting.push_back(regressions[i]);
      }
      if (open.empty() || !attempts[attempt]()) continue;
      const Workspace old = tree.workspace();
      std::vector<TestRun> runs = Backends(old).run(single_jobs(old, waiting), {.observe = true});
      for (std::size_t k = 0; k < open.size(); ++k)
        results[open[k]] = {std::move(runs[k]), attempt + 1 < attempts.size()};
    }
  } catch (const Error& error) {
    for (auto& result : results) result.run = {.reason = error.describe()};
  }
  return results;
}

}  // namespace pawl
