#include "check/fix_undo.hpp"

#include <re2/re2.h>

#include "base/grouping.hpp"
#include "check/hand_written.hpp"
#include "git/diff.hpp"
#include "tree/role.hpp"
#include "undo/later_edits.hpp"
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
  if (!has_word(file.bytes, name)) return false;
  const RE2 use("\\b" + name + "[(.]", RE2::Latin1);
  return std::ranges::any_of(lines_of(file), [&](const std::string& line) {
    return RE2::PartialMatch(line, use) && !looks_like_comment(line);
  });
}

/// Later code often uses a function or an import that the fix added. Taking that away would break it for another
/// reason.
void leave_what_is_needed(const Services& services, const Change& change, std::vector<PlacedHunk>& hunks) {
  for (std::size_t before = 0; hunks.size() > 1 && std::exchange(before, hunks.size()) != hunks.size();) {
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
               !(is_import && uses_name(services.history.state(change.before, one.hunk.file), name));
      });
    };
    if (const auto rest = where(hunks, std::not_fn(is_needed)); !rest.empty()) hunks = rest;
  }
}

/// Lines that a fix only took out have nothing to be found by but their neighbours, so both have to be there.
bool has_both_neighbours(const Hunk& then, const Hunk& now) {
  const auto code = [](const Strings& lines) { return where(lines, std::not_fn(looks_like_comment)); };
  const auto agree = [](const Strings& one, const Strings& other) {
    return one.empty() || other.empty() || trim(one.front()) == trim(other.front());
  };
  const auto upwards = [&](const Strings& lines) { return code({lines.rbegin(), lines.rend()}); };
  return !then.fixed.empty() ||
         (agree(upwards(then.above), upwards(now.above)) && agree(code(then.below), code(now.below)));
}

void add_lines(std::set<int>& lines, int start, std::size_t count) {
  // Lines that are not there are reached with their neighbours.
  if (count == 0) lines.insert({start, start + 1});
  for (std::size_t i = 1; i <= count; ++i) lines.insert(start + static_cast<int>(i));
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

Strings FixUndo::files() const { return keys_of(aim().lines); }

Aim FixUndo::aim() const {
  Aim aim;
  std::map<std::string, int> shifts;
  for (const auto& [hunk, start, is_exact] : hunks) {
    add_lines(aim.lines[hunk.file], static_cast<int>(start), hunk.fixed.size());
    add_lines(aim.undone_lines[hunk.file], static_cast<int>(start) + shifts[hunk.file], hunk.buggy.size());
    shifts[hunk.file] += static_cast<int>(hunk.buggy.size()) - static_cast<int>(hunk.fixed.size());
    append(aim.text, hunk.fixed);
    append(aim.text, hunk.buggy);
  }
  return aim;
}

std::string FixUndo::patch(const Workspace& tree) const {
  std::string text;
  for (const auto& [file, undone] : apply_undo(tree, hunks))
    text += unified_diff(tree.from_top(file), tree.state(file), undone);
  return text;
}

std::vector<PlacedHunk> FixUndo::beyond(const Undo& stored) const {
  return where(hunks, [&](const PlacedHunk& one) {
    return !only_defines(one.hunk) && std::ranges::none_of(stored, [&](const Hunk& hunk) {
      return std::tie(hunk.file, hunk.fixed, hunk.buggy) == std::tie(one.hunk.file, one.hunk.fixed, one.hunk.buggy);
    });
  });
}

Strings product_files(const Services& services, const Change& change) {
  const std::set<std::string> files = services.history.files_of(change);
  // In a repository of many projects, most changes are another's.
  if (std::ranges::all_of(files, [](const std::string& file) { return file.starts_with("../"); })) return {};
  return where(Strings(files.begin(), files.end()), [&](const std::string& file) {
    if (!is_product(services.config(), file) || has_control_character(file)) return false;
    return file.starts_with("../") || !services.tools.is_test_file(services.workspace, file) ||
           services.tools.product_in(file, services.workspace.state(file).bytes);
  });
}

FixUndo undo_on_todays_code(const Services& services, const Change& change, const Strings& files,
                            const HunkFilter& is_wanted) {
  Undo lines;
  Undo whole_files;
  Undo build_files;
  FixUndo result;
  ChangedFiles changed(services.history, change);
  for (const auto& file : files) {
    const bool is_for_build = Toolbox::is_build_script(file) || lists_dependencies(file);
    const ChangedFiles::Reversal own = changed.reverse(services.tools, file, is_wanted);
    result.changes_dependencies |= lists_dependencies(file) && (!own.code.empty() || files.size() == 1);
    result.lost += own.is_binary && files.size() == 1 ? 1 : 0;
    for (const Hunk& hunk : own.code)
      (is_for_build ? build_files : hunk.scope == Hunk::Scope::lines ? lines : whole_files).push_back(hunk);
  }
  // Today's code may need a file that the fix added, and a build file often gains the test along with the fix.
  Undo all = !lines.empty() ? lines : !whole_files.empty() ? whole_files : build_files;
  result.is_in_build_files = lines.empty() && whole_files.empty();
  // The number leads from a hunk's place back to the hunk.
  for (std::size_t i = 0; i < all.size(); ++i) all[i].part = static_cast<int>(i);
  const Placement placement = place_undo(services.workspace, all);
  for (const PlacedHunk& one : where(placement.placed, std::not_fn(&PlacedHunk::is_undone))) {
    const Hunk& then = all[one.hunk.part];
    const Fate fate = one.is_exact ? Fate::unknown : fate_of(then, one.hunk);
    result.was_edited |= fate == Fate::edited;
    if (one.is_exact ? has_both_neighbours(then, one.hunk) : fate == Fate::edited_beside)
      result.hunks.emplace_back(one).hunk.part = 0;
  }
  result.parts = all.size() + result.lost;
  result.is_reverted = placement.is_reverted();
  result.lost = result.parts - result.hunks.size();
  leave_what_is_needed(services, change, result.hunks);
  for (Hunk& hunk : all) hunk.part = 0;
  result.at_fix = std::move(all);
  return result;
}

std::optional<RemadeUndo> merge_with_later_edits(const Services& services, const Change& change, const FixUndo& undo) {
  // Where lines are gone, a merge would add old code that nothing runs, or put it into the function that stands there
  // now.
  const auto only_inserts = [](const Hunk& hunk) { return hunk.fixed.empty(); };
  const bool stands =
      (undo.was_edited || undo.is_worth_trying()) &&
      std::ranges::count_if(undo.at_fix, only_inserts) == std::ranges::count_if(undo.undo(), only_inserts);
  if (undo.is_whole() || !stands || undo.is_in_build_files || change.after.empty()) return std::nullopt;
  auto merged = services.prover.merge_undo(services.workspace, change.after, undo.at_fix);
  if (!merged || merged->buggy.empty()) return merged;
  if (std::ranges::any_of(merged->control, only_inserts, &PlacedHunk::hunk)) return std::nullopt;
  leave_what_is_needed(services, change, merged->buggy);
  return merged;
}

}  // namespace pawl
