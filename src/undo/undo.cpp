#include "undo/undo.hpp"

#include <set>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "git/diff.hpp"
#include "model/symptom.hpp"
#include "tree/role.hpp"
#include "undo/alignment.hpp"
#include "undo/hunk_matching.hpp"

namespace pawl {
namespace {

using Scope = Hunk::Scope;

Strings slice(const Strings& lines, std::size_t start, std::size_t end) {
  const auto at = [&](std::size_t i) { return lines.begin() + static_cast<std::ptrdiff_t>(std::min(i, lines.size())); };
  return {at(start), at(end)};
}

Hunk hunk_at(const std::string& file, const Strings& lines, std::size_t start, std::size_t count, Strings buggy) {
  constexpr std::size_t neighbours = 3;
  return {file, slice(lines, start, start + count), std::move(buggy),
          slice(lines, start - std::min(start, neighbours), start),
          slice(lines, start + count, start + count + neighbours)};
}

class Placer {
 public:
  Placer(const Workspace& tree, LaterEdits later) : tree_(tree), later_(later) {}

  std::optional<PlacedHunk> place(const Hunk& hunk) {
    if (hunk.scope != Scope::lines) {
      const bool exists = state_of(hunk.file).is_file();
      return exists == (hunk.scope == Scope::added_file) ? std::optional(PlacedHunk{hunk, 0, true}) : std::nullopt;
    }
    auto by_lines = place_in(hunk.file, hunk, match_lines);
    if (by_lines && by_lines->is_exact && by_lines->is_undone() && holds_fixed_terms(*by_lines, hunk)) {
      // A line that is wrapped in another place may begin just as the buggy one did.
      auto wrapped = place_in(hunk.file, hunk, match_words);
      if (wrapped) return wrapped;
    }
    if (by_lines && by_lines->is_exact && !uses_lost_name(*by_lines, hunk)) return by_lines;
    // Looking further is slow. A file that needs it so often was generated anew, or rewritten.
    constexpr int most_searches = 24;
    if (++searches_[hunk.file] > most_searches) return by_lines;
    auto by_words = place_in(hunk.file, hunk, match_words);
    if (by_words && by_words->is_exact) return by_words;
    if (by_lines && (by_lines->is_exact || !by_words)) return by_lines;
    auto removed = place_in(hunk.file, hunk, match_removal);

    if (later_ == LaterEdits::keep && by_words && weight_of(hunk.fixed) > 0 && !removed) return by_words;
    if (auto moved = place_elsewhere(hunk)) return moved;
    if (removed) return removed;
    auto by_edges = place_in(hunk.file, hunk, match_edges);
    return by_edges ? by_edges : by_words;
  }

 private:
  /// Whether the fixed lines stand there word for word, with some of them in the neighbouring lines.
  static bool holds_fixed_terms(const PlacedHunk& placed, const Hunk& hunk) {
    const auto holds = [fixed = join(terms_of(join(hunk.fixed, " ")), " ")](const Hunk& around, const Strings& lines) {
      return contains(
          join(terms_of(join(around.above, " ") + " " + join(lines, " ") + " " + join(around.below, " ")), " "), fixed);
    };
    return holds(placed.hunk, placed.hunk.fixed) && !holds(hunk, hunk.buggy);
  }

  /// Whether the buggy lines use a name that their neighbours had, and that was renamed since.
  bool uses_lost_name(const PlacedHunk& placed, const Hunk& hunk) {
    const Strings then = terms_of(join(hunk.above, " ") + " " + join(hunk.below, " "));
    return std::ranges::any_of(terms_of(join(placed.hunk.buggy, " ")), [&](const std::string& name) {
      return is_in(name, then) && !contains(state_of(hunk.file).bytes, name);
    });
  }

  const FileState& state_of(const std::string& file) {
    const auto [entry, is_new] = states_.try_emplace(file, FileState::absent());
    try {
      if (is_new) entry->second = tree_.state(file);
    } catch (const Error&) {
      return entry->second;  // It lay outside what is the repository now.
    }
    return entry->second;
  }

  std::optional<PlacedHunk> place_in(const std::string& file, const Hunk& hunk, decltype(match_lines) find) {
    if (!state_of(file).is_file()) return std::nullopt;
    if (!lines_.contains(file)) lines_[file] = lines_of(state_of(file));
    const Strings& lines = lines_[file];
    const auto match = find(hunk, lines);
    if (!match) return std::nullopt;
    PlacedHunk placed{hunk_at(file, lines, match->start, match->count, match->replacement), match->start,
                      match->is_exact};
    placed.hunk.part = hunk.part;
    return placed;
  }

  std::optional<PlacedHunk> place_elsewhere(const Hunk& hunk) {
    if (role_of(tree_.config, hunk.file) == Role::prose) return std::nullopt;
    const Strings terms = terms_of(join(hunk.above, " ") + " " + join(hunk.fixed, " ") + " " + join(hunk.below, " "));
    const std::set<std::string> names(terms.begin(), terms.end());
    // The files that have most of the hunk's words, those of the same name first.
    std::vector<std::pair<std::ptrdiff_t, std::string>> likely;
    for (const auto& file : tree_.files()) {
      if (file == hunk.file || !have_same_type(file, hunk.file) || tree_.config.layout.is_test_side(file)) continue;
      const auto count =
          std::ranges::count_if(names, [&](const std::string& name) { return contains(state_of(file).bytes, name); });
      if (2 * count >= std::ssize(names))
        likely.emplace_back(2 * count + (fs::path(file).filename() == fs::path(hunk.file).filename() ? 1 : 0), file);
    }
    std::ranges::sort(likely, std::greater());
    for (const auto& [find, most] : {std::pair{&match_lines, likely.size()}, {&match_words, 3}}) {
      std::vector<PlacedHunk> found;
      for (std::size_t i = 0; i < std::min(most, likely.size()); ++i) {
        const auto placed = place_in(likely[i].second, hunk, find);
        if (placed && placed->is_exact && (!placed->is_undone() || !state_of(hunk.file).is_file()))
          found.push_back(*placed);
      }
      if (found.empty()) continue;
      // While its own file is there, the same lines in another may be a twin.
      found.front().is_exact = found.size() == 1 && !state_of(hunk.file).is_file();
      return found.front();
    }
    return std::nullopt;
  }

  const Workspace& tree_;
  LaterEdits later_;
  std::map<std::string, FileState> states_;
  std::map<std::string, Strings> lines_;
  std::map<std::string, int> searches_;
};

/// The hunks are in the order of their lines.
void replace_lines(FileState& file, const std::vector<PlacedHunk>& hunks) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  const bool has_bom = file.bytes.starts_with(bom);
  const char* line_end = contains(file.bytes, "\r\n") ? "\r" : "";
  const Strings lines = split(std::string_view(file.bytes).substr(has_bom ? bom.size() : 0), "\n");
  Strings undone;
  std::size_t done = 0;
  for (const PlacedHunk& placed : hunks) {
    append(undone, slice(lines, done, std::max(done, placed.start)));
    for (const auto& line : placed.hunk.buggy) undone.push_back(line + line_end);
    done = std::max(done, placed.start + placed.hunk.fixed.size());
  }
  append(undone, slice(lines, done, lines.size()));
  file.bytes = std::string(has_bom ? bom : "") + join(undone, "\n");
}

}  // namespace

std::optional<Undo> hunks_between(const std::string& file, const FileState& buggy, const FileState& fixed) {
  if (buggy.kind == FileState::Kind::absent && fixed.is_file()) return Undo{{.file = file, .scope = Scope::added_file}};
  for (const FileState* state : {&buggy, &fixed}) {
    if (state->kind == FileState::Kind::link || state->bytes.find('\0') != std::string::npos) return std::nullopt;
  }
  const Strings before = lines_of(buggy);
  if (buggy.is_file() && !fixed.is_file()) return Undo{{.file = file, .buggy = before, .scope = Scope::removed_file}};
  return undo_of(placed_between(file, before, lines_of(fixed)));
}

std::vector<PlacedHunk> placed_between(const std::string& file, const Strings& buggy, const Strings& fixed) {
  std::vector<PlacedHunk> hunks;
  for (const auto& change : diff_lines(buggy, fixed)) {
    const Strings old = slice(buggy, change.old_start, change.old_start + change.old_count);
    hunks.push_back({hunk_at(file, fixed, change.new_start, change.new_count, old), change.new_start, true});
  }
  return hunks;
}

Strings lines_of(const FileState& file) { return file.is_file() ? split_lines(clean_text(file.bytes)) : Strings(); }

std::map<int, Undo> parts_of(const Undo& undo) {
  std::map<int, Undo> parts;
  for (const Hunk& hunk : undo) parts[hunk.part].push_back(hunk);
  return parts;
}

bool PlacedHunk::is_undone() const { return hunk.scope == Scope::lines && hunk.fixed == hunk.buggy; }

bool PlacedHunk::overlaps(const PlacedHunk& other) const {
  return other.hunk.file == hunk.file &&
         (other.hunk.scope != Scope::lines || hunk.scope != Scope::lines || other.start == start ||
          (other.start < start + hunk.fixed.size() && start < other.start + other.hunk.fixed.size()));
}

bool come_within(std::size_t lines, const std::vector<PlacedHunk>& some, const std::vector<PlacedHunk>& others) {
  return std::ranges::any_of(some, [&](const PlacedHunk& first) {
    return std::ranges::any_of(others, [&](const PlacedHunk& second) {
      return first.overlaps(second) ||
             (first.hunk.file == second.hunk.file && first.start < second.start + second.hunk.fixed.size() + lines &&
              second.start < first.start + first.hunk.fixed.size() + lines);
    });
  });
}

Undo undo_of(const std::vector<PlacedHunk>& hunks) {
  Undo undo;
  for (const auto& placed : hunks) undo.push_back(placed.hunk);
  return undo;
}

std::string show_undo(const Undo& undo, std::size_t limit) {
  Strings lines;
  for (const auto& hunk : undo) {
    if (&hunk == undo.data() || hunk.file != (&hunk - 1)->file) lines.push_back("the undo, in " + hunk.file + ":");
    for (const auto& line : hunk.fixed) lines.push_back("- " + std::string(trim(line)));
    for (const auto& line : hunk.buggy) lines.push_back("+ " + std::string(trim(line)));
  }
  if (lines.size() > limit) {
    lines.resize(limit);
    lines.emplace_back("...");
  }
  return join(lines, "\n");
}

bool Placement::is_exact() const { return lost.empty() && std::ranges::all_of(placed, &PlacedHunk::is_exact); }

bool Placement::is_reverted() const {
  return !placed.empty() && is_exact() && std::ranges::all_of(placed, &PlacedHunk::is_undone);
}

Placement place_undo(const Workspace& tree, const Undo& undo, LaterEdits later) {
  Placer placer(tree, later);
  Placement result;
  std::vector<PlacedHunk> found;
  for (const auto& hunk : undo) {
    if (auto placed = placer.place(hunk)) {
      found.push_back(std::move(*placed));
    } else {
      result.lost.push_back(hunk.file);
    }
  }
  // Where two claim the same lines, the surer one has them.
  std::ranges::stable_sort(found, std::greater(), &PlacedHunk::is_exact);
  for (auto& one : found) {
    const bool collides =
        std::ranges::any_of(result.placed, [&](const PlacedHunk& other) { return one.overlaps(other); });
    if (collides) result.lost.push_back(one.hunk.file);
    if (!collides) result.placed.push_back(std::move(one));
  }
  std::ranges::sort(result.placed, {}, [](const PlacedHunk& one) { return std::tie(one.hunk.file, one.start); });
  return result;
}

Overlay apply_undo(const Workspace& tree, const std::vector<PlacedHunk>& hunks) {
  Overlay undone;
  for (const auto& [file, members] : group_by(hunks, [](const PlacedHunk& one) { return one.hunk.file; })) {
    std::vector<PlacedHunk> own = pick(hunks, members);
    const Hunk& first = own.front().hunk;
    if (first.scope == Scope::added_file) {
      undone[file] = FileState::absent();
    } else if (first.scope == Scope::removed_file) {
      undone[file] = {first.buggy.empty() ? "" : join(first.buggy, "\n") + "\n"};
    } else {
      std::ranges::stable_sort(own, {}, &PlacedHunk::start);
      replace_lines(undone[file] = tree.state(file), own);
    }
  }
  return undone;
}

}  // namespace pawl
