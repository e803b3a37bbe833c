#include "frameworks/pytest/test_times.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "frameworks/judge.hpp"

namespace pawl {
namespace {

TEST(TestTimes, SlowTestsOfTheLastRunAreSharedOut) {
  const TempDir folder;
  ::setenv("PAWL_CACHE_DIR", (folder.path() / "cache").c_str(), 1);
  const Workspace tree{.root = folder.path(), .top = folder.path()};
  const std::vector<TestSpec> tests{{.id = "a"}, {.id = "b"}, {.id = "c"}, {.id = "d"}};
  std::vector<TestJob> jobs;
  jobs.reserve(tests.size());
  for (const auto& test : tests) jobs.push_back({&test, first_seed, 1});
  const auto divided = [&](const Workspace& where) { return TestTimes(where).divide(jobs, {0, 1, 2, 3}, 2); };
  const std::vector<Positions> by_count{{0, 1}, {2, 3}};
  EXPECT_EQ(divided(tree), by_count);

  std::vector<RunFacts> facts(jobs.size());
  facts[0].seconds = facts[1].seconds = 1;
  TestTimes(tree).save(jobs, facts);
  EXPECT_EQ(divided(tree), (std::vector<Positions>{{0}, {1, 2, 3}}));
  EXPECT_EQ(divided(tree.trial({{"a.py", {"old"}}})), by_count);
  ::unsetenv("PAWL_CACHE_DIR");
}

}  // namespace
}  // namespace pawl
