#include "check/manifest_history.hpp"

#include <functional>

#include "model/signature.hpp"

namespace pawl {
namespace {

/// Calls `visit` with each commit along the first parents whose folder differs from the one visited before, and with
/// the commit that comes after it, until that returns false.
void walk_folder(
    const Git& git, const std::string& start, const std::string& folder,
    const std::function<bool(const std::string& commit, const std::string& child, const GitFiles&)>& visit) {
  // So many commits without the folder are from before pawl came to the project.
  constexpr int longest_gap = 1000;
  std::optional<std::string> last = "";
  std::string child;
  int gap = 0;
  for (Strings line{start}; !line.empty() && gap < longest_gap; line = git.parents(child)) {
    const auto tree = git.blob_at(line.front(), folder);
    gap = tree ? 0 : gap + 1;
    if (tree != last && !visit(line.front(), child, git.files(line.front(), folder))) return;
    last = tree;
    child = line.front();
  }
  visit("", child, {});
}

}  // namespace

std::map<std::string, LostManifest> find_lost_manifests(const Git& git, const std::string& commit,
                                                        const std::string& folder) {
  std::map<std::string, LostManifest> lost;
  GitFiles known;
  walk_folder(git, commit, folder, [&](const std::string& older, const std::string& child, const GitFiles& files) {
    for (const auto& [file, blob] : files) {
      if (!known.emplace(file, blob).second || child.empty()) continue;
      if (const std::string id = fs::path(file).stem();
          is_finding_id(id) && file == (fs::path(folder) / (id + ".json")).string())
        lost[id] = {older, file, blob};
    }
    return true;
  });
  return lost;
}

std::map<std::string, std::string> find_accepting_commits(const Git& git, const std::string& folder, GitFiles blobs) {
  std::map<std::string, std::string> commits;
  const auto head = git.resolve("HEAD");
  if (!head || blobs.empty()) return commits;
  std::set<std::string> held;
  walk_folder(git, *head, folder, [&](const std::string& /*older*/, const std::string& child, const GitFiles& files) {
    std::erase_if(blobs, [&](const auto& manifest) {
      const auto then = files.find(manifest.first);
      const bool is_same = then != files.end() && then->second == manifest.second;
      if (is_same) held.insert(manifest.first);
      if (!is_same && held.erase(manifest.first) > 0) commits[manifest.first] = child;
      // One that was deleted and restored was accepted before that.
      return !is_same && then != files.end();
    });
    return !blobs.empty();
  });
  return commits;
}

}  // namespace pawl
