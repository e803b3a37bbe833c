#include "check/base_commit.hpp"

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/process.hpp"
#include "git/revisions.hpp"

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

/// The revisions that CI names as the target of a pull or merge request.
Strings request_targets(const Git& git) {
  Strings revisions =
      given({github_event_field("/pull_request/base/sha"), github_event_field("/merge_group/base_sha"),
             env_value("CI_MERGE_REQUEST_DIFF_BASE_SHA"), env_value("CI_MERGE_REQUEST_TARGET_BRANCH_SHA")});
  const Strings branches = given({env_value("GITHUB_BASE_REF"), env_value("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")});
  append(revisions, on_remotes(git, branches));
  const std::string source = github_event_field("/pull_request/head/sha");
  if (!source.empty() && git.resolve("HEAD^2") == source && git.resolve("HEAD") != source)
    revisions.emplace_back("HEAD^1");
  return revisions.empty() ? branches : revisions;
}

/// What the other branch gained after this one left it is not missing here.
std::string fork_point(const Git& git, const std::string& commit) {
  const auto head = git.resolve("HEAD");
  return head ? git.merge_base(commit, *head).value_or(commit) : commit;
}

/// A merge ref holds all that landed on the target since the request was opened, so the youngest fork point counts.
std::optional<std::string> fork_from_request(const Git& git) {
  std::optional<std::string> youngest;
  for (const auto& revision : request_targets(git)) {
    const auto commit = git.resolve(revision);
    const std::string fork = commit ? fork_point(git, *commit) : "";
    if (commit && (!youngest || (fork != git.resolve("HEAD") && git.is_ancestor(*youngest, fork)))) youngest = fork;
  }
  return youngest;
}

/// Where no branch is known to be the default one: the youngest commit at which HEAD left any other.
std::optional<std::string> nearest_fork(const Git& git, const std::string& head) {
  const std::string own = git.branch_named("HEAD");
  std::optional<std::string> youngest;
  for (const auto& branch : git.branches()) {
    const auto commit = own.empty() || !branch.ends_with("/" + own) ? git.resolve(branch) : std::nullopt;
    const auto fork = commit ? git.merge_base(*commit, head) : std::nullopt;
    if (fork && fork != head && (!youngest || git.is_ancestor(*youngest, *fork))) youngest = fork;
  }
  return youngest;
}

/// The first of the usual names for it that this clone has, or "".
std::string default_branch(const Git& git) {
  Strings names = on_remotes(git, {env_value("CI_DEFAULT_BRANCH"), github_event_field("/repository/default_branch"),
                                   "HEAD", "main", "master"});
  append(names, Strings{"refs/heads/main", "refs/heads/master"});
  const auto found =
      std::ranges::find_if(names, [&](const std::string& name) { return git.resolve(name).has_value(); });
  return found == names.end() ? "" : *found;
}

}  // namespace

BaseCommit find_base(const Git& git, const std::string& requested) {
  if (!requested.empty()) {
    const std::string commit = require_revision(git, "--base", requested);
    // A job that names the default branch also runs on pushes to that branch, which are not their own base.
    const bool is_own_branch =
        fork_point(git, commit) == git.resolve("HEAD") && requested != "HEAD" && !git.branch_named(requested).empty();
    if (!is_own_branch) return {fork_point(git, commit)};
    const auto before = first_resolved(git, given({github_event_field("/before"), env_value("CI_COMMIT_BEFORE_SHA")}));
    return {before && before != git.resolve("HEAD") ? before : git.resolve("HEAD^").value_or(fork_point(git, commit))};
  }
  const auto head = git.resolve("HEAD");
  if (!head) return {.problem = "the repository has no commit yet"};

  BaseCommit base{fork_from_request(git)};
  const auto note_absence = [&](const Strings& named) {
    if (!named.empty())
      base.problem = fmt::format("CI names {} as the base, which this clone does not have", named.front());
  };
  const bool is_request = base.commit.has_value();
  if (!is_request) note_absence(request_targets(git));
  if (const auto branch = is_request ? std::nullopt : git.resolve(default_branch(git)))
    base.commit = fork_point(git, *branch);
  if (!base.commit) base.commit = nearest_fork(git, *head);

  const Strings pushed = given({github_event_field("/before"), env_value("CI_COMMIT_BEFORE_SHA")});
  const auto before = first_resolved(git, pushed);
  if (!base.commit || base.commit == head) {
    base.commit = before;
    if (!before) note_absence(pushed);
  } else if (!is_request && before && before != head && git.is_ancestor(*base.commit, *before) &&
             git.is_ancestor(*before, *head)) {
    // A release branch has regressions of its own, which the default branch never had.
    base.branch_point = std::exchange(base.commit, before);
  }
  if (!base.commit || base.commit == head) base.commit = git.resolve("HEAD^");
  if (!base.commit && base.problem.empty())
    base.problem = git.is_shallow() ? "this shallow clone has no commit before HEAD" : "HEAD is the first commit";
  return base;
}

std::optional<std::string> find_branch_point(const Git& git) {
  std::optional<std::string> fork = fork_from_request(git);
  const std::string target = git.branch_named(default_branch(git));
  const std::string own = git.branch_named("HEAD");
  const bool is_default = !own.empty() && (target == own || target.ends_with("/" + own));
  if (const auto commit = fork || is_default ? std::nullopt : git.resolve(target)) fork = fork_point(git, *commit);
  return fork == git.resolve("HEAD") ? std::nullopt : fork;
}

}  // namespace pawl
