#pragma once

#include <functional>
#include <memory>

#include "frameworks/framework.hpp"

namespace pawl {

/// What the frameworks of C and C++ share: pawl builds their programs, with its sanitizers.
class NativeFramework : public Framework {
 public:
  [[nodiscard]] bool may_hold_tests(const std::string& file) const override;
  void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
           std::vector<RunFacts>& facts) final;
  [[nodiscard]] bool builds(const Config& /*config*/, const Manifest& /*regression*/) const final { return true; }
  [[nodiscard]] bool is_build_file(const Workspace& tree, const Manifest& regression,
                                   const std::string& file) const final;
};

class CppBinder;

/// Binds each test, given the harness of its target. What keeps one from being bound is its problem alone.
std::vector<BoundTest> bind_each(
    const Workspace& tree, const std::vector<const Manifest*>& regressions,
    const std::function<BoundTest(CppBinder&, const Manifest&, const Strings& harness)>& bind);

std::unique_ptr<Framework> make_gtest_framework();
/// Catch2 and doctest.
std::unique_ptr<Framework> make_titled_framework();
/// Generated tests that have their own main().
std::unique_ptr<Framework> make_plain_tests();
/// Inputs in a folder that the project replays, which need no code of their own.
std::unique_ptr<Framework> make_bare_inputs();
/// Whole programs that CTest or Meson runs.
std::unique_ptr<Framework> make_test_programs();
/// The tests that CTest or Meson has by name, whatever they run.
std::unique_ptr<Framework> make_registered_tests();

/// As a name, each registered test.
inline constexpr const char* all_registered = "*";
/// In a receipt, for a test that does not pass under the sanitizers.
inline constexpr const char* no_sanitizers = "a build without sanitizers";

}  // namespace pawl
