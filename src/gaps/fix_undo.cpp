#include "gaps/fix_undo.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "proof/changes.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

bool is_product_code(const Services& services, const std::string& file) {
  static const RE2 aside(R"((^|/)\.|^(docs?|examples?|samples?|bench(marks?)?)/)");
  const Role role = role_of(services.config(), file);
  return !file.starts_with("../") && !RE2::PartialMatch(file, aside) &&
         (role == Role::product || role == Role::other) && services.tools.language_of(file) != nullptr;
}

bool mean_the_same(Language& language, const std::string& one, const std::string& other) {
  try {
    return language.meaning(one) == language.meaning(other);
  } catch (const Error&) {
    return false;
  }
}

/// The hunks of one file that change more than comments and formatting.
Undo hunks_of(const Services& services, ChangedFiles& changed, const std::string& file) {
  const auto [before, after, holds_tests] = changed.product_in(services.tools, file);
  // Today's code may need a file that the fix added, and cannot need one that it removed.
  if (!before.is_file() || !after.is_file()) return {};
  Language& language = *services.tools.language_of(file);
  if (mean_the_same(language, before.bytes, after.bytes)) return {};
  const Undo all = hunks_between(file, before, after).value_or(Undo());
  // A comment that was reworded since then takes nothing from the fix.
  const Undo code = where(all, [&](const Hunk& hunk) {
    return !mean_the_same(language, join(hunk.fixed, "\n") + "\n" + join(hunk.buggy, "\n"), "");
  });
  return code.empty() ? all : code;
}

/// How many names the undone code would use though nothing defines them any more.
std::size_t dangling_names(const Services& services, const std::vector<PlacedHunk>& hunks) {
  std::set<std::string> removed;
  for (const auto& one : hunks) removed.merge(names_defined_in(one.hunk.fixed));
  const auto undefined_in = [&](const std::string& file, const FileState& state) {
    try {
      return services.tools.language_of(file)->undefined_names(state.bytes);
    } catch (const Error&) {
      return std::set<std::string>();  // The bug may be that the file does not parse.
    }
  };
  std::set<std::string> dangling;
  const Overlay undone = apply_undo(services.workspace, hunks);
  for (const auto& [file, state] : undone) {
    if (removed.empty()) break;
    for (const auto& name : names_defined_in(split_lines(state.bytes))) removed.erase(name);
  }
  for (const auto& [file, state] : undone) {
    std::set<std::string> undefined = undefined_in(file, state);
    for (const auto& name :
         undefined.empty() ? std::set<std::string>() : undefined_in(file, services.workspace.state(file)))
      undefined.erase(name);
    dangling.merge(undefined);
    for (const auto& name : removed) {
      if (RE2::PartialMatch(state.bytes, RE2("\\b" + name + "\\(", RE2::Latin1))) dangling.insert(name);
    }
  }
  return dangling.size();
}

/// Later code often uses a function or an import that the fix added. Taking that away would break it for another
/// reason.
void leave_what_is_needed(const Services& services, std::vector<PlacedHunk>& hunks) {
  std::size_t dangling = hunks.size() > 1 ? dangling_names(services, hunks) : 0;
  for (std::size_t i = 0; dangling > 0 && i < hunks.size() && hunks.size() > 1; ++i) {
    std::vector<PlacedHunk> fewer = hunks;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (const std::size_t left = dangling_names(services, fewer); left < dangling) {
      hunks = std::move(fewer);
      dangling = left;
      --i;
    }
  }
}

void add_lines(std::set<int>& lines, int start, std::size_t count) {
  // Lines that are not there are reached with their neighbours.
  if (count == 0) lines.insert({start, start + 1});
  for (std::size_t i = 1; i <= count; ++i) lines.insert(start + static_cast<int>(i));
}

}  // namespace

std::set<std::string> names_defined_in(const Strings& lines) {
  static const RE2 keyword(R"(^\s*(?:pub |export |async )*(?:def|class|fn|func|function|#\s*define)\s+(\w+))",
                           RE2::Latin1);
  static const RE2 function(R"(^(?:\w[\w\s*]*[\s*])?(\w+)\()", RE2::Latin1);
  std::set<std::string> names;
  for (const auto& line : lines) {
    if (std::string name; RE2::PartialMatch(line, keyword, &name) || RE2::PartialMatch(line, function, &name))
      names.insert(name);
  }
  return names;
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

std::string FixUndo::patch() const {
  std::string text;
  std::map<std::string, std::ptrdiff_t> shifts;
  for (const auto& [hunk, start, is_exact] : hunks) {
    const auto [shift, is_new] = shifts.try_emplace(hunk.file, 0);
    if (is_new) text += fmt::format("--- a/{0}\n+++ b/{0}\n", hunk.file);
    const auto range = [](std::ptrdiff_t from, const Strings& lines) {
      return fmt::format("{},{}", from + (lines.empty() ? 0 : 1), lines.size());
    };
    const auto from = static_cast<std::ptrdiff_t>(start);
    text += fmt::format("@@ -{} +{} @@\n", range(from, hunk.fixed), range(from + shift->second, hunk.buggy));
    for (const auto& line : hunk.fixed) text += "-" + line + "\n";
    for (const auto& line : hunk.buggy) text += "+" + line + "\n";
    shift->second += std::ssize(hunk.buggy) - std::ssize(hunk.fixed);
  }
  return text;
}

FixUndo undo_on_todays_code(const Services& services, const Change& change) {
  Undo all;
  ChangedFiles changed(services.history, change);
  for (const auto& file : services.history.files_of(change)) {
    if (is_product_code(services, file)) append(all, hunks_of(services, changed, file));
  }
  const Placement placement = place_undo(services.workspace, all);
  FixUndo result{where(placement.placed, [&](const PlacedHunk& one) {
    return one.is_exact && !one.is_undone() && services.tools.language_of(one.hunk.file) != nullptr;
  })};
  result.parts = all.size();
  result.is_reverted = placement.is_reverted();
  result.lost = all.size() - result.hunks.size();
  if (result.is_worth_trying()) leave_what_is_needed(services, result.hunks);
  return result;
}

}  // namespace pawl
