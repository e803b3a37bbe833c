#include "tree/mirror.hpp"

#include <random>

#include "base/paths.hpp"
#include "store/cache.hpp"
#include "store/manifest_file.hpp"

namespace pawl {

Mirror::Mirror(const Workspace& workspace, const std::string& purpose, Ignored ignored)
    : folder_(workspace.cache() / (purpose + "-" + workspace.slot)),
      lock_(folder_),
      plan_(CopyPlan(workspace, ignored, false).with_overlay(workspace)),
      root_(workspace.copy_at(folder_ / "tree", "").root) {
  note_cache_growth();
  // The list of copied files ends in a mark. Without it, a copy was cut short or the cache is damaged: start over.
  const fs::path ledger = folder_ / "copied";
  const std::string separator(1, '\0');
  Strings earlier = split(try_read_file(ledger).value_or(""), separator);
  if (earlier.size() < 2 || earlier.back() != "complete") {
    for (const auto& entry : fs::directory_iterator(folder_)) fs::remove_all(entry.path());
    earlier = {"", ""};
  }
  fs::remove(ledger);
  fs::create_directories(root_);
  const std::set<std::string> copied(earlier.begin() + 1, earlier.end() - 1);
  Strings changed = remove_unplanned(folder_ / "tree", plan_, &copied);
  for (const auto& [path, entry] : plan_.entries()) {
    if (plan_.place(path, folder_ / "tree")) changed.push_back(path);
  }
  const bool has_new_code = std::ranges::any_of(changed, [&](const std::string& path) {
    return !is_regression_file(workspace.config, relative_to(workspace.root, workspace.top / path).value_or(""));
  });
  const std::string fresh = std::to_string(std::random_device()()) + timestamp();
  const Strings before = split(earlier.front(), " ");
  generation_ = !changed.empty() || before.size() != 2 ? fresh : before.front();
  code_generation_ = has_new_code || before.size() != 2 ? fresh : before.back();
  write_file(ledger, join({generation_ + " " + code_generation_, join(keys_of(plan_.entries()), separator), "complete"},
                          separator));
}

void Mirror::discard_outputs() const {
  remove_unplanned(folder_ / "tree", plan_);
  fs::create_directories(root_);
}

Workspace copy_workspace(const Workspace& workspace, const fs::path& folder, const std::string& slot) {
  const CopyPlan plan = CopyPlan(workspace, Ignored::keep, false).with_overlay(workspace);
  for (const auto& [path, entry] : plan.entries()) plan.place(path, folder);
  return workspace.copy_at(folder, slot);
}

Strings remove_unplanned(const fs::path& top, const CopyPlan& plan, const std::set<std::string>* only) {
  Strings stale;
  for (auto entry = fs::recursive_directory_iterator(top); entry != fs::recursive_directory_iterator(); ++entry) {
    const std::string path = entry->path().native().substr(top.native().size() + 1);
    const bool is_folder = !entry->is_symlink() && entry->is_directory();
    const bool wants_folder = plan.has_folder(path);
    const bool is_planned = wants_folder || plan.entries().contains(path);
    if (is_planned ? is_folder == wants_folder : only != nullptr && (is_folder || !only->contains(path))) continue;
    stale.push_back(path);
    entry.disable_recursion_pending();
  }
  for (const auto& path : stale) fs::remove_all(top / path);
  return stale;
}

}  // namespace pawl
