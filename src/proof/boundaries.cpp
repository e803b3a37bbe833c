#include "proof/boundaries.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace pawl {
namespace {

struct Search {
  Positions items;
  Boundary range;
  std::size_t step = 1;
  std::set<std::size_t> unknown = {};
};

/// Positions that cannot be told come in long runs, as before a port or a new build system. So the two ends close in on
/// those first, and only then are the gaps between them sampled.
std::optional<std::size_t> next_position(const Search& search) {
  constexpr std::size_t patience = 16;
  Positions seen{search.range.low};
  seen.insert(seen.end(), search.unknown.upper_bound(search.range.low), search.unknown.lower_bound(search.range.high));
  seen.push_back(search.range.high);
  const auto width = [&](std::size_t gap) { return seen[gap + 1] - seen[gap]; };
  if (width(0) > 1) return seen[0] + std::min(search.step, (width(0) + 1) / 2);
  const Positions gaps = all_positions(seen.size() - 1);
  const bool is_end_open = width(gaps.back()) > 1;
  const std::size_t gap = is_end_open ? gaps.back() : std::ranges::max(gaps, {}, width);
  if (width(gap) <= 1 || (!is_end_open && search.unknown.size() > patience)) return std::nullopt;
  return seen[gap] + width(gap) / 2;
}

}  // namespace

std::map<std::size_t, Boundary> find_boundaries(const Positions& items, Boundary range, Presence at_low,
                                                const Look& look, std::size_t first_step) {
  std::map<std::size_t, Boundary> found;
  std::vector<Search> searches{{items, range, first_step}};
  while (!searches.empty()) {
    const Search search = std::move(searches.back());
    searches.pop_back();
    const auto position = search.items.empty() ? std::nullopt : next_position(search);
    if (!position) {
      for (const std::size_t item : search.items) found[item] = search.range;
      continue;
    }
    const std::vector<Presence> presences = look(*position, search.items);
    for (const auto& [presence, members] : group_by(presences, [](Presence one) { return one; })) {
      Search& next = searches.emplace_back(
          Search{pick(search.items, members), search.range, std::min(2 * search.step, range.high), search.unknown});
      if (presence == Presence::unknown) {
        next.unknown.insert(*position);
      } else {
        (presence == at_low ? next.range.low : next.range.high) = *position;
      }
    }
  }
  return found;
}

}  // namespace pawl
