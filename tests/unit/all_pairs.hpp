#pragma once

#include <algorithm>
#include <set>

#include "audit/overlap.hpp"

namespace pawl {

/// The oracle for `find_relations`: the three definitions, tried on every pair. It names no cover for W002, since many
/// are right.
inline std::vector<Relation> relations_by_all_pairs(const std::vector<ArcSet>& sets) {
  std::vector<Relation> found;
  for (std::size_t one = 0; one < sets.size(); ++one) {
    std::vector<std::size_t> same;
    std::vector<std::size_t> container;
    std::vector<bool> covered(sets[one].empty() ? 0 : sets[one].back() + 1);
    for (std::size_t other = 0; other < sets.size(); ++other) {
      const std::size_t size = sets[other].size();
      if (sets[other] == sets[one]) same.push_back(other);
      if (size > sets[one].size() && (container.empty() || size < sets[container[0]].size()) &&
          std::ranges::includes(sets[other], sets[one]))
        container = {other};
      for (std::size_t i = 0; size < sets[one].size() && i < size && sets[other][i] < covered.size(); ++i)
        covered[sets[other][i]] = true;
    }
    if (sets[one].empty() || same.front() != one) continue;
    if (same.size() > 1) found.push_back({"W001", same, {}});
    if (std::ranges::all_of(sets[one], [&](std::uint32_t arc) { return covered[arc]; }))
      found.push_back({"W002", same, {}});
    if (!container.empty()) found.push_back({"W003", same, container});
  }
  std::ranges::stable_sort(found, {}, &Relation::code);
  return found;
}

inline std::vector<Relation> without_covers(std::vector<Relation> relations) {
  for (auto& relation : relations) {
    if (relation.code == "W002") relation.others.clear();
  }
  return relations;
}

}  // namespace pawl
