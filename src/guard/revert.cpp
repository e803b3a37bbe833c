#include "guard/revert.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "guard/judging.hpp"
#include "guard/old_tree.hpp"
#include "store/manifest_file.hpp"
#include "store/mirror.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

/// A change between two versions; an empty `after` is the working tree.
struct Fix {
  std::string before;
  std::string after;

  [[nodiscard]] std::string name() const {
    return after.empty() ? "the uncommitted fix" : "the fix " + short_commit(after);
  }
};

/// A line of commits from the one where `buggy` joins HEAD's history up to HEAD.
Strings commits_since(const Git& git, const std::string& buggy) {
  const std::string head = git.resolve("HEAD").value_or(buggy);
  const std::string start = git.merge_base(buggy, head).value_or(buggy);
  Strings line{head};
  while (line.back() != start) {
    const Strings parents = git.parents(line.back());
    const auto next = std::ranges::find_if(
        parents, [&](const std::string& parent) { return git.merge_base(parent, start) == start; });
    if (next == parents.end()) break;
    line.push_back(*next);
  }
  std::ranges::reverse(line);
  return line;
}

Fix find_fix(const Workspace& workspace, const Git& git, const Manifest& regression, const std::string& buggy) {
  if (const auto fix = git.resolve(regression.proof.fix)) return {buggy, *fix};
  const Strings line = commits_since(git, buggy);
  // Bisects on the failure itself. One step past the last commit stands the working tree, where the test passes.
  std::size_t failing = 0;
  std::size_t fixed = line.size();
  while (fixed - failing > 1) {
    const std::size_t middle = (failing + fixed) / 2;
    const TestRun run = run_on_commit(workspace, git, line[middle], "", {&regression}).front().run;
    if (!run.failure && !ended_green(run)) {
      throw Error(fmt::format("the fix cannot be found, because on {}: {}", short_commit(line[middle]), run.reason),
                  "use plain `pawl prove`");
    }
    (shows_bug(regression, run) ? failing : fixed) = middle;
  }
  return {line[failing], fixed == line.size() ? "" : line[fixed]};
}

bool is_product(const Workspace& workspace, const Manifest& regression, const std::string& file) {
  return !is_test_side(file) && !regression.binding.files.contains(file) && file != config_file &&
         !is_regression_file(workspace.config, file);
}

/// The product's files that the fix changed or deleted, as they would be today without it.
FileTexts undo(const Workspace& workspace, const Git& git, const Manifest& regression, const Fix& fix,
               bool build_files) {
  FileTexts undone;
  const GitFiles after = fix.after.empty() ? GitFiles() : git.files(fix.after);
  for (const auto& [file, blob] : git.files(fix.before)) {
    const auto later = after.find(file);
    if ((later != after.end() && later->second == blob) || !is_product(workspace, regression, file) ||
        is_cmake_file(file) != build_files)
      continue;
    const auto before = git.read_blob(blob);
    if (!before || fs::is_symlink(workspace.root / file)) continue;
    const auto today = workspace.read(file);
    const auto fixed = fix.after.empty() ? today : git.read(fix.after, file);
    if (fixed == before) continue;
    const auto merged = fixed == today ? before : merge_texts(fixed.value_or(""), today.value_or(""), *before);
    const bool is_prose =
        file.ends_with(".md") || file.ends_with(".rst") || contains(file, "CHANGE") || contains(file, "NEWS");
    if (merged) undone[file] = *merged;
    if (!merged && !is_prose)
      throw Error(fmt::format("{} cannot be undone: later changes to {} conflict with it", fix.name(), file),
                  "use plain `pawl prove`");
  }
  return undone;
}

/// The product's files that the fix added, and that are still there.
Strings added_by(const Workspace& workspace, const Git& git, const Manifest& regression, const Fix& fix) {
  const GitFiles before = git.files(fix.before);
  Strings added = fix.after.empty() ? workspace.files() : keys_of(git.files(fix.after));
  std::erase_if(added, [&](const std::string& file) {
    return before.contains(file) || !is_product(workspace, regression, file) || !fs::exists(workspace.root / file);
  });
  return added;
}

}  // namespace

Judgement fail_with_fix_undone(const Workspace& workspace, const Git& git, const Manifest& regression,
                               const std::string& buggy) {
  try {
    const Fix fix = find_fix(workspace, git, regression, buggy);

    // Build files often gain the test along with the fix, so they are undone only if nothing else is.
    FileTexts undone = undo(workspace, git, regression, fix, false);
    if (undone.empty()) undone = undo(workspace, git, regression, fix, true);
    const Strings added = added_by(workspace, git, regression, fix);
    if (undone.empty() && added.empty())
      return {Verdict::inconclusive, fix.name() + " changed no file of the product, so there is nothing to undo"};

    const TempDir folder;
    const Workspace copy = copy_workspace(workspace, folder.path(), "history",
                                          regression.kind == "command" ? Mirror::Ignored::omit : Mirror::Ignored::link);
    for (const auto& [file, text] : undone) write_file(resolve_inside(copy.root, file), text);
    const auto run_test = [&] { return Backends(copy).run(single_jobs(copy, {&regression}), {}).front(); };
    TestRun run = run_test();
    // Later code may need the files that the fix added, so they go only if the test passes with them.
    if (ended_green(run) && !added.empty()) {
      for (const auto& file : added) fs::remove(resolve_inside(copy.root, file));
      if (TestRun without = run_test(); undone.empty() || shows_bug(regression, without)) run = std::move(without);
    }
    if (shows_bug(regression, run)) return {Verdict::proven, fmt::format("it fails with {} undone", fix.name())};
    if (!ended_green(run))
      return {Verdict::inconclusive, fmt::format("with {} undone: {}", fix.name(), judge_run(regression, run).reason)};
    return {Verdict::not_proven,
            Error(fmt::format("the test passes with {} undone: later changes have made it blind", fix.name()),
                  "save an input that reaches the bug today, or try `pawl rebind --original`")
                .describe()};
  } catch (const Error& error) {
    return {Verdict::inconclusive, error.describe()};
  }
}

}  // namespace pawl
