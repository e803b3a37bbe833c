#pragma once

#include <string>
#include <vector>

#include "frameworks/test_reader.hpp"

namespace pawl {

/// For tests that no source defines. Each is bound to all of a file that its fix brought or edited, such as one of
/// cases.
class WholeFiles : public TestReader {
 public:
  [[nodiscard]] bool may_hold_tests(const std::string& /*file*/) const override { return false; }
  [[nodiscard]] bool is_whole_file(const TestRef& /*test*/) const override { return true; }
  std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) override;

 protected:
  /// A hash of the text without comments and formatting, where pawl can tell which those are.
  [[nodiscard]] virtual std::string hash_of_tests(const std::string& file, const std::string& text) const;
};

}  // namespace pawl
