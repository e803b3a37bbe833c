#include "failure/run_environment.hpp"

#include <fmt/format.h>

namespace pawl {

Environment sanitizer_environment(bool symbolize, int exit_code) {
  const std::string common =
      fmt::format("halt_on_error=1:exitcode={}:color=never:symbolize={}", exit_code, symbolize ? 1 : 0);
  const std::string signals = ":handle_abort=1:handle_sigill=1:handle_sigtrap=1";
  return {{"ASAN_OPTIONS", common + signals + ":detect_stack_use_after_return=1:print_legend=0"},
          {"UBSAN_OPTIONS", common + signals + ":print_stacktrace=1:print_summary=1:report_error_type=1"},
          {"LSAN_OPTIONS", "print_suppressions=1"},
          {"MSAN_OPTIONS", common + signals},
          {"TSAN_OPTIONS", common + signals + ":die_after_fork=0"}};
}

Environment steady_environment(int seed) {
  return {{"PAWL_SEED", std::to_string(seed)},
          {"PYTHONHASHSEED", std::to_string(seed)},
          {"PYTHONDONTWRITEBYTECODE", "1"},
          {"PYTHONOPTIMIZE", std::nullopt},
          {"PYTHON_COLORS", "0"},
          {"RUST_BACKTRACE", "1"},
          {"RUST_LIB_BACKTRACE", "0"},
          {"RUST_TEST_*", std::nullopt},
          {"GOTRACEBACK", std::nullopt},
          {"NODE_OPTIONS", "--stack-trace-limit=100"},
          {"NODE_TEST_CONTEXT", std::nullopt},
          {"FORCE_COLOR", std::nullopt},
          {"LC_ALL", "C.UTF-8"},
          {"LANGUAGE", std::nullopt},
          {"GIT_OPTIONAL_LOCKS", "0"},
          {"CDPATH", std::nullopt},
          {"BASH_*", std::nullopt}};
}

}  // namespace pawl
