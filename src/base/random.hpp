#pragma once

#include <random>
#include <utility>
#include <vector>

namespace pawl {

/// Unlike std::shuffle, this gives the same order for a seed with every standard library.
template <typename Item>
void shuffle_with_seed(std::vector<Item>& items, unsigned seed) {
  std::mt19937 random(seed);
  for (std::size_t left = items.size(); left > 1; --left) std::swap(items[left - 1], items[random() % left]);
}

}  // namespace pawl
