#include "proof/undo.hpp"

#include "base/paths.hpp"
#include "git/diff.hpp"
#include "proof/hunk_matching.hpp"

namespace pawl {
namespace {

using Scope = Hunk::Scope;

Strings lines_of(const FileState& file) { return file.is_file() ? split_lines(clean_text(file.bytes)) : Strings(); }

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
  explicit Placer(const Workspace& tree) : tree_(tree) {}

  std::optional<PlacedHunk> place(const Hunk& hunk) {
    if (hunk.scope != Scope::lines) {
      const bool exists = state_of(hunk.file).is_file();
      return exists == (hunk.scope == Scope::added_file) ? std::optional(PlacedHunk{hunk, 0, true}) : std::nullopt;
    }
    auto placed = place_in(hunk.file, hunk, match_lines);
    if (!placed || !placed->is_exact) {
      if (auto other = place_in(hunk.file, hunk, match_tokens); other && (!placed || other->is_exact)) placed = other;
    }
    if (!placed) placed = place_elsewhere(hunk);
    return placed ? placed : place_in(hunk.file, hunk, match_edges);
  }

 private:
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
    const Strings lines = lines_of(state_of(file));
    const auto match = find(hunk, lines);
    if (!match) return std::nullopt;
    return PlacedHunk{hunk_at(file, lines, match->start, match->count, match->replacement), match->start,
                      match->is_exact};
  }

  std::optional<PlacedHunk> place_elsewhere(const Hunk& hunk) {
    const Strings& clues = hunk.fixed.empty() ? hunk.above : hunk.fixed;
    if (clues.empty() || is_document(hunk.file)) return std::nullopt;
    const std::string clue(
        trim(std::ranges::max(clues, {}, [](const std::string& line) { return weight_of({line}); })));
    std::optional<PlacedHunk> found;
    for (const auto& file : tree_.files()) {
      if (file == hunk.file || extension_of(file) != extension_of(hunk.file) ||
          tree_.config.layout.is_test_side(file) || !contains(state_of(file).bytes, clue))
        continue;
      const auto placed = place_in(file, hunk, match_lines);
      if (!placed || !placed->is_exact) continue;
      const bool is_only_one = !found;
      if (!found || fs::path(file).filename() == fs::path(hunk.file).filename()) found = placed;
      // While its own file is there, the same lines in another may be a twin.
      found->is_exact = is_only_one && !state_of(hunk.file).is_file();
    }
    return found;
  }

  const Workspace& tree_;
  std::map<std::string, FileState> states_;
};

void replace_lines(FileState& file, const PlacedHunk& placed) {
  constexpr std::string_view bom = "\xEF\xBB\xBF";
  const bool has_bom = file.bytes.starts_with(bom);
  Strings lines = split(std::string_view(file.bytes).substr(has_bom ? bom.size() : 0), "\n");
  Strings buggy = placed.hunk.buggy;
  for (auto& line : buggy) line += contains(file.bytes, "\r\n") ? "\r" : "";
  const auto first = lines.begin() + static_cast<std::ptrdiff_t>(placed.start);
  lines.insert(lines.erase(first, first + static_cast<std::ptrdiff_t>(placed.hunk.fixed.size())), buggy.begin(),
               buggy.end());
  file.bytes = std::string(has_bom ? bom : "") + join(lines, "\n");
}

}  // namespace

std::optional<Undo> hunks_between(const std::string& file, const FileState& buggy, const FileState& fixed) {
  if (buggy.kind == FileState::Kind::absent && fixed.is_file()) return Undo{{.file = file, .scope = Scope::added_file}};
  for (const FileState* state : {&buggy, &fixed}) {
    if (state->kind == FileState::Kind::link || state->bytes.find('\0') != std::string::npos) return std::nullopt;
  }
  const Strings before = lines_of(buggy);
  if (buggy.is_file() && !fixed.is_file()) return Undo{{.file = file, .buggy = before, .scope = Scope::removed_file}};
  const Strings after = lines_of(fixed);
  Undo undo;
  for (const auto& change : diff_lines(before, after)) {
    undo.push_back(hunk_at(file, after, change.new_start, change.new_count,
                           slice(before, change.old_start, change.old_start + change.old_count)));
  }
  return undo;
}

bool Placement::is_exact() const { return lost.empty() && std::ranges::all_of(placed, &PlacedHunk::is_exact); }

Placement place_undo(const Workspace& tree, const Undo& undo) {
  Placer placer(tree);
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
    const bool collides = std::ranges::any_of(result.placed, [&](const PlacedHunk& other) {
      return other.hunk.file == one.hunk.file &&
             (other.hunk.scope != Scope::lines || one.hunk.scope != Scope::lines || other.start == one.start ||
              (other.start < one.start + one.hunk.fixed.size() && one.start < other.start + other.hunk.fixed.size()));
    });
    if (collides) result.lost.push_back(one.hunk.file);
    if (!collides) result.placed.push_back(std::move(one));
  }
  std::ranges::sort(result.placed, {}, [](const PlacedHunk& one) { return std::tie(one.hunk.file, one.start); });
  return result;
}

Overlay apply_undo(const Workspace& tree, const std::vector<PlacedHunk>& hunks) {
  Overlay undone;
  for (auto one = hunks.rbegin(); one != hunks.rend(); ++one) {
    const Hunk& hunk = one->hunk;
    if (hunk.scope == Scope::added_file) {
      undone[hunk.file] = FileState::absent();
    } else if (hunk.scope == Scope::removed_file) {
      undone[hunk.file] = {hunk.buggy.empty() ? "" : join(hunk.buggy, "\n") + "\n"};
    } else {
      if (!undone.contains(hunk.file)) undone[hunk.file] = tree.state(hunk.file);
      replace_lines(undone[hunk.file], *one);
    }
  }
  return undone;
}

}  // namespace pawl
