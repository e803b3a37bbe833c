#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "trace/symbolizer.hpp"

namespace pawl {

/// One forked run of a program; see templates/native/server.cpp.
struct ForkedRun {
  Completed process;
  bool served = false;  ///< Whether the program got as far as main().
  int target_calls = 0;
  int passed = 0;
  int failed = 0;
  int skipped = 0;
  bool detector_fired = false;
  bool returned = false;
  std::vector<std::pair<std::string, FailureReport>> failed_checks;  ///< Each with the name of its case.
  Strings passed_cases;
  Strings skipped_cases;
  Strings modules;
  std::vector<Address> blocks;  ///< In the order in which they were first executed.
};

struct ForkRequest {
  Strings arguments;
  bool check_leaks = true;
  bool record_blocks = false;
  int seed = 1;
  std::string detector = {};
  std::string test = {};
  bool in_process = false;  ///< In the server itself, after the earlier ones. Only for a program that has the listener.
};

/// Keeps a program started, and runs its main() in a fork for each request.
class ForkServer {
 public:
  ForkServer(const Program& program, std::size_t memory_mb);

  /// What happened before main().
  ForkedRun start();
  ForkedRun run(const ForkRequest& request, Seconds limit);

 private:
  std::string program_;
  WorkerPool pool_;
};

/// The signature of a run that failed; nothing if it did not.
std::optional<Signature> sign_run(const ForkedRun& run, Symbolizer& symbols, const Strings& skip_frames);

}  // namespace pawl
