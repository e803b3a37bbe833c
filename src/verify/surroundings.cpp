#include "verify/surroundings.hpp"

#include "base/paths.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

std::string top_of(const std::string& file) {
  return file.substr(0, file.find('/', file.starts_with("../") ? file.find_first_not_of("./") : 0));
}

std::set<std::string> homes_of(const Manifest& regression) {
  std::set<std::string> homes;
  for (const auto& hunk : regression.proof.undo) homes.insert(top_of(hunk.file));
  const Signature& bug = regression.signature;
  const bool may_be_a_check = regression.adopted() && bug.kind == "assertion";
  if (!may_be_a_check) homes.insert(top_of(bug.file));
  for (const auto& entry :
       regression.adopted() && !regression.proof.undo.empty() ? std::vector<Site>() : regression.receipt.entries) {
    if (!may_be_a_check || entry.file != bug.file) homes.insert(top_of(entry.file));
  }
  return homes;
}

}  // namespace

bool is_product_file(const std::string& file, const Manifest& regression,
                     const std::map<std::string, std::string>& loaded, const Layout& layout) {
  const std::set<std::string> homes = homes_of(regression);
  std::set<std::string> seen;
  for (auto at = loaded.find(file); at != loaded.end() && seen.insert(at->first).second; at = loaded.find(at->second)) {
    const bool is_the_runners = at->second == at->first;
    if (is_the_runners || layout.is_test_side(at->first) || at->first == regression.test.file) return false;
    if (homes.contains(top_of(at->first))) return true;
  }
  return false;
}

const std::set<std::string>& Surroundings::changed_since(const std::string& base) {
  if (!changed_.contains(base)) {
    std::set<std::string> files = services_.history.files_of({base, ""});
    std::erase_if(files, [&](const std::string& file) {
      // A generated test counts, since people add to those files.
      return is_regression_file(services_.config(), file) && !services_.tools.may_hold_tests(file);
    });
    changed_[base] = std::move(files);
  }
  return changed_[base];
}

bool Surroundings::has_changed_data(const std::string& base) {
  return std::ranges::any_of(changed_since(base), [&](const std::string& file) {
    return file != config_file && services_.tools.language_of(file) == nullptr &&
           !is_one_of(extension_of(file), {"md", "rst"});
  });
}

bool Surroundings::means_the_same(const Manifest& regression, const std::string& file, const std::string& base) {
  const auto meaning = [&](const FileState& state) {
    if (auto own = services_.tools.framework(regression).ambient_meaning(file, state.bytes)) return *own;
    Language* language = services_.tools.language_of(file);
    return language != nullptr ? language->meaning(state.bytes)
                               : (state.is_file() ? "+" : "-") + clean_text(state.bytes);
  };
  const auto [entry, is_new] = same_.try_emplace({regression.framework_name(), file, base}, false);
  try {
    if (is_new)
      entry->second = meaning(services_.history.state(base, file)) == meaning(services_.workspace.state(file));
  } catch (const Error&) {
    return false;  // What cannot be read counts as changed.
  }
  return entry->second;
}

Strings Surroundings::changed_for(const Manifest& regression, const std::map<std::string, std::string>& loaded,
                                  const std::string& base) {
  const Workspace& workspace = services_.workspace;
  const Framework& framework = services_.tools.framework(regression);
  const std::set<std::string>& changed = changed_since(base);
  const Strings runner_files = changed.empty() ? Strings() : framework.runner_files(regression.test);
  Strings found;
  for (const auto& file : changed) {
    if (file == config_file) {
      if (!configs_.contains(base)) configs_[base] = services_.history.config_at(base);
      const auto& old = configs_[base];
      if (!old || framework.build_settings(*old, regression) != framework.build_settings(workspace.config, regression))
        found.push_back(file);
      continue;
    }
    if (file != regression.test.file && looks_generated(workspace.config, file)) continue;
    // A run cannot show the loss of a file that it used only where it found one.
    const auto is_lost_support = [&] {
      return workspace.config.layout.is_test_side(file) && !fs::exists(workspace.root / file) &&
             !services_.tools.may_hold_tests(file) && !loaded.empty();
    };
    const bool can_reach =
        loaded.contains(file)
            ? !is_product_file(file, regression, loaded, workspace.config.layout)
            : is_in(file, runner_files) || framework.can_reach(workspace, regression, file) || is_lost_support();
    if (can_reach && !means_the_same(regression, file, base)) found.push_back(file);
  }
  return found;
}

}  // namespace pawl
