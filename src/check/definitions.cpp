#include "check/definitions.hpp"

#include <re2/re2.h>

#include "base/grouping.hpp"
#include "proof/changes.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

bool only_imports(const Strings& lines) {
  static const RE2 import(R"(\s*(#\s*include|import|from|use|using|require\w*)\b.*|\s*"[\w./-]+"|.*= require\(.*)",
                          RE2::Latin1);
  return std::ranges::all_of(
      lines, [](const std::string& line) { return looks_like_comment(line) || RE2::FullMatch(line, import); });
}

bool uses_name(const FileState& file, const std::string& name) {
  return has_word(file.bytes, name) && RE2::PartialMatch(file.bytes, RE2("\\b" + name + "[(.]", RE2::Latin1));
}

bool was_undefined(const Services& services, const Change& change, const std::string& file, const std::string& name) {
  Language* language = services.tools.language_of(file);
  return language != nullptr &&
         language->undefined_names(services.history.state(change.before, file).bytes).contains(name);
}

bool has_code(const Strings& lines) { return !std::ranges::all_of(lines, looks_like_comment); }

/// A diff joins the last lines of a function with a definition below it. Returns the hunk for those lines alone.
std::optional<PlacedHunk> before_definitions(PlacedHunk placed) {
  Strings& fixed = placed.hunk.fixed;
  const auto first =
      std::ranges::find_if(fixed, [](const std::string& line) { return !names_defined_in({line}).empty(); });
  const auto code = std::ranges::find_if_not(fixed, looks_like_comment);
  if (code >= first || code->find_first_not_of(" \t") <= first->find_first_not_of(" \t")) return std::nullopt;
  auto end = first;
  while (end - 1 > code && (looks_like_comment(end[-1]) || trim(end[-1]).starts_with('@'))) --end;
  Strings& below = placed.hunk.below;
  const std::size_t context = std::max(below.size(), placed.hunk.above.size());
  below.insert(below.begin(), end, fixed.end());
  below.resize(std::min(context, below.size()));
  fixed.erase(end, fixed.end());
  return placed;
}

}  // namespace

std::set<std::string> names_defined_in(const Strings& lines) {
  static const RE2 keyword(
      R"(^\s*(?:pub |export |async |public |private |protected |static |from \S+ )*(?:def|class|fn|func(?: \(.*?\))?|function|sub|import|#\s*define)\s+(\w+))",
      RE2::Latin1);
  static const RE2 function(R"(^(?:\w[\w\s*]*[\s*])?(\w+)\()", RE2::Latin1);
  std::set<std::string> names;
  for (const auto& line : lines) {
    if (std::string name; RE2::PartialMatch(line, keyword, &name) || RE2::PartialMatch(line, function, &name))
      names.insert(name);
  }
  return names;
}

bool only_defines(const Hunk& hunk) {
  if (only_imports(hunk.fixed) && only_imports(hunk.buggy)) return hunk.scope == Hunk::Scope::lines;
  const Strings added = where(hunk.fixed, std::not_fn(looks_like_comment));
  return hunk.buggy.empty() && !names_defined_in({added.front()}).empty();
}

std::set<std::string> functions_around(const Workspace& tree, const std::vector<PlacedHunk>& hunks) {
  std::set<std::string> functions;
  for (const auto& [file, members] : group_by(hunks, [](const PlacedHunk& one) { return one.hunk.file; })) {
    const Strings lines = lines_of(tree.state(file));
    std::size_t searched = 0;
    for (const PlacedHunk& one : pick(hunks, members)) {
      std::set<std::string> names = names_defined_in(one.hunk.fixed);
      for (std::size_t at = std::min(one.start, lines.size()); at > searched && names.empty(); --at)
        names = names_defined_in({lines[at - 1]});
      searched = one.start;
      functions.merge(names);
    }
  }
  return functions;
}

std::size_t leave_what_is_needed(const Services& services, const Change& change, std::vector<PlacedHunk>& hunks) {
  std::size_t lost = 0;
  while (!hunks.empty()) {
    const Overlay undone = apply_undo(services.workspace, hunks);
    std::map<std::string, std::set<std::string>> defined;
    for (const auto& [file, state] : undone) defined[file] = names_defined_in(lines_of(state));
    const auto is_needed = [&](const PlacedHunk& one) {
      // An import serves only its own file. If the buggy code used the name too, its lack is the bug.
      const bool is_import = only_imports(one.hunk.fixed);
      const Strings files = is_import ? Strings{one.hunk.file} : keys_of(undone);
      return std::ranges::any_of(names_defined_in(one.hunk.fixed), [&](const std::string& name) {
        return std::ranges::none_of(files, [&](const std::string& file) { return defined[file].contains(name); }) &&
               std::ranges::any_of(files, [&](const std::string& file) { return uses_name(undone.at(file), name); }) &&
               !(is_import && was_undefined(services, change, one.hunk.file, name));
      });
    };
    std::vector<PlacedHunk> rest;
    std::size_t needed = 0;
    std::size_t replacing = 0;
    for (const PlacedHunk& one : hunks) {
      const bool stays = is_needed(one);
      const auto undone_part = stays ? before_definitions(one) : one;
      if (undone_part) rest.push_back(*undone_part);
      needed += stays ? 1 : 0;
      replacing += !undone_part && has_code(one.hunk.buggy) && !only_defines(one.hunk) ? 1 : 0;
    }
    if (needed == 0 || rest.empty()) break;
    hunks = rest;
    lost += replacing;
  }
  return lost;
}

}  // namespace pawl
