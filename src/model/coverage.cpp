#include "model/coverage.hpp"

namespace pawl {

void Coverage::add_line_arcs(const Json& files, const std::string& phase) {
  auto& found = arcs[phase];
  for (const Json& entry : files) {
    const std::string file = entry.at(0);
    const std::vector<int> numbers = entry.at(1);
    for (std::size_t i = 0; i + 1 < numbers.size(); i += 2) {
      found.insert({file, numbers[i], numbers[i + 1]});
      if (numbers[i + 1] > 0) lines[file].insert(numbers[i + 1]);
    }
  }
}

}  // namespace pawl
