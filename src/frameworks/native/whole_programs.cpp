#include <re2/re2.h>

#include "frameworks/native/cpp_binding.hpp"
#include "frameworks/native/readers.hpp"
#include "syntax/cpp_source.hpp"
#include "tree/file_types.hpp"

namespace pawl {
namespace {

constexpr const char* whole_program = "main";

/// Frameworks whose test is all of its file.
class PlainTests : public TestReader {
 public:
  [[nodiscard]] bool may_hold_tests(const std::string& file) const override { return is_cpp_source(file); }
  [[nodiscard]] bool is_whole_file(const TestRef& /*test*/) const override { return true; }

  std::vector<ListedTest> list_tests(const std::string& /*file*/, const std::string& text) override {
    const std::string hash = short_hash(spell(tokenize_cpp(text)));
    return {{whole_program, hash, hash}};
  }

  std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) override {
    return bind_each(tree, regressions, [](CppBinder& binder, const TestSpec& regression, const Strings& harness) {
      return binder.bind_program(regression.test.file, harness);
    });
  }
};

class TestPrograms : public PlainTests {
 public:
  [[nodiscard]] bool is_test_file(const Workspace& tree, const std::string& file) const override {
    static const RE2 has_tests(
        R"(\bmain\s*\([^;{]*\)\s*\{|\b(START_TEST|RUN_TEST|BOOST_AUTO_TEST_CASE|TEST|Test)\s*\()", RE2::Latin1);
    static const RE2 only_starts_tests("RUN_ALL_TESTS|Catch::Session|doctest::Context|LLVMFuzzerTestOneInput",
                                       RE2::Latin1);
    const std::string text = tree.state(file).bytes;
    return (tree.config.layout.is_test_side(file) || contains(slug(fs::path(file).filename().native()), "test")) &&
           RE2::PartialMatch(text, has_tests) && !RE2::PartialMatch(text, only_starts_tests);
  }

  [[nodiscard]] std::string whole_test_name(const TestRef& given, const std::string& /*text*/) const override {
    if (given.name.empty() || given.name == whole_program) return given.name;
    throw Error(
        given.file +
            " defines no test of GoogleTest, Catch2 or doctest, and pawl knows no other framework's tests by name",
        "name the file alone, to adopt the whole program that CTest or Meson runs; or add a runner to pawl.json: " +
            runner_example(given.file));
  }
};

}  // namespace

std::unique_ptr<TestReader> make_plain_test_reader() { return std::make_unique<PlainTests>(); }

std::unique_ptr<TestReader> make_program_reader() { return std::make_unique<TestPrograms>(); }

}  // namespace pawl
