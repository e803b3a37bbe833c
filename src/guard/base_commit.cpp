#include "guard/base_commit.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/process.hpp"

namespace pawl {
namespace {

std::string github_event_field(const char* pointer) {
  const std::string file = env_value("GITHUB_EVENT_PATH");
  const Json event = try_parse_json(file.empty() ? "" : try_read_file(file).value_or("")).value_or(Json());
  const Json::json_pointer path(pointer);
  return event.contains(path) && event[path].is_string() ? event[path].get<std::string>() : "";
}

/// Drops what is unset, and the zeros that stand for "no previous commit".
Strings given(Strings names) {
  std::erase_if(names, [](const std::string& name) { return name.find_first_not_of('0') == std::string::npos; });
  return names;
}

Strings on_remotes(const Git& git, const Strings& branches) {
  Strings remotes = git.remotes();
  std::stable_partition(remotes.begin(), remotes.end(), [](const std::string& name) { return name == "origin"; });
  Strings references;
  for (const auto& remote : remotes) {
    for (const auto& branch : given(branches)) references.push_back(fmt::format("refs/remotes/{}/{}", remote, branch));
  }
  return references;
}

std::optional<std::string> first_resolved(const Git& git, const Strings& revisions) {
  for (const auto& revision : revisions) {
    if (auto commit = git.resolve(revision)) return commit;
  }
  return std::nullopt;
}

}  // namespace

BaseCommit find_base(const Git& git, const std::string& requested) {
  const auto head = git.resolve("HEAD");
  // What the other branch gained after this one left it is not missing here.
  const auto fork_point = [&](const std::string& commit) {
    return head ? git.merge_base(commit, *head).value_or(commit) : commit;
  };
  if (!requested.empty()) {
    if (const auto commit = git.resolve(requested)) return {fork_point(*commit), ""};
    throw Error(fmt::format("--base: this clone has no revision '{}'", requested),
                "fetch it (git fetch --unshallow), or name another");
  }
  if (!head) return {std::nullopt, "the repository has no commit yet"};

  BaseCommit base;
  const auto from_ci = [&](const Strings& commits, const Strings& branches) {
    Strings revisions = given(commits);
    append(revisions, on_remotes(git, branches));
    auto commit = first_resolved(git, revisions);
    if (revisions.empty()) revisions = given(branches);
    if (!commit && !revisions.empty())
      base.problem = fmt::format("CI names {} as the base, which this clone does not have", revisions.front());
    return commit;
  };
  auto branch = from_ci({github_event_field("/pull_request/base/sha"), github_event_field("/merge_group/base_sha"),
                         env_value("CI_MERGE_REQUEST_DIFF_BASE_SHA")},
                        {env_value("GITHUB_BASE_REF"), env_value("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")});
  if (!branch) {
    Strings defaults = on_remotes(git, {env_value("CI_DEFAULT_BRANCH"),
                                        github_event_field("/repository/default_branch"), "HEAD", "main", "master"});
    append(defaults, Strings{"refs/heads/main", "refs/heads/master"});
    branch = first_resolved(git, defaults);
  }
  if (branch) base.commit = fork_point(*branch);
  if (!base.commit || base.commit == head)
    base.commit = from_ci({github_event_field("/before"), env_value("CI_COMMIT_BEFORE_SHA")}, {});
  if (!base.commit || base.commit == head) base.commit = git.resolve("HEAD^");
  if (!base.commit && base.problem.empty())
    base.problem = git.is_shallow() ? "this shallow clone has no commit before HEAD" : "HEAD is the first commit";
  return base;
}

}  // namespace pawl
