#include "base/hash.hpp"
#include "frameworks/native/cpp_binding.hpp"
#include "frameworks/native/readers.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

/// The test is the witness itself, which the harness is called with.
class BareInputs : public TestReader {
 public:
  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return is_cpp_source(file); }
  [[nodiscard]] bool is_whole_file(const TestRef& /*test*/) const override { return true; }
  [[nodiscard]] std::size_t find_definition(const std::string& /*text*/, const TestRef& /*test*/) const override {
    return 0;
  }

  std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) override {
    return bind_each(tree, regressions, [&](CppBinder& binder, const TestSpec& regression, const Strings& harness) {
      const auto input = tree.read(regression.test.file);
      if (!input) return BoundTest();
      BoundTest bound = binder.bind_harness(harness);
      bound.binding.value().parts["test"] = short_hash(*input);
      bound.binding.value().files[regression.test.file] = sha256(*input);
      return bound;
    });
  }
};

}  // namespace

std::unique_ptr<TestReader> make_bare_input_reader() { return std::make_unique<BareInputs>(); }

}  // namespace pawl
