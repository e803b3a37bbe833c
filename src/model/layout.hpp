#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace pawl {

/// Which files belong to the tests, and which to the product.
class Layout {
 public:
  /// The usual names, and folders or globs that the project adds to either side. `product` wins.
  Layout(const Strings& tests, const Strings& product);
  Layout() : Layout({}, {}) {}

  [[nodiscard]] bool is_test_side(std::string_view path) const;

  /// The same test as a pattern for Python's `re.search`.
  [[nodiscard]] std::string python_pattern() const;

  bool operator==(const Layout& other) const { return python_pattern() == other.python_pattern(); }

 private:
  struct Patterns;
  std::shared_ptr<const Patterns> patterns_;
};

}  // namespace pawl
