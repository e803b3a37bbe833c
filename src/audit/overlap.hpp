#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace pawl {

/// Sorted numbers of arcs.
using ArcSet = std::vector<std::uint32_t>;

struct Relation {
  std::string code;                   ///< W001 identical, W002 within the union of smaller sets, W003 within one other.
  std::vector<std::size_t> subjects;  ///< All tests that have the set in question.
  std::vector<std::size_t> others;    ///< The smaller sets that cover it, or the smallest one that contains it.

  bool operator==(const Relation&) const = default;
};

/// The relations among the sets that are not empty, by code and then by first subject.
/// Of tests with the same set, the first stands for all among `others`.
std::vector<Relation> find_relations(const std::vector<ArcSet>& sets);

}  // namespace pawl
