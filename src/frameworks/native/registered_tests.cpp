#include "build/build.hpp"
#include "frameworks/native/frameworks.hpp"
#include "frameworks/whole_files.hpp"

namespace pawl {
namespace {

/// No source defines such a test, so it is bound to a file that its fix brought or edited, such as one of cases.
class RegisteredTests : public NativeFramework {
 public:
  [[nodiscard]] bool may_hold_tests(const std::string& /*file*/) const override { return false; }
  [[nodiscard]] bool is_whole_file(const TestRef& /*test*/) const override { return true; }
  [[nodiscard]] bool runs_cases_by_name() const override { return true; }
  [[nodiscard]] bool has_coverage() const override { return false; }
  [[nodiscard]] PassEvidence evidence(const Config& /*config*/, const Manifest& /*regression*/) const override {
    return PassEvidence::proof;
  }
  [[nodiscard]] std::size_t find_definition(const std::string& text, const TestRef& /*test*/) const override {
    return text.empty() ? std::string::npos : 0;
  }

  [[nodiscard]] std::vector<Manifest> suites(const Workspace& tree, const std::string& file) const override {
    if (!project_around(tree, file, "CMakeLists.txt") && !project_around(tree, file, "meson.build")) return {};
    std::vector<Manifest> found{{.kind = "native", .framework = "registered", .test = {file, all_registered}}};
    if (!tree.config.adopted.sanitizers.empty())
      found.emplace_back(Manifest(found.front())).receipt.allowed = {no_sanitizers};
    return found;
  }

  std::vector<BoundTest> bind(const Workspace& tree, const std::vector<const Manifest*>& regressions) override {
    return bind_whole_files(tree, regressions);
  }
};

}  // namespace

std::unique_ptr<Framework> make_registered_tests() { return std::make_unique<RegisteredTests>(); }

}  // namespace pawl
