#include "check/committed.hpp"

#include <re2/re2.h>

#include "check/base_commit.hpp"

namespace pawl {
namespace {

/// Where the commit kept its manifests. Only that one setting is read, so an old config need not be valid today.
std::string manifests_folder(const Git& git, const std::string& commit, const std::string& todays) {
  const auto text = git.read(commit, config_file);
  if (!text) return Config().manifests;
  try {
    const Json config = parse_json(*text, config_file);
    return parse_config(compact_json({{"manifests", config.value("manifests", Config().manifests)}})).manifests;
  } catch (const std::exception&) {
    return todays;
  }
}

/// The manifests of a project that stood in another folder then. They are all gone from there, and either some of them
/// are here now or the folder's whole project is gone.
GitFiles manifests_before_move(const Services& services, const Git& git, const std::string& commit) {
  static const RE2 manifest(R"((.*)/(fnd_[0-9a-f]{12}\.json))");
  const Workspace& workspace = services.workspace;
  std::map<std::string, GitFiles> vanished;
  std::string shared;
  const std::set<std::string> changed = services.history.files_of({commit, ""});
  for (const auto& file : changed) {
    std::string folder;
    std::string name;
    if (!RE2::FullMatch(file, manifest, &folder, &name) || fs::exists(workspace.root / file)) continue;
    if (const auto blob = git.blob_at(commit, file)) vanished[folder][file] = *blob;
    if (fs::exists(workspace.root / workspace.config.manifests / name)) shared = folder;
  }
  if (!shared.empty()) return vanished[shared];
  const bool is_new_here = !git.blob_at(commit, config_file);
  return is_new_here && vanished.size() == 1 && !fs::exists(workspace.root / vanished.begin()->first)
             ? vanished.begin()->second
             : GitFiles();
}

GitFiles manifests_at(const Services& services, const Git& git, const std::string& commit) {
  const std::string folder = manifests_folder(git, commit, services.config().manifests);
  GitFiles files = git.files(commit, folder);
  std::erase_if(files, [&](const auto& file) {
    return !file.first.ends_with(".json") || file.first.rfind('/') != folder.size();
  });
  return files.empty() ? manifests_before_move(services, git, commit) : files;
}

}  // namespace

Committed::Committed(const Services& services, const std::string& requested_base) {
  try {
    git = services.history.git();
    if (git == nullptr && !requested_base.empty())
      throw Error("--base needs a git repository, and this is none", "run pawl in a clone");
    if (git == nullptr) {
      no_base = "this is not a git repository";
      return;
    }
    const auto version = [&](const std::string& commit, const char* name) {
      return Version{commit, name, manifests_at(services, *git, commit)};
    };
    head = git->resolve("HEAD");
    if (head) {
      versions.push_back(version(*head, "HEAD"));
      head_files = git->files(*head, services.config().tests);
      head_files.insert(versions.back().manifests.begin(), versions.back().manifests.end());
    }
    const BaseCommit found = find_base(*git, requested_base);
    no_base = found.problem;
    if (found.commit) versions.insert(versions.begin(), version(*found.commit, "the base"));
    if (found.branch_point) versions.insert(versions.begin(), version(*found.branch_point, "the branch point"));
    base = found.commit;
    expects_uncommitted = requested_base == "HEAD";
    if (head) lost = find_lost_manifests(*git, base.value_or(*head), services.config().manifests);
  } catch (const Error& problem) {
    error = problem.describe();
  }
}

}  // namespace pawl
