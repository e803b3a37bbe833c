#include "verify/reverted_fixes.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <unordered_map>

#include "base/grouping.hpp"
#include "base/interrupt.hpp"
#include "check/fix_messages.hpp"
#include "check/fix_undo.hpp"
#include "proof/changes.hpp"

namespace pawl {
namespace {

/// By how many each line of a text outnumbers the same line of another, whatever its indentation.
using LineCounts = std::unordered_map<std::string, int>;

LineCounts gains(const std::string& before, const std::string& after) {
  std::unordered_map<std::string_view, int> counts;
  for (const auto& [text, sign] : {std::pair<std::string_view, int>{before, -1}, {after, 1}}) {
    for (std::size_t start = 0; start < text.size();) {
      const std::size_t end = std::min(text.find('\n', start), text.size());
      counts[trim(text.substr(start, end - start))] += sign;
      start = end + 1;
    }
  }
  LineCounts changed;
  for (const auto& [line, count] : counts) {
    if (count != 0 && std::ranges::any_of(line, is_word_char) && !looks_like_comment(std::string(line)))
      changed.emplace(line, count);
  }
  return changed;
}

LineCounts gains_of(const Hunk& hunk) { return gains(join(hunk.buggy, "\n"), join(hunk.fixed, "\n")); }

std::ptrdiff_t count_undone(const LineCounts& fix, const LineCounts& change) {
  return std::ranges::count_if(
      fix, [&](const auto& line) { return change.contains(line.first) && change.at(line.first) * line.second < 0; });
}

bool is_half_undone(const LineCounts& fix, const LineCounts& change) {
  return !fix.empty() && 2 * count_undone(fix, change) >= std::ssize(fix);
}

std::string squeezed(const Strings& lines) {
  return join(terms_of(join(where(lines, std::not_fn(looks_like_comment)), "\n")), " ");
}

class RevertSearch {
 public:
  RevertSearch(const Services& services, const std::string& base)
      : services_(services), git_(*services.history.git()), base_(base) {
    Overlay at_base;
    for (const auto& file : product_files(services, {base, ""})) {
      const FileState before = at_base[file] = services.history.state(base, file);
      const FileState today = services.workspace.state(file);
      edits_[file] = placed_between(file, lines_of(before), lines_of(today));
      for (const PlacedHunk& edit : edits_[file]) added_ += squeezed(edit.hunk.fixed) + "\n";
      if (!before.is_file() || !today.is_file()) continue;
      gains_[file] = gains(before.bytes, today.bytes);
      lines_[file] = gains("", before.bytes);
      words_[file] = squeezed(lines_of(today));
    }
    then_ = services.workspace.trial(at_base);
  }

  std::vector<RevertedFix> run() const {
    constexpr std::size_t most_commits = 5000;
    std::vector<RevertedFix> found;
    Strings queue{base_};
    std::set<std::string> seen{base_};
    for (std::size_t i = 0; i < std::min(queue.size(), most_commits) && !gains_.empty(); ++i) {
      throw_if_interrupted();
      const std::string commit = queue[i];
      const Strings parents = git_.parents(commit);
      append(queue, where(parents, [&](const std::string& parent) { return seen.insert(parent).second; }));
      const auto place = parents.empty() ? std::nullopt : find_revert({parents.front(), commit});
      // A merge and a commit of its branch are one fix.
      const auto is_same = [&](const RevertedFix& one) {
        return one.file == place->hunk.file && one.line == line_of(*place);
      };
      if (place && std::ranges::none_of(found, is_same))
        found.push_back({commit, git_.subject(commit), place->hunk.file, line_of(*place), ""});
    }
    return found;
  }

 private:
  static int line_of(const PlacedHunk& place) {
    return static_cast<int>(place.start) + (place.hunk.fixed.empty() && place.start > 0 ? 0 : 1);
  }

  /// Where the change since the base has made the code read as it did before this hunk of a fix.
  [[nodiscard]] std::optional<PlacedHunk> find_put_back(const Hunk& fix) const {
    const std::string fixed = squeezed(fix.fixed);
    const bool has_moved = !fixed.empty() && contains(added_, fixed) && !contains(squeezed(fix.buggy), fixed);
    if (has_moved || !contains(words_.at(fix.file), squeezed(fix.buggy))) return std::nullopt;
    const Placement today = place_undo(services_.workspace, {fix});
    if (!today.is_reverted()) return std::nullopt;
    // A place that was not edited is only a twin, and one with other words is a rewrite.
    const PlacedHunk& place = today.placed.front();
    const auto touches = [&](const PlacedHunk& edit) {
      return edit.start <= place.start + place.hunk.fixed.size() && place.start <= edit.start + edit.hunk.fixed.size();
    };
    const bool is_back =
        squeezed(place.hunk.fixed) == squeezed(fix.buggy) && std::ranges::any_of(edits_.at(fix.file), touches);
    return is_back ? std::optional(place) : std::nullopt;
  }

  /// Most commits are ruled out by counting lines, which takes no parser and no search for the place of a hunk.
  [[nodiscard]] bool may_be_reverted(const Change& fix, const std::set<std::string>& files) const {
    std::size_t standing = 0;
    Undo suspects;
    for (const auto& file : files) {
      if (!gains_.contains(file)) continue;
      const FileState before{git_.read(fix.before, file).value_or("")};
      const FileState after{git_.read(fix.after, file).value_or("")};
      if (count_undone(gains(before.bytes, after.bytes), gains_.at(file)) == 0) continue;
      for (const PlacedHunk& one : placed_between(file, lines_of(before), lines_of(after))) {
        const LineCounts own = gains_of(one.hunk);
        const auto stands = [&](const auto& line) { return line.second > 0 && lines_.at(file).contains(line.first); };
        const auto undoes_it = [&](const PlacedHunk& edit) { return is_half_undone(own, gains_of(edit.hunk)); };
        if (is_half_undone(own, gains_.at(file)) && std::ranges::any_of(edits_.at(file), undoes_it)) {
          suspects.push_back(one.hunk);
        } else if (std::ranges::any_of(own, stands)) {
          ++standing;
        }
      }
    }
    // Some of those that stand may be prose, which does not count.
    constexpr std::size_t leeway = 6;
    return standing <= leeway + 2 * suspects.size() &&
           std::ranges::any_of(suspects, [&](const Hunk& hunk) { return find_put_back(hunk).has_value(); });
  }

  /// Telling code from prose takes a parser for each hunk, and of an old fix few are left at the base.
  [[nodiscard]] bool may_stand(const Hunk& hunk) const {
    const LineCounts own = gains_of(hunk);
    if (gains_.contains(hunk.file) && is_half_undone(own, gains_.at(hunk.file))) return true;
    const FileState file = then_.state(hunk.file);
    const auto is_gone = [&](const auto& line) { return line.second > 0 && !contains(file.bytes, line.first); };
    return !own.empty() && (!file.is_file() || std::ranges::none_of(own, is_gone));
  }

  [[nodiscard]] std::optional<PlacedHunk> find_revert(const Change& fix) const {
    constexpr std::size_t few = 4;
    const auto is_touched = [&](const auto& file) {
      return git_.blob_at(fix.before, file.first) != git_.blob_at(fix.after, file.first);
    };
    if (gains_.size() <= few && std::ranges::none_of(gains_, is_touched)) return std::nullopt;
    if (calling_in(git_.subject(fix.after), git_.message(fix.after)) == Calling::something_else) return std::nullopt;
    try {
      const std::set<std::string> files = services_.history.files_of(fix);
      if (!may_be_reverted(fix, files) || calling_of(services_.history, fix, files) != Calling::fix)
        return std::nullopt;
      const Services at_base{then_, services_.tools, services_.history, services_.prover};
      const std::vector<PlacedHunk> live =
          undo_on_todays_code(at_base, fix, product_files(services_, fix), [&](const Hunk& hunk) {
            return may_stand(hunk);
          }).beyond({});
      std::vector<PlacedHunk> back;
      for (const PlacedHunk& one : live) {
        if (!gains_.contains(one.hunk.file)) continue;
        if (auto place = find_put_back(one.hunk)) back.push_back(std::move(*place));
      }
      if (back.empty() || 2 * back.size() < live.size()) return std::nullopt;
      return back.front();
    } catch (const Error&) {
      return std::nullopt;  // This clone lacks a version of a file.
    }
  }

  const Services& services_;
  const Git& git_;
  std::string base_;
  Workspace then_;
  std::map<std::string, LineCounts> gains_;   ///< Of the change since the base, by file.
  std::map<std::string, LineCounts> lines_;   ///< At the base.
  std::map<std::string, std::string> words_;  ///< Today.
  std::map<std::string, std::vector<PlacedHunk>> edits_;
  std::string added_;
};

}  // namespace

std::vector<RevertedFix> find_reverted_fixes(const Services& services, const std::string& base) {
  try {
    return base.empty() ? std::vector<RevertedFix>() : RevertSearch(services, base).run();
  } catch (const Error&) {
    return {};  // This clone cannot make the base, which is reported.
  }
}

void report_reverted_fixes(std::vector<RevertedFix> fixes, Inspection& inspection) {
  if (fixes.empty()) return;
  static const RE2 reverts(R"((?i)\brevert)", RE2::Latin1);
  const Git& git = *inspection.git;
  std::string owned_up;
  for (const auto& commit : git.commits_between(inspection.base, git.resolve("HEAD").value()))
    owned_up += RE2::PartialMatch(git.message(commit), reverts) ? git.message(commit) : "";
  for (RevertedFix& fix : fixes) {
    const std::string what = fmt::format("{}:{}: this takes back the fix {} \"{}\"", fix.file, fix.line,
                                         short_commit(fix.commit), fix.subject);
    constexpr std::size_t shortest_id = 7;
    if (contains(owned_up, fix.commit.substr(0, shortest_id)) || contains(owned_up, fix.subject)) {
      inspection.report.notes.push_back(what + ", as its commit says");
      continue;
    }
    const Reason reason(
        what,
        fmt::format("restore the fix; if this is on purpose, say \"This reverts commit {}\" in the commit's message",
                    short_commit(fix.commit)));
    inspection.complain(reason);
    fix.message = reason.describe();
    inspection.report.reverted_fixes.push_back(fix);
  }
}

}  // namespace pawl
