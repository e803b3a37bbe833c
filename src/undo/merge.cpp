#include "undo/merge.hpp"

#include <re2/re2.h>

#include "git/diff.hpp"
#include "undo/renames.hpp"

namespace pawl {
namespace {

/// Lines from `start` up to `end`. An empty one is the place between two lines.
struct Range {
  std::size_t start = 0;
  std::size_t end = 0;

  [[nodiscard]] bool meets(const Range& other) const { return start < other.end && other.start < end; }
};

Range range_of(const LineChange& change) { return {change.old_start, change.old_start + change.old_count}; }

std::size_t depth_of(const std::string& line) { return line.find_first_not_of(" \t"); }

/// The definition that holds the range, by indentation. Outside any, the range itself.
Range function_around(const Strings& lines, Range range) {
  static const RE2 control(
      R"(\s*(\W|(if|el(se|if|sif)|for|while|do|try|except|catch|finally|with|switch|case|default|match)\b))",
      RE2::Latin1);
  std::size_t depth = std::string::npos;
  for (std::size_t i = range.start; i < std::min(std::max(range.end, range.start + 1), lines.size()); ++i)
    depth = std::min(depth, depth_of(lines[i]));
  for (std::size_t head = std::min(range.start, lines.size()); head-- > 0;) {
    if (depth_of(lines[head]) >= depth) continue;
    if (re2::StringPiece line(lines[head]); RE2::Consume(&line, control)) continue;
    std::size_t end = std::max(range.end, head + 1);
    while (end < lines.size() && depth_of(lines[end]) > depth_of(lines[head])) ++end;
    return {head, end};
  }
  return range;
}

std::vector<Range> kept_ranges(const UndoneFile& file) {
  std::vector<Range> kept;
  for (const Strings* side : {&file.fixed, &file.buggy}) {
    for (const LineChange& change : diff_lines(file.code, *side)) kept.push_back(range_of(change));
  }
  return kept;
}

bool meets_any(const Range& range, const std::vector<Range>& others) {
  return std::ranges::any_of(others, [&](const Range& other) { return range.meets(other); });
}

/// A place between two lines is known by its neighbours. If separate changes take both, it may be left in another
/// function or after a `return`, so the range becomes its function.
Range with_neighbours(const Strings& lines, Range range, const std::vector<Range>& changed) {
  if (range.start != range.end || meets_any(range, changed)) return range;
  Range blank = range;
  while (blank.start > 0 && trim(lines[blank.start - 1]).empty()) --blank.start;
  while (blank.end < lines.size() && trim(lines[blank.end]).empty()) ++blank.end;
  const bool loses_both = blank.start > 0 && meets_any({blank.start - 1, blank.start}, changed) &&
                          meets_any({blank.end, blank.end + 1}, changed);
  return loses_both ? function_around(lines, {blank.start - 1, blank.end + 1}) : range;
}

/// A diff joins the edits of neighbouring lines. This parts those at either end that are edits of one line.
std::vector<LineChange> split_edges(const Strings& before, const Strings& after, const std::vector<Range>& kept) {
  const auto start_of = [](const std::string& line) {
    const std::size_t depth = std::min(depth_of(line), line.size());
    return line.substr(
        0, std::find_if_not(line.begin() + std::ssize(line.substr(0, depth)), line.end(), is_word_char) - line.begin());
  };
  std::vector<LineChange> changes;
  for (LineChange rest : diff_lines(before, after)) {
    for (const bool is_front : {true, false}) {
      while (rest.old_count > 1 && rest.new_count > 1) {
        const LineChange edge{rest.old_start + (is_front ? 0 : rest.old_count - 1), 1,
                              rest.new_start + (is_front ? 0 : rest.new_count - 1), 1};
        if (meets_any(range_of(edge), kept) || start_of(before[edge.old_start]) != start_of(after[edge.new_start]))
          break;
        changes.push_back(edge);
        const std::size_t step = is_front ? 1 : 0;
        rest = {rest.old_start + step, rest.old_count - 1, rest.new_start + step, rest.new_count - 1};
      }
    }
    changes.push_back(rest);
  }
  return changes;
}

/// `code` with the changes that lead to `side`, and with those of `others` that lead to `next`.
Strings with_both(const Strings& code, const Strings& side, const Strings& next,
                  const std::vector<LineChange>& others) {
  std::vector<std::pair<LineChange, const Strings*>> changes;
  changes.reserve(others.size());
  for (const LineChange& change : others) changes.emplace_back(change, &next);
  for (const LineChange& change : diff_lines(code, side)) changes.emplace_back(change, &side);
  std::ranges::stable_sort(changes, {},
                           [](const auto& one) { return std::pair(one.first.old_start, one.first.old_count); });
  Strings merged;
  std::size_t at = 0;
  for (const auto& [change, source] : changes) {
    while (at < change.old_start) merged.push_back(code[at++]);
    for (std::size_t i = 0; i < change.new_count; ++i) merged.push_back((*source)[change.new_start + i]);
    at = std::max(at, change.old_start + change.old_count);
  }
  while (at < code.size()) merged.push_back(code[at++]);
  return merged;
}

}  // namespace

bool follow_change(UndoneFile& file, const Strings& next, Reach reach) {
  Renames names = find_renames(file.code, next);
  if (renamed(file.fixed, names) == renamed(file.buggy, names)) names.clear();  // That is a revert, and no rename.
  file = {renamed(file.code, names), renamed(file.fixed, names), renamed(file.buggy, names)};
  std::vector<Range> kept = kept_ranges(file);
  std::vector<LineChange> changes = split_edges(file.code, next, kept);
  std::vector<Range> changed(changes.size());
  std::ranges::transform(changes, changed.begin(), range_of);
  for (Range& range : kept) range = with_neighbours(file.code, range, changed);
  std::vector<Range> left_out;
  for (const LineChange& change : changes) {
    for (const Range& range : kept) {
      if (!range.meets(range_of(change))) continue;
      left_out.push_back(reach == Reach::function ? function_around(file.code, range) : range);
    }
  }
  std::erase_if(changes, [&](const LineChange& change) {
    return reach == Reach::file ? !left_out.empty() : meets_any(range_of(change), left_out);
  });
  file = {next, with_both(file.code, file.fixed, next, changes), with_both(file.code, file.buggy, next, changes)};
  return !left_out.empty();
}

Strings lines_around_fix(const UndoneFile& file) {
  Strings lines;
  for (const Range& range : kept_ranges(file)) {
    const Range function = function_around(file.code, range);
    for (std::size_t i = function.start; i < function.end; ++i) {
      const std::string line(trim(file.code[i]));
      if (std::ranges::any_of(line, is_word_char) && !is_in(line, lines)) lines.push_back(line);
    }
  }
  return lines;
}

}  // namespace pawl
