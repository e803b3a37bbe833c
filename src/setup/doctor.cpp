#include "setup/doctor.hpp"

#include "base/parallel.hpp"
#include "git/git.hpp"
#include "tree/limits.hpp"

namespace pawl {
namespace {

std::string git_history(const Workspace& workspace) {
  const auto git = Git::open(workspace.root);
  const auto head = git ? git->resolve("HEAD") : std::nullopt;
  if (!head) throw Error(git ? "the repository has no commit" : "this is not a git repository", "");
  if (git->is_shallow()) throw Error("this is a shallow clone", "");
  return "complete, at " + short_commit(*head);
}

/// `git_history` says why a repository cannot be read.
Strings files_or_none(const Workspace& workspace) {
  try {
    return workspace.files();
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::vector<Diagnosis> diagnose(const Workspace& workspace, const Toolbox& tools) {
  std::vector<Requirement> requirements;
  for (const auto& kind : tools.kind_names()) {
    const bool is_used =
        std::ranges::any_of(workspace.config.targets, [&](const auto& entry) { return entry.second.kind == kind; });
    for (auto& requirement : tools.kind(kind).requirements(workspace))
      requirements.emplace_back(std::move(requirement)).is_optional |= !is_used;
  }
  std::set<const RunnerConfig*> in_use;
  for (const auto& file : files_or_none(workspace)) in_use.insert(workspace.config.runner_of(file));
  for (const RunnerConfig* runner : in_use) {
    if (runner != nullptr && !runner->built_in_entry.empty())
      requirements.push_back(
          {runner->name + " (for its tests)", true, "", [=] { return "\"runners\": " + runner->built_in_entry; }});
  }
  requirements.push_back({"git history (for the base and prove)", true, "git init and commit, or git fetch --unshallow",
                          [&] { return git_history(workspace); }});
  requirements.push_back({"containment of tests", true,
                          "use Linux 5.19 or newer with Landlock, or run pawl in a container of its own",
                          [&] { return describe_protection(workspace); }});
  std::vector<Diagnosis> results(requirements.size());
  parallel_for(requirements.size(), workspace.threads, [&](std::size_t i) {
    const Requirement& one = requirements[i];
    try {
      results[i] = {one.name, true, !one.is_optional, one.probe(), ""};
    } catch (const Error& error) {
      results[i] = {one.name, false, !one.is_optional, error.what(), one.remedy};
    }
  });
  return results;
}

}  // namespace pawl
