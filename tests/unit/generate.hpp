#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace pawl {

/// Seeded values for property tests.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  std::size_t below(std::size_t limit) { return engine_() % limit; }

  template <typename Item>
  const Item& pick(const std::vector<Item>& items) {
    return items[below(items.size())];
  }

  /// Any bytes if `alphabet` is empty.
  std::string text(std::size_t most, std::string_view alphabet = "") {
    std::string result(below(most + 1), '\0');
    for (char& c : result) c = alphabet.empty() ? static_cast<char>(below(256)) : alphabet[below(alphabet.size())];
    return result;
  }

 private:
  std::mt19937 engine_;
};

/// Runs `property` once for each seed, and names the first seed that fails.
template <typename Property>
void for_seeds(unsigned count, const Property& property) {
  for (unsigned seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Dice dice(seed);
    property(dice);
  }
}

}  // namespace pawl
