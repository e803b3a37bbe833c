#pragma once

#include "frameworks/test_reader.hpp"
#include "syntax/braced_source.hpp"

namespace pawl {

/// The tests of one file, and the test code around them.
struct TestOutline {
  struct Test {
    std::string name;
    Item item;
    std::size_t title = 0;              ///< The token that names it.
    std::vector<Item> context = {};     ///< The heads of the modules or suites around it.
    bool has_telling_comments = false;  ///< They say what it has to print.

    [[nodiscard]] std::vector<Item> context_with(std::size_t begin, std::size_t end) const {
      std::vector<Item> heads = context;
      if (begin < end) heads.push_back({begin, end, end});
      return heads;
    }
  };
  std::vector<Test> tests;
  std::vector<Item> others;  ///< The heads and the items of test code that are no tests.
};

/// Finds tests among the items of a braced language. A test is bound to its own tokens, and to
/// those of the declarations that it reaches by name in its file. The rest of the test side is its surroundings.
class BracedReader : public TestReader {
 public:
  BracedReader(Dialect dialect, std::string separator) : dialect_(dialect), separator_(std::move(separator)) {}

  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return dialect_of(file) == dialect_; }
  [[nodiscard]] bool is_test_file(const Workspace& tree, const std::string& file) const override;
  [[nodiscard]] std::string whole_test_name(const TestRef& given, const std::string& text) const override;
  [[nodiscard]] std::size_t find_definition(const std::string& text, const TestRef& test) const override;
  std::vector<ListedTest> list_tests(const std::string& file, const std::string& text) override;
  std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) override;
  std::string isolate(const Workspace& tree, const TestRef& test) override;

 protected:
  [[nodiscard]] virtual TestOutline outline(const std::string& file, const BracedSource& source) const = 0;

 private:
  Dialect dialect_;
  std::string separator_;  ///< Between the parts of a test's name.
};

/// Blanks an item, so that line numbers stay.
void blank_item(std::string& text, const BracedSource& source, const Item& item);

}  // namespace pawl
