#include "frameworks/native/frameworks.hpp"

#include "base/json.hpp"
#include "base/parallel.hpp"
#include "build/builder.hpp"
#include "frameworks/native/cpp_binding.hpp"
#include "frameworks/native/test_runs.hpp"
#include "store/manifest_file.hpp"
#include "tree/file_types.hpp"

namespace pawl {

namespace {

const TargetConfig& build_target_of(const Config& config, const Manifest& regression) {
  const auto found = config.targets.find(regression.target);
  return found == config.targets.end() ? config.adopted : found->second;
}

}  // namespace

bool NativeFramework::may_hold_tests(const std::string& file) const { return is_cpp_source(file); }

void NativeFramework::run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
                          std::vector<RunFacts>& facts) {
  run_native_jobs(tree, jobs, options, facts);
}

bool NativeFramework::is_build_file(const Workspace& tree, const Manifest& regression, const std::string& file) const {
  if (is_regression_file(tree.config, file)) return false;
  const Strings& build = build_target_of(tree.config, regression).build;
  if (!build.empty()) return is_build_script(file) || runs_script(build, file);
  return is_cmake_file(file) || (regression.adopted() && fs::path(file).filename().native().starts_with("meson"));
}

std::vector<BoundTest> bind_each(
    const Workspace& tree, const std::vector<const Manifest*>& regressions,
    const std::function<BoundTest(CppBinder&, const Manifest&, const Strings& harness)>& bind) {
  CppBinder binder(tree);
  std::vector<BoundTest> bound(regressions.size());
  parallel_for(regressions.size(), tree.threads, [&](std::size_t i) {
    const auto target = tree.target_of("native", regressions[i]->target);
    try {
      bound[i] = bind(binder, *regressions[i], target ? target->harness : Strings());
    } catch (const Error& error) {
      bound[i].problem = error.what();
    }
  });
  return bound;
}

}  // namespace pawl
