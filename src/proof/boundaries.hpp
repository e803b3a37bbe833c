#pragma once

#include <functional>
#include <vector>

#include "base/grouping.hpp"

namespace pawl {

/// What one version of the code shows of a bug.
enum class Presence { bug, no_bug, unknown };

/// Two positions between which something changes. Those in between could not be told.
struct Boundary {
  std::size_t low = 0;
  std::size_t high = 0;
};

/// Looks at one position, for each of some items.
using Look = std::function<std::vector<Presence>(std::size_t position, const Positions& items)>;

/// For each item that shows `at_low` at the low end of `range` and the opposite at its high end, where that changes.
/// Steps grow from the low end, so the first change is found soon. Items share each look for as long as they agree.
std::map<std::size_t, Boundary> find_boundaries(const Positions& items, Boundary range, Presence at_low,
                                                const Look& look, std::size_t first_step = 1);

}  // namespace pawl
