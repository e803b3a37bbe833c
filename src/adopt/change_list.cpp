#include "adopt/change_list.hpp"

#include <fmt/format.h>

#include "check/base_commit.hpp"
#include "check/fix_messages.hpp"
#include "tree/role.hpp"

namespace pawl {

std::vector<Change> changes_since(History& history, const Config& config, const std::string& revision) {
  const std::string named = history.require_commit("--since", revision);
  const Git& git = *history.git();
  const std::string head = git.resolve("HEAD").value();
  const auto start = git.merge_base(named, head);
  if (!start) {
    throw Error(
        fmt::format("--since: in this {}clone, '{}' and HEAD have no commit in common",
                    git.is_shallow() ? "shallow " : "", revision),
        git.is_shallow() ? "fetch the history: git fetch --unshallow" : "name a revision that HEAD descends from");
  }
  std::optional<std::string> fork = find_branch_point(git);
  // A revision within the branch splits it, unless it is a branch of its own, which this one is meant for.
  if (fork && !git.is_ancestor(*start, *fork)) fork = git.branch_named(revision).empty() ? std::nullopt : start;

  const bool is_dirty = std::ranges::any_of(history.files_of({head, ""}), [&](const std::string& file) {
    return file != config_file && role_of(config, file) != Role::pawl;
  });
  std::vector<Change> changes;
  if (fork && fork != head) {
    changes.push_back({*fork, is_dirty ? "" : head});
  } else if (is_dirty) {
    changes.push_back({head, ""});
  }
  Strings line{fork.value_or(head)};
  for (Strings parents; line.back() != start && !(parents = git.parents(line.back())).empty();)
    line.push_back(parents.front());
  if (line.back() != start) {
    // The revision lies on a merged branch, so the line ends at the last commit that it holds.
    const auto held =
        std::ranges::partition_point(line, [&](const std::string& commit) { return !git.is_ancestor(commit, *start); });
    if (held != line.end()) line.erase(held + 1, line.end());
  }
  for (std::size_t i = 0; i + 1 < line.size(); ++i) changes.push_back({line[i + 1], line[i]});
  return changes;
}

bool is_under_way(const Git& git, const Change& change, const std::string& since) {
  if (change.after.empty()) return true;
  const auto fork = change.after == git.resolve("HEAD") ? find_branch_point(git) : std::nullopt;
  return fork && (fork == change.before || (!git.branch_named(since).empty() &&
                                            git.merge_base(git.resolve(since).value(), change.after) == change.before));
}

std::string title_of_branch(const Git& git, const Change& change) {
  if (change.after.empty()) return "the uncommitted work";
  std::string title = git.subject(change.after);
  for (const auto& commit : git.commits_between(change.before, change.after)) {
    if (git.parents(commit).size() == 1 && reads_as_fix(git.subject(commit), "")) title = git.subject(commit);
  }
  return title;
}

}  // namespace pawl
