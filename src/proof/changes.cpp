#include "proof/changes.hpp"

#include <re2/re2.h>
#include <algorithm>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "git/diff.hpp"
#include "undo/undo.hpp"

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

bool only_sets_version(const Hunk& hunk) {
  static const RE2 version(
      R"re((?i)(version\w*["']?\s*[=:(> ]\s*\(?["']?v?\d+[.,] ?\d)|(major|minor|patch)\w*\s*=?\s*\d+\W*$)re",
      RE2::Latin1);
  const auto sets_it = [](const std::string& line) { return RE2::PartialMatch(line, version); };
  return hunk.fixed.size() == hunk.buggy.size() && std::ranges::all_of(hunk.fixed, sets_it) &&
         std::ranges::all_of(hunk.buggy, sets_it);
}

std::string code_in(const Strings& lines, std::string_view signs_of_style) {
  std::string code = join(where(lines, std::not_fn(looks_like_comment)), "");
  std::erase_if(code, [&](char c) { return signs_of_style.find(c) != std::string_view::npos; });
  return code;
}

/// Tells the hunks of one file that change only comments or style.
class StyleCheck {
 public:
  StyleCheck(Language* language, Strings lines) : language_(language), lines_(std::move(lines)) {}

  bool is_restyled(const PlacedHunk& placed) {
    const Hunk& hunk = placed.hunk;
    if (language_ == nullptr)
      return where(hunk.fixed, std::not_fn(looks_like_comment)) == where(hunk.buggy, std::not_fn(looks_like_comment));
    constexpr std::string_view style = " \t\"',()\\;";
    constexpr int most_parses = 40;
    const std::string text = join(hunk.fixed, "\n") + join(hunk.buggy, "\n");
    const bool may_be_prose = contains(text, " #") || contains(text, "//") || contains(text, "/*") ||
                              contains(text, R"(""")") || is_in_prose(placed.start);
    if ((!may_be_prose && code_in(hunk.fixed, style) != code_in(hunk.buggy, style)) || ++parses_ > most_parses)
      return false;
    Strings undone = lines_;
    const auto first = undone.begin() + static_cast<std::ptrdiff_t>(placed.start);
    undone.insert(undone.erase(first, first + std::ssize(hunk.fixed)), hunk.buggy.begin(), hunk.buggy.end());
    try {
      if (!meaning_) meaning_ = language_->meaning(join(lines_, "\n") + "\n");
      return language_->meaning(join(undone, "\n") + "\n") == meaning_;
    } catch (const Error&) {
      return false;
    }
  }

 private:
  /// Whether a docstring or a block comment may be open there. The lines are asked about in order.
  bool is_in_prose(std::size_t line) {
    for (; scanned_ < line; ++scanned_) {
      const std::string& text = lines_[scanned_];
      is_in_string_ ^= (split(text, R"(""")").size() + split(text, "'''").size()) % 2 == 1;
      is_in_comment_ = (is_in_comment_ || contains(text, "/*")) && !contains(text, "*/");
    }
    return is_in_string_ || is_in_comment_;
  }

  Language* language_;
  Strings lines_;
  std::optional<std::string> meaning_;
  int parses_ = 0;
  std::size_t scanned_ = 0;
  bool is_in_string_ = false;
  bool is_in_comment_ = false;
};

}  // namespace

bool looks_like_comment(const std::string& line) {
  static const RE2 comment(R"(\s*((#+|--|\*)( .*)?|//.*|/\*.*|\*/)?\s*)", RE2::Latin1);
  return RE2::FullMatch(line, comment);
}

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

ChangedFiles::Reversal ChangedFiles::reverse(const Toolbox& tools, const std::string& file,
                                             const HunkFilter& is_wanted) {
  const Versions versions = product_in(tools, file);
  const auto hunks = hunks_between(file, versions.before, versions.after);
  if (!hunks || !versions.before.is_file() || !versions.after.is_file()) return {hunks.value_or(Undo()), {}, !hunks};
  Reversal reversal;
  StyleCheck style(tools.language_of(file), lines_of(versions.after));
  for (const PlacedHunk& placed : placed_between(file, lines_of(versions.before), lines_of(versions.after))) {
    if (is_wanted && !is_wanted(placed.hunk)) continue;
    (only_sets_version(placed.hunk) || style.is_restyled(placed) ? reversal.idle : reversal.code)
        .push_back(placed.hunk);
  }
  return reversal;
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
