#include "undo/patch.hpp"

#include <fmt/format.h>

#include "git/diff.hpp"
#include "tree/role.hpp"

namespace pawl {

Undo read_patch(const Workspace& tree, const std::string& text, const std::string& name) {
  const char* how = "put the bug back in the checkout, save what `git diff` prints, and take the bug out again";
  const std::vector<PatchHunk> changes = parse_patch(clean_text(text));
  if (changes.empty()) throw Error(name + " is no patch, or changes no line", how);
  Overlay buggy;
  // From the last to the first, so that the line numbers of the others stay right.
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    // Git gives paths from the top of the repository, unless it is told to keep to a folder.
    const std::string from_top = (tree.top / change->file).lexically_relative(tree.root);
    const std::string file =
        tree.state(from_top).is_file() || !tree.state(change->file).is_file() ? from_top : change->file;
    if (const Role role = role_of(tree.config, file); role == Role::test || role == Role::pawl)
      throw Error(fmt::format("{} changes {}, which belongs to the tests", name, file), "leave only the product in it");
    FileState& state = buggy.try_emplace(file, tree.state(file)).first->second;
    Strings lines = split_lines(clean_text(state.bytes));
    const auto fits = [&](std::size_t at) {
      return at + change->before.size() <= lines.size() &&
             std::equal(change->before.begin(), change->before.end(), lines.begin() + static_cast<std::ptrdiff_t>(at));
    };
    std::size_t start = change->start;
    for (std::size_t shift = 1; !fits(start) && shift <= lines.size() + change->start; ++shift)
      start = fits(change->start + shift) || shift > change->start ? change->start + shift : change->start - shift;
    if (!fits(start)) throw Error(fmt::format("{} does not fit {} near line {}", name, file, change->start + 1), how);
    const auto first = lines.begin() + static_cast<std::ptrdiff_t>(start);
    lines.insert(lines.erase(first, first + std::ssize(change->before)), change->after.begin(), change->after.end());
    state = change->removes_file ? FileState::absent() : FileState{join(lines, "\n") + "\n"};
  }
  Undo undo;
  for (const auto& [file, state] : buggy) append(undo, hunks_between(file, state, tree.state(file)).value_or(Undo()));
  if (undo.empty()) throw Error(name + " changes no line", how);
  return undo;
}

}  // namespace pawl
