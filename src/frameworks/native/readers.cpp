#include "frameworks/native/readers.hpp"

#include "base/parallel.hpp"
#include "frameworks/native/cpp_binding.hpp"

namespace pawl {

std::vector<BoundTest> bind_each(
    const Workspace& tree, const TestSpecs& regressions,
    const std::function<BoundTest(CppBinder&, const TestSpec&, const Strings& harness)>& bind) {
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
