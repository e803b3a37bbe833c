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

const Overlay& ChangedFiles::removed() {
  if (removed_) return *removed_;
  // Each added file is compared with each of these, so there is a limit, as in git.
  constexpr std::size_t most = 100;
  Overlay& files = removed_.emplace();
  for (const auto& file : history_.files_of(change_)) {
    if (files.size() < most && !history_.state(change_.after, file).is_file())
      files[file] = history_.state(change_.before, file);
  }
  return files;
}

FileState ChangedFiles::before(const std::string& file) {
  FileState found = history_.state(change_.before, file);
  if (found.kind != FileState::Kind::absent) return found;
  return before_rename(file, history_.state(change_.after, file).bytes, removed()).value_or(found);
}

ChangedFiles::Versions ChangedFiles::product_in(const Toolbox& tools, const std::string& file) {
  Versions versions{before(file), history_.state(change_.after, file)};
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
    const double share = state.is_file() && have_same_type(old, file) ? likeness(state.bytes, text) : 0;
    if (share >= best) std::tie(found, best) = std::tie(state, share);
  }
  return found;
}

}  // namespace pawl
