#include "base/hash.hpp"
#include "frameworks/native/cpp_binding.hpp"
#include "frameworks/native/frameworks.hpp"

namespace pawl {
namespace {

/// The test is the witness itself, which the harness is called with.
class BareInputs : public NativeFramework {
 public:
  [[nodiscard]] bool recognizes(const std::string& /*file*/, const std::string& /*text*/) const override {
    return false;
  }
  [[nodiscard]] bool is_whole_file(const TestRef& /*test*/) const override { return true; }
  [[nodiscard]] std::size_t find_definition(const std::string& /*text*/, const TestRef& /*test*/) const override {
    return 0;
  }

  std::vector<BoundTest> bind(const Workspace& tree, const std::vector<const Manifest*>& regressions) override {
    CppBinder binder(tree);
    std::vector<BoundTest> bound(regressions.size());
    for (std::size_t i = 0; i < regressions.size(); ++i) {
      const auto target = tree.target_of("native", regressions[i]->target);
      try {
        const auto input = tree.read(regressions[i]->test.file);
        if (!input) continue;
        bound[i] = binder.bind_harness(target ? target->harness : Strings());
        bound[i].binding.value().parts["test"] = short_hash(*input);
        bound[i].binding.value().files[regressions[i]->test.file] = sha256(*input);
      } catch (const Error& error) {
        bound[i].problem = error.what();
      }
    }
    return bound;
  }
};

}  // namespace

std::unique_ptr<Framework> make_bare_inputs() { return std::make_unique<BareInputs>(); }

}  // namespace pawl
