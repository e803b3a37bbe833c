#pragma once

#include "frameworks/tools/tool_framework.hpp"

namespace pawl {

/// The tests of node:test, Jest, Vitest and Mocha whose titles stand in their source.
class JavaScriptTests : public ToolFramework {
 public:
  using ToolFramework::ToolFramework;

  [[nodiscard]] Lack lacks_name(const Signature& failure) const override;
  [[nodiscard]] bool is_build_file(const Workspace& tree, const TestSpec& regression,
                                   const std::string& file) const override;

 protected:
  /// What a build makes is git-ignored, and belongs to other sources. So the tests first show whether they need it.
  [[nodiscard]] Setup setup_of(const Workspace& tree, const TestRef& test) const override;
  [[nodiscard]] Driver prepare(const ToolSite& site, const std::vector<TestRef>& all) const override;
};

}  // namespace pawl
