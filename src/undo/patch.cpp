#include "undo/patch.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "tree/role.hpp"

namespace pawl {

namespace {

constexpr std::string_view no_file = "/dev/null";

/// One hunk of a unified diff, with its context.
struct PatchHunk {
  std::string path;
  bool removes_file = false;
  std::size_t start = 0;
  Strings before = {};
  Strings after = {};
};

/// What follows "--- " or "+++ ". Git quotes an unusual name, and diff adds a time after a tab.
std::string path_in(const std::string& line) {
  std::string path = line.substr(4, line.find('\t') - 4);
  if (!path.starts_with('"')) return path;
  std::string plain;
  for (std::size_t i = 1; i + 1 < path.size(); ++i) {
    int byte = 0;
    const bool is_octal = path[i] == '\\' && RE2::FullMatch(path.substr(i + 1, 3), "([0-7]{3})", RE2::Octal(&byte));
    i += is_octal ? 3 : path[i] == '\\' ? 1 : 0;
    plain += is_octal ? static_cast<char>(byte) : path[i];
  }
  return plain;
}

std::vector<PatchHunk> parse_patch(const Strings& lines) {
  static const RE2 head(R"(^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@)", RE2::Latin1);
  std::vector<PatchHunk> hunks;
  PatchHunk file;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i > 0 && lines[i - 1].starts_with("--- ") && lines[i].starts_with("+++ ")) {
      const bool removes_file = path_in(lines[i]) == no_file;
      file = {path_in(lines[removes_file ? i - 1 : i]), removes_file};
    }
    std::size_t first = 0;
    Strings counts(2);
    if (file.path.empty() || !RE2::PartialMatch(lines[i], head, &first, &counts.front(), &counts.back())) continue;
    const std::size_t old_count = counts[0].empty() ? 1 : std::stoul(counts[0]);
    const std::size_t new_count = counts[1].empty() ? 1 : std::stoul(counts[1]);
    PatchHunk& hunk = hunks.emplace_back(file);
    hunk.start = old_count == 0 || first == 0 ? first : first - 1;
    while ((hunk.before.size() < old_count || hunk.after.size() < new_count) && ++i < lines.size()) {
      const std::string line = lines[i].empty() ? " " : lines[i];  // Editors strip the space of an empty line.
      if (line[0] == ' ' || line[0] == '-') hunk.before.push_back(line.substr(1));
      if (line[0] == ' ' || line[0] == '+') hunk.after.push_back(line.substr(1));
    }
  }
  return hunks;
}

/// A path starts at the top of the repository or at the project, with or without a prefix such as "b/".
std::string file_named(const Workspace& tree, const std::string& path) {
  Strings files;
  for (const std::string& name : {path.substr(path.find('/') + 1), path})
    append(files, Strings{(tree.top / name).lexically_relative(tree.root), name});
  const auto found = std::ranges::find_if(files, [&](const std::string& file) { return tree.state(file).is_file(); });
  return found != files.end() ? *found : files[path.starts_with("b/") ? 0 : 2];
}

}  // namespace

Undo read_patch(const Workspace& tree, const std::string& text, const std::string& name) {
  const char* how = "put the bug back in the checkout, save what `git diff` prints, and take the bug out again";
  const std::vector<PatchHunk> changes = parse_patch(split_lines(clean_text(text)));
  if (changes.empty()) throw Error(name + " is no patch, or changes no line", how);
  Overlay buggy;
  // From the last to the first, so that the line numbers of the others stay right.
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) {
    const std::string file = file_named(tree, change->path);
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
