// Counts what became of the named test, and then shows that this very process could have seen it fail.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <cstring>
#include <string>

#include "pawl_runtime.h"

extern "C" int __lsan_do_recoverable_leak_check() __attribute__((weak));

namespace pawl_receipt {

// Commits the fault that the detector is there to catch. Returning means that it did not.
__attribute__((noinline)) inline void provoke(const std::string& detector) {
  volatile int far = 64;
  if (detector == "address") {
    char* block = new char[far];
    far = static_cast<unsigned char>(*static_cast<volatile char*>(block + far));
    delete[] block;
  }
  if (detector == "undefined") far = 1 << far;
  if (detector == "assertion") assert(far == 0);
  if (detector == "leak") {
    char* volatile block = nullptr;
    for (int i = 0; i < far; ++i) block = new char[1];
    if (block != nullptr && __lsan_do_recoverable_leak_check != nullptr && __lsan_do_recoverable_leak_check() != 0)
      _exit(1);
  }
  if (detector == "expectation") {
    // A header that the build forces in may have softened the macros.
    const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
    const int before = result.total_part_count();
    const int near = far + 1;
    EXPECT_EQ(near, near - 1);
    EXPECT_TRUE(near == 0);
    [&] { ASSERT_EQ(near, near - 1); }();
    [&] { ASSERT_TRUE(near == 0); }();
    if (testing::Test::HasFailure() && result.total_part_count() == before + 4) _exit(1);
  }
}

inline bool detector_fires(const std::string& detector) {
  fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    provoke(detector);
    _exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status != 0;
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
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    if (pawl_run != nullptr) pawl_run->busy = 1;
  }

  void OnTestPartResult(const testing::TestPartResult& part) override {
    if (pawl_run == nullptr || !part.failed()) return;
    std::string summary = part.summary();
    for (char& c : summary) c = c == '\n' ? ' ' : c;
    fprintf(stderr, "\npawl: failed\t%s\t%d\t%s\n", part.file_name() == nullptr ? "" : part.file_name(),
            part.line_number(), summary.c_str());
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    if (pawl_run == nullptr) return;
    pawl_run->busy = 0;
    if (!is_named(test, pawl_run->test)) return;
    if (test.result()->Failed()) {
      ++pawl_run->failed;
    } else if (test.result()->Skipped()) {
      ++pawl_run->skipped;
    } else if (++pawl_run->passed == 1 && pawl_run->detector[0] != '\0') {
      pawl_run->detector_fired = detector_fires(pawl_run->detector) ? 1 : 0;
    }
  }
};

static const bool installed = (testing::UnitTest::GetInstance()->listeners().Append(new Listener), true);

}  // namespace pawl_receipt
