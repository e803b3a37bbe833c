#include "proof/boundaries.hpp"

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

/// After a position that could not be told, its neighbours are likely to be the same, so the steps grow there too.
std::optional<std::size_t> next_position(const Search& search) {
  constexpr std::size_t patience = 24;
  Positions open;
  for (std::size_t at = search.range.low + 1; at < search.range.high; ++at) {
    if (!search.unknown.contains(at)) open.push_back(at);
  }
  if (open.empty() || search.unknown.size() > patience) return std::nullopt;
  return open[std::min(search.step - 1, open.size() / 2)];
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
