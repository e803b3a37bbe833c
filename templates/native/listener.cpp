// Counts what became of the named test, and then shows that this very process could have seen it fail.
#include <gtest/gtest.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <string>

#include "pawl_runtime.h"

// Lets the server run one test after another in a single process.
extern "C" void pawl_select(const char* argument) { testing::GTEST_FLAG(filter) = strchr(argument, '=') + 1; }

namespace pawl_receipt {

inline void provoke(const char* detector) {
  if (strcmp(detector, "expectation") != 0) return pawl_provoke(detector);
  // A header that the build forces in may have softened the macros.
  const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  const int before = result.total_part_count();
  const int near = getpid();
  EXPECT_EQ(near, near - 1);
  EXPECT_TRUE(near == 0);
  [&] { ASSERT_EQ(near, near - 1); }();
  [&] { ASSERT_TRUE(near == 0); }();
  if (testing::Test::HasFailure() && result.total_part_count() == before + 4) _exit(1);
}

// A death test asks how its child died, so there the sanitizers must leave signals alone.
inline void let_children_die_by_signals() {
  pthread_atfork(nullptr, nullptr, [] {
    for (const int number : {SIGABRT, SIGILL, SIGTRAP}) signal(number, SIG_DFL);
  });
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS"}) {
    const std::string options = getenv(name) == nullptr ? "" : getenv(name);
    setenv(name, (options + ":handle_abort=0:handle_sigill=0:handle_sigtrap=0").c_str(), 1);
  }
}

// A parametrised test is named Prefix/Suite.Name/1, and a typed one Suite/1.Name.
inline bool is_named(const testing::TestInfo& test, const std::string& wanted) {
  const std::string suite = std::string("/") + test.test_suite_name() + "/";
  const std::string name = test.name();
  const size_t dot = wanted.find('.');
  return suite.find("/" + wanted.substr(0, dot) + "/") != std::string::npos &&
         name.substr(0, name.find('/')) == wanted.substr(dot + 1);
}

class Listener : public testing::EmptyTestEventListener {
  std::string name_;  // GoogleTest holds its lock while it reports a check, so it cannot be asked then.

  void OnTestStart(const testing::TestInfo& test) override {
    if (pawl_run == nullptr) return;
    name_ = std::string(test.test_suite_name()) + "." + test.name();
    static const bool prepared = (let_children_die_by_signals(), true);
    pawl_run->busy = prepared ? 1 : 0;
  }

  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (pawl_run == nullptr || !part.failed()) return;
    std::string summary = part.summary();
    for (char& c : summary) c = c == '\n' ? ' ' : c;
    fprintf(stderr, "\npawl: failed\t%s\t%s\t%d\t%s\n", name_.c_str(),
            part.file_name() == nullptr ? "" : part.file_name(), part.line_number(), summary.c_str());
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    if (pawl_run == nullptr) return;
    pawl_run->busy = 0;
    if (!is_named(test, pawl_run->test)) return;
    if (!test.result()->Failed())
      fprintf(stderr, "\npawl: %s\t%s\n", test.result()->Skipped() ? "skipped" : "passed", name_.c_str());
    if (test.result()->Failed()) {
      ++pawl_run->failed;
    } else if (test.result()->Skipped()) {
      ++pawl_run->skipped;
    } else if (++pawl_run->passed == 1) {
      pawl_try_detector(provoke);
    }
  }
};

static const bool installed = (testing::UnitTest::GetInstance()->listeners().Append(new Listener), true);

}  // namespace pawl_receipt
