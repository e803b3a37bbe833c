#include "proof/changes.hpp"

#include <algorithm>

#include "base/paths.hpp"
#include "git/diff.hpp"

namespace pawl {
namespace {

/// The share of the lines of the longer text that both have.
double likeness(const std::string& one, const std::string& other) {
  const Strings before = split_lines(one);
  const Strings after = split_lines(other);
  std::size_t kept = before.size();
  for (const auto& change : diff_lines(before, after)) kept -= change.old_count;
  return static_cast<double>(kept) / static_cast<double>(std::max({before.size(), after.size(), std::size_t{1}}));
}

}  // namespace

FileState content_before(History& history, const Change& change, const std::string& file) {
  FileState found = history.state(change.before, file);
  if (found.kind != FileState::Kind::absent) return found;
  Overlay removed;
  for (const auto& old : history.files_of(change)) {
    if (extension_of(old) == extension_of(file) && !history.state(change.after, old).is_file())
      removed[old] = history.state(change.before, old);
  }
  return before_rename(file, history.state(change.after, file).bytes, removed).value_or(found);
}

Versions product_versions(const Toolbox& tools, History& history, const Change& change, const std::string& file) {
  Versions versions{content_before(history, change, file), history.state(change.after, file)};
  if (const auto product = tools.product_in(file, versions.after.bytes)) {
    versions.before.bytes = tools.product_in(file, versions.before.bytes).value_or("");
    versions.after.bytes = *product;
    versions.holds_tests = true;
  }
  return versions;
}

std::optional<FileState> before_rename(const std::string& file, const std::string& text, const Overlay& gone) {
  std::optional<FileState> found;
  double best = 0.5;
  for (const auto& [old, state] : gone) {
    const double share = state.is_file() && extension_of(old) == extension_of(file) ? likeness(state.bytes, text) : 0;
    if (share >= best) std::tie(found, best) = std::tie(state, share);
  }
  return found;
}

}  // namespace pawl
