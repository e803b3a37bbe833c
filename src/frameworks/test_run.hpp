#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "base/clock.hpp"
#include "model/coverage.hpp"
#include "model/reason.hpp"
#include "model/test_spec.hpp"

namespace pawl {

struct TestJob {
  const TestSpec* regression;
  int seed = 1;
  Seconds limit = 60;
  /// No proof will show that it can fail in company, so it needs a process in which no other test ran.
  bool is_alone = false;
  /// If set, a tool that can count it may take this much CPU time for a hang, and need not wait for `limit`.
  Seconds busy_limit = 0;
  /// If not, a tool may spare itself the cost of seeing which functions the test enters.
  bool needs_receipt = true;
};

/// How the tests were chosen. The project's own settings may deselect whatever the user did not name.
enum class Choice { tests, files, folders };

struct RunOptions {
  enum class Isolation {
    by_package,   ///< The tests of one file or package share a process, as in their own tool.
    fresh,        ///< Each test has a process that loaded no other.
    shared,       ///< As few processes as there are cores. Fit for coverage, but not for a verdict.
    one_process,  ///< Together and in the order given, so that tests can affect each other.
  };

  Isolation isolation = Isolation::by_package;
  bool coverage = false;
  bool fail_fast = false;
  bool observe = false;  ///< Fill in `seen`.
  /// Where tests may load sources as they are, a changed tree may keep what was built from today's. Fit for a search,
  /// but not for a verdict.
  bool may_keep_build = false;

  Choice choice = Choice::tests;
};

/// How one case of a test failed: a row, a subtest, or one of the checks of a program that goes on after a failure.
struct FailedCase {
  std::string name;  ///< "" if the tool gives it none.
  Signature failure;
  std::string text = {};      ///< What the failed check said, with the values that it saw and nothing of other cases.
  bool is_value = false;      ///< The text is just the wrong value.
  bool is_told_apart = true;  ///< If not, it is a line that looks like a failure, and may belong to the one before.
};

/// The tests that ran in one process, and so could steer each other. Null for a test that ran alone.
using Company = std::shared_ptr<const std::set<TestRef>>;

/// What a framework saw of one test. It draws no conclusion; `judge` does.
struct RunFacts {
  /// What kept the test from running, or from running to its end.
  std::optional<Reason> obstacle = Reason("cut short", "", Cause::cut_short);
  std::optional<Signature> failure = {};
  bool left_early = false;  ///< The failure is that the process exited in the middle of the test.
  bool failed_in_fixture = false;
  bool is_unreported = false;  ///< The tool ran to its end, and has no such case.
  int passed = 0;              ///< Cases.
  std::set<std::string> passed_cases = {};
  std::set<std::string> skipped_cases = {};
  std::vector<FailedCase> failed_cases = {};  ///< In the order in which they ran. One of them is `failure`.
  Reason absence = {};                        ///< Why a case neither passed nor failed.
  std::string bypass = {};                    ///< How the test missed the code that its receipt names.
  std::string blindness = {};                 ///< Why the detector that its receipt names could not have fired.
  Receipt seen = {};                          ///< What this run would have later ones show.
  bool has_receipt = true;                    ///< Whether `bypass` and `seen` were looked for.

  std::string output = {};  ///< What a test that did not pass printed.
  /// The project's source files that the run is known to have used. They only decide what is built and run again.
  std::set<std::string> loaded = {};
  bool loaded_nothing_else = false;
  bool kept_build = false;  ///< See `may_keep_build`.
  Company company = {};
  Seconds seconds = 0;
  Coverage coverage = {};
};

struct TestRun : RunFacts {
  enum class Outcome { not_run, passed, failed, timed_out, redirected };

  Outcome outcome = Outcome::not_run;
  Reason reason = Reason("cut short", "", Cause::cut_short);

  /// What it said of a write that was refused, if it did not pass.
  std::string refused_write = {};
  Symptoms symptoms = {};  ///< One for each case that failed.

  /// Whether the test ended without failing, whatever it reached.
  [[nodiscard]] bool ended_green() const { return outcome == Outcome::passed || outcome == Outcome::redirected; }
  /// Whether something other than the project's own wish kept it from running.
  [[nodiscard]] bool was_prevented() const {
    return outcome == Outcome::not_run && reason.cause != Cause::deselected && reason.cause != Cause::switched_off;
  }
};

}  // namespace pawl
