#pragma once

#include <optional>

#include "adopt/experiment.hpp"
#include "check/services.hpp"
#include "gaps/fix_undo.hpp"

namespace pawl {

/// The project's tests that pass today, with the lines that each of them runs.
class TodaysSuite {
 public:
  /// `paths` are the folders, files or tests to keep to. Generated regressions count as tests.
  TodaysSuite(const Services& services, Strings paths, const std::vector<Manifest>& generated)
      : services_(services), paths_(std::move(paths)), generated_(generated.begin(), generated.end()) {}

  /// From now on, each fix gets about this long for getting to know the tests that do not name it.
  void limit_distant_tests(Seconds time) { time_per_fix_ = time; }

  struct Trial {
    struct Red {
      TestSpec test;
      Signature failure;
    };

    std::vector<Red> red;  ///< The quickest first.
    std::size_t tried = 0;
    Reason doubt;  ///< Why a test that could reach the lines gave no answer.
  };

  /// Runs the tests that could reach the lines of the fix, with the fix undone. Those that name it come first, and
  /// spare the others if one of them fails.
  Trial run_without(const FixUndo& fix);

  /// A few seconds' worth of the tests that enter the fix's functions, and then of those that enter its files.
  std::vector<TestRef> closest_to(const FixUndo& fix) const;

 private:
  struct Test {
    TestSpec spec;
    TestRun today;
  };

  [[nodiscard]] bool is_wanted(const TestRef& test) const;
  /// Runs the tests of these files on today's code, which takes them off the list of unknown ones.
  void learn(const Strings& files);
  /// Among the known tests, from the one at `first` on.
  [[nodiscard]] std::vector<const Test*> entering(const FixUndo& fix, std::size_t first) const;
  void try_tests(const FixUndo& fix, std::size_t first, Trial& trial) const;
  /// Tries what the project's own command runs and no source file shows.
  void try_own_command(const FixUndo& fix, Trial& trial);
  void run_undone(const FixUndo& fix, const std::vector<TestJob>& jobs, Trial& trial) const;

  const Services& services_;
  Strings paths_;
  std::vector<TestSpec> generated_;
  std::optional<Strings> unknown_files_;
  std::vector<Test> tests_;
  Experiments own_commands_{services_, [](const TestRef&) { return true; }};

  bool has_unwanted_ = false;
  Seconds time_per_fix_ = 0;  ///< No limit if 0.
};

}  // namespace pawl
