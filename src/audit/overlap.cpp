#include "audit/overlap.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <tuple>

namespace pawl {
namespace {

/// The distinct sets from the smallest up, and for each arc the positions of those that have it.
class ArcIndex {
 public:
  explicit ArcIndex(const std::vector<ArcSet>& sets) : sets_(sets) {
    std::vector<std::size_t> order(sets.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [&](std::size_t a, std::size_t b) { return sets[a] < sets[b]; });
    for (const std::size_t test : order) {
      if (sets[test].empty()) continue;
      if (classes_.empty() || set_at(classes_.size() - 1) != sets[test]) classes_.emplace_back();
      classes_.back().push_back(test);
    }
    std::ranges::sort(classes_, {},
                      [&](const auto& tests) { return std::pair(sets[tests.front()].size(), tests.front()); });
    for (std::size_t position = 0; position < classes_.size(); ++position) {
      holders_.resize(std::max<std::size_t>(holders_.size(), set_at(position).back() + 1));
      std::uint64_t& sketch = sketches_.emplace_back(0);
      for (const std::uint32_t arc : set_at(position)) holders_[arc].push_back(position);
      for (const std::uint32_t arc : set_at(position)) sketch |= std::uint64_t{1} << (arc % 64);
    }
  }

  [[nodiscard]] const std::vector<std::vector<std::size_t>>& classes() const { return classes_; }

  /// Any container has the set's rarest arc, so only the holders of that one are tried.
  [[nodiscard]] std::optional<std::size_t> smallest_container(std::size_t position) const {
    const ArcSet& set = set_at(position);
    const auto& rarest = holders_[std::ranges::min(set, {}, [&](std::uint32_t arc) { return holders_[arc].size(); })];
    for (auto other = std::ranges::upper_bound(rarest, position); other != rarest.end(); ++other) {
      if ((sketches_[position] & ~sketches_[*other]) == 0 && std::ranges::includes(set_at(*other), set))
        return classes_[*other].front();
    }
    return std::nullopt;
  }

  /// For each arc not yet covered, takes the largest smaller set that has it. Empty if some arc is in none.
  [[nodiscard]] std::vector<std::size_t> cover_by_smaller(std::size_t position) const {
    ArcSet open = set_at(position);
    const std::size_t size = open.size();
    const auto is_smaller = [&](std::size_t other) { return set_at(other).size() < size; };
    if (!std::ranges::all_of(open, [&](std::uint32_t arc) { return is_smaller(holders_[arc].front()); })) return {};
    std::vector<std::size_t> cover;
    while (!open.empty()) {
      const std::size_t chosen = *std::prev(std::ranges::partition_point(holders_[open.front()], is_smaller));
      cover.push_back(classes_[chosen].front());
      ArcSet rest;
      std::ranges::set_difference(open, set_at(chosen), std::back_inserter(rest));
      open = std::move(rest);
    }
    std::ranges::sort(cover);
    return cover;
  }

 private:
  [[nodiscard]] const ArcSet& set_at(std::size_t position) const { return sets_[classes_[position].front()]; }

  const std::vector<ArcSet>& sets_;
  std::vector<std::vector<std::size_t>> classes_;
  std::vector<std::vector<std::size_t>> holders_;
  std::vector<std::uint64_t> sketches_;  ///< A bit for each arc's number modulo 64, to rule most pairs out at once.
};

}  // namespace

std::vector<Relation> find_relations(const std::vector<ArcSet>& sets) {
  const ArcIndex index(sets);
  std::vector<Relation> relations;
  for (std::size_t position = 0; position < index.classes().size(); ++position) {
    const auto& tests = index.classes()[position];
    if (tests.size() > 1) relations.push_back({"W001", tests, {}});
    if (auto cover = index.cover_by_smaller(position); !cover.empty())
      relations.push_back({"W002", tests, std::move(cover)});
    if (const auto container = index.smallest_container(position)) relations.push_back({"W003", tests, {*container}});
  }
  std::ranges::sort(relations, {}, [](const Relation& one) { return std::tie(one.code, one.subjects.front()); });
  return relations;
}

}  // namespace pawl
