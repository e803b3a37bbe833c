#include "tree/history.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "git/revisions.hpp"
#include "store/manifest_file.hpp"

namespace pawl {

const Git* History::git() {
  std::call_once(opened_, [this] { git_ = Git::open(checkout_.root); });
  return git_.get();
}

const Git& History::require_git(const std::string& purpose) {
  if (git() == nullptr)
    throw Error(purpose + " needs the history, and this is not a git repository", "run pawl in a clone");
  if (!git_->resolve("HEAD")) throw Error(purpose + " needs the history, and there is no commit yet", "commit first");
  return *git_;
}

std::string History::require_commit(const std::string& flag, const std::string& revision) {
  return require_revision(require_git(flag), flag, revision);
}

const std::set<std::string>& History::uncommitted() {
  std::call_once(compared_, [this] {
    uncommitted_ = git()->changed_since(git()->resolve("HEAD").value());
    const auto cache = relative_to(checkout_.root, checkout_.cache().parent_path());
    std::erase_if(uncommitted_, [&](const std::string& file) {
      return is_below(file, ".pawl") || contains(file, "__pycache__/") || (cache && is_below(file, *cache));
    });
  });
  return uncommitted_;
}

std::set<std::string> History::files_of(const Change& change) {
  if (!change.after.empty()) return git()->changed_between(change.before, change.after);
  std::set<std::string> files = git()->changed_between(change.before, git()->resolve("HEAD").value());
  // Build trees and virtualenvs that nobody ignored are no part of the project either.
  const auto is_listed = [&](const std::string& file) {
    return !fs::exists(checkout_.root / file) ||
           std::ranges::binary_search(checkout_.repository().files, checkout_.from_top(file));
  };
  std::ranges::copy_if(uncommitted(), std::inserter(files, files.end()), is_listed);
  return files;
}

FileState History::state(const std::string& commit, const std::string& path) {
  return commit.empty() ? checkout_.state(path) : git()->checked_out(commit, path);
}

Overlay History::overlay_of(const std::string& commit) {
  Overlay overlay;
  if (commit.empty()) return overlay;
  const std::string& prefix = git()->prefix();
  // The project may have been at the top then, and has to stand where it does today.
  const bool has_moved = !prefix.empty() && !git()->blob_at(commit, ".");
  const std::string up = has_moved ? way_up(prefix) + "/" : "";
  for (const auto& file : files_of({commit, ""})) {
    if (!is_regression_file(checkout_.config, file) && file != config_file) overlay[file] = state(commit, file);
  }
  for (const auto& [file, old] : has_moved ? Overlay(overlay) : Overlay()) {
    if (file.starts_with(up) && old.is_file()) overlay[file.substr(up.size())] = old;
  }
  return overlay;
}

std::optional<Config> History::config_at(const std::string& commit) {
  try {
    Config config = parse_config(git()->read(commit, config_file).value_or("{}"));
    std::ranges::copy_if(checkout_.config.runners, std::back_inserter(config.runners),
                         [](const RunnerConfig& runner) { return !runner.built_in_entry.empty(); });
    return config;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<std::string> History::commit_that_added(const std::function<bool(const std::string& commit)>& has) {
  std::optional<std::string> commit = git()->resolve("HEAD");
  if (!commit || !has(*commit)) return std::nullopt;
  while (true) {
    const Strings parents = git()->parents(*commit);
    const auto parent = std::ranges::find_if(parents, has);
    if (parent == parents.end()) return commit;
    commit = *parent;
  }
}

std::optional<std::string> History::commit_that_added(const TestSpec& regression) {
  return commit_that_added([&](const std::string& commit) {
    return git()->blob_at(commit, manifest_path(checkout_.config, regression.id)) ||
           git()->blob_at(commit, manifest_path(config_at(commit).value_or(Config()), regression.id));
  });
}

Strings History::line_from(const std::string& start) {
  const std::string head = git()->resolve("HEAD").value();
  const std::string fork = git()->merge_base(start, head).value_or(start);
  Strings line{head};
  for (Strings parents; line.back() != fork && !(parents = git()->parents(line.back())).empty();) {
    const auto next = std::ranges::find_if(
        parents, [&](const std::string& parent) { return parents.size() == 1 || git()->is_ancestor(fork, parent); });
    if (next == parents.end()) break;
    line.push_back(*next);
  }
  if (line.back() != start) line.push_back(start);
  std::ranges::reverse(line);
  return line;
}

}  // namespace pawl
