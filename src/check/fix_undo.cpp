#include "check/fix_undo.hpp"

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "check/hand_written.hpp"
#include "git/diff.hpp"
#include "tree/role.hpp"
#include "undo/later_edits.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

/// Whether today's file differs from the buggy one only far from the lines of the fix.
bool reads_as_before(const Services& services, const Change& change, const std::string& file) {
  constexpr std::size_t near = 3;
  const Strings buggy = lines_of(services.history.state(change.before, file));
  const auto changes_to = [&](const FileState& other) { return placed_between(file, lines_of(other), buggy); };
  return !buggy.empty() && !come_within(near, changes_to(services.history.state(change.after, file)),
                                        changes_to(services.workspace.state(file)));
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
  result.lost = result.parts - result.hunks.size();
  // A hunk that was taken back may have been guessed at a twin.
  const auto is_as_before = [&](const std::string& file) { return reads_as_before(services, change, file); };
  result.is_reverted = placement.is_reverted() || (result.hunks.empty() && result.was_edited &&
                                                   std::ranges::all_of(all, is_as_before, &Hunk::file));
  result.was_edited &= !result.is_reverted;
  result.lost += leave_what_is_needed(services, change, result.hunks);
  for (Hunk& hunk : all) hunk.part = 0;
  result.at_fix = std::move(all);
  return result;
}

bool stands_elsewhere(const Services& services, const Change& change, const FixUndo& undo) {
  if (undo.at_fix.empty() || change.after.empty()) return false;
  for (const auto& file : services.history.files_of({change.after, ""})) {
    const Undo hunks =
        where(undo.at_fix, [&](const Hunk& hunk) { return have_same_type(file, hunk.file) && !only_defines(hunk); });
    if (hunks.empty() || !is_product(services.config(), file)) continue;
    Strings old = lines_of(services.history.state(change.before, file));
    std::ranges::sort(old);
    const Strings written = where(lines_of(services.workspace.state(file)),
                                  [&](const std::string& line) { return !std::ranges::binary_search(old, line); });
    const auto stands = [&](const Hunk& hunk) {
      return stand_among(where(hunk.fixed, std::not_fn(looks_like_comment)), written);
    };
    if (std::ranges::any_of(hunks, stands)) return true;
  }
  return false;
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
  if (!merged || merged->buggy.empty() || std::ranges::any_of(merged->control, only_inserts, &PlacedHunk::hunk) ||
      leave_what_is_needed(services, change, merged->buggy) > 0)
    return std::nullopt;
  const auto is_only_restyled = [&](const auto& file) {
    return terms_of(file.second.bytes) == terms_of(services.workspace.state(file.first).bytes);
  };
  if (std::ranges::all_of(apply_undo(services.workspace, merged->control), is_only_restyled)) merged->control.clear();
  return merged;
}

}  // namespace pawl
