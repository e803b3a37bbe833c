#pragma once

#include <map>
#include <numeric>
#include <vector>

namespace pawl {

/// Where some items stand in a list.
using Positions = std::vector<std::size_t>;

/// The positions of `items`, by the key of each.
template <typename Item, typename KeyOf>
auto group_by(const std::vector<Item>& items, const KeyOf& key_of) {
  std::map<std::decay_t<decltype(key_of(items.front()))>, Positions> groups;
  for (std::size_t i = 0; i < items.size(); ++i) groups[key_of(items[i])].push_back(i);
  return groups;
}

inline Positions all_positions(std::size_t count) {
  Positions all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

template <typename Item>
std::vector<Item> pick(const std::vector<Item>& items, const Positions& positions) {
  std::vector<Item> picked;
  picked.reserve(positions.size());
  for (const std::size_t position : positions) picked.push_back(items[position]);
  return picked;
}

/// The items for which `test` holds.
template <typename Item, typename Test>
std::vector<Item> where(std::vector<Item> items, const Test& test) {
  std::erase_if(items, [&](const Item& item) { return !test(item); });
  return items;
}

}  // namespace pawl
