#include "inputs/native/detect.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "build/build.hpp"
#include "inputs/native/build_guesses.hpp"
#include "syntax/cpp_source.hpp"
#include "tree/file_types.hpp"

namespace pawl {

namespace {

/// Tries settings for one harness until it builds.
class BuildSearch {
 public:
  BuildSearch(const Workspace& tree, BuildGuesses& guesses, std::map<Strings, std::string>& broken_builds)
      : tree_(tree), guesses_(guesses), broken_builds_(broken_builds) {}

  std::optional<TargetConfig> find(const TargetConfig& bare) {
    if (auto found = first_that_builds(guesses_.by_cmake(bare))) return found;
    std::vector<TargetConfig> commands = guesses_.by_command(bare);
    append(commands, guesses_.by_script(bare));
    for (const auto& command : commands) {
      if (!broken_builds_.contains(command.build)) {
        const Program built = build(command);
        if (built.problem.empty() && !command.program.empty()) return command;
        if (built.root.empty()) broken_builds_[command.build] = built.problem;
        if (auto found = built.root.empty() ? std::nullopt : first_that_builds(guesses_.from_build(command, built)))
          return found;
      }
      if (problem_.empty() && broken_builds_.contains(command.build)) problem_ = broken_builds_[command.build];
    }
    return first_that_builds(guesses_.by_sources(bare));
  }

  /// Why the most likely settings did not work.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  [[nodiscard]] Program build(const TargetConfig& target) const {
    return NativeBuild(tree_).build({{ProgramSpec::Role::probe, target}}).front();
  }

  std::optional<TargetConfig> first_that_builds(std::vector<TargetConfig> targets) {
    for (auto& target : targets) {
      for (;;) {
        const Program built = build(target);
        if (built.problem.empty()) return target;
        const auto include = guesses_.missing_include(built.problem);
        if (include && !is_in(*include, target.flags)) {
          target.flags.push_back(*include);
          continue;
        }
        if (problem_.empty()) problem_ = built.problem;
        break;
      }
    }
    return std::nullopt;
  }

  const Workspace& tree_;
  BuildGuesses& guesses_;
  std::map<Strings, std::string>& broken_builds_;
  std::string problem_;
};

/// What lies beside the harness under one of the usual names.
void add_seeds_and_dictionary(const Strings& files, TargetConfig& target) {
  const fs::path harness = target.harness.front();
  const std::string stem = harness.stem();
  Strings folders{stem + "_seed_corpus", stem + "_corpus", stem + "_seeds"};
  for (const std::string name : {"corpus", "corpora", "seeds"}) folders.push_back((fs::path(name) / stem).native());
  append(folders, Strings{"corpus", "seed_corpus", "seed-corpus", "seeds", "inputs", "in", "testcases"});
  for (const auto& name : folders) {
    const std::string folder = harness.parent_path() / name;
    const auto is_inside = [&](const std::string& file) { return is_below(file, folder); };
    if (target.corpus.empty() && std::ranges::any_of(files, is_inside)) target.corpus = {folder};
  }
  const Strings dictionaries = where(files, [&](const std::string& file) {
    return file.ends_with(".dict") && (!harness.has_parent_path() || is_below(file, harness.parent_path().native()));
  });
  for (const auto& file : dictionaries) {
    if (dictionaries.size() == 1 || fs::path(file).stem() == stem) target.dictionary = file;
  }
}

bool is_someone_elses(const Workspace& tree, const std::string& file) {
  static const RE2 vendored("(?i)(^|/)(third[_-]?party|3rd[_-]?party|vendor(ed)?|extern(al)?|deps|subprojects)/");
  return RE2::PartialMatch(file, vendored) || std::ranges::any_of(folders_above(file), [&](const std::string& folder) {
           return !folder.empty() && fs::exists(tree.root / folder / ".git");
         });
}

}  // namespace

std::vector<TargetConfig> detect_harnesses(const Workspace& tree, Strings& notes) {
  const Strings files = where(tree.files(), [&](const std::string& file) {
    return !fs::is_symlink(tree.root / file) && !is_below(file, tree.config.tests);
  });
  const bool has_cpp = std::ranges::any_of(files, [&](const std::string& file) {
    return is_cpp_source(file) && !file.ends_with(".c") && !tree.config.layout.is_test_side(file);
  });
  BuildGuesses guesses(tree, files);
  std::map<Strings, std::string> broken_builds;
  std::vector<TargetConfig> found;
  for (const auto& file : where(files, is_cpp_source)) {
    const std::string text = tree.state(file).bytes;
    const auto has_it = [&](const auto& entry) { return is_in(file, entry.second.harness); };
    if (!contains(text, "LLVMFuzzerTestOneInput") || !CppSource(text).defines("LLVMFuzzerTestOneInput") ||
        is_someone_elses(tree, file) || std::ranges::any_of(tree.config.targets, has_it))
      continue;
    BuildSearch search(tree, guesses, broken_builds);
    auto target = search.find({.name = slug(fs::path(file).stem().native()), .kind = "native", .harness = {file}});
    if (!target) {
      notes.push_back(
          Error(fmt::format("{} was left out: {}", file,
                            search.problem().empty() ? "no build of the project was found" : search.problem()),
                "install what it needs and run `pawl init` again, or add its target by hand")
              .describe());
      continue;
    }
    const bool has_cmake = target->build.empty() && tree.read((fs::path(target->project) / "CMakeLists.txt").native());
    target->has_plain_tests = !has_cmake || (!has_cpp && file.ends_with(".c"));
    add_seeds_and_dictionary(files, *target);
    found.push_back(*target);
  }
  return found;
}

}  // namespace pawl
