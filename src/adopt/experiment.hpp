#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "adopt/adoption.hpp"
#include "check/changed_tests.hpp"

namespace pawl {

/// Finds the tests of a change that no source file shows, such as a new row, data file or seed: it undoes the change,
/// runs what the project runs, and sees what goes red. Names only decide what is tried first.
class Experiments {
 public:
  using IsWanted = std::function<bool(const TestRef&)>;
  Experiments(const Services& services, IsWanted is_wanted) : services_(services), is_wanted_(std::move(is_wanted)) {}

  struct Result {
    std::vector<Candidate> candidates;      ///< Red without the change and green with it, the likeliest first.
    std::optional<PassedOver> passed_over;  ///< If tests were run and there is no candidate.
  };
  /// `tried` are the tests that the sources show for the change, none of which is proved.
  Result run(const Change& change, const ChangedTests& brought, const std::vector<Candidate>& tried);

  /// Whether some test was seen to run.
  [[nodiscard]] bool has_run_a_test() const { return has_run_a_test_; }
  /// A file of tests that a change touched, or "", and what kept each of the project's commands from running.
  [[nodiscard]] const std::string& example_file() const { return example_file_; }
  [[nodiscard]] Strings obstacles() const { return {obstacles_.begin(), obstacles_.end()}; }

  /// Tests to be run together.
  struct Round {
    std::vector<TestSpec> tests;
    Seconds limit = 0;        ///< 0 for their usual one.
    bool is_by_undo = false;  ///< The commits around the change cannot prove them, or only at a high cost.
    bool passes_today = false;
  };
  /// The tests of the project's own commands that pass today, each bound to the one of `files` that it is most like.
  Round passing_suites(const Strings& files, const Strings& product);
  /// The cases that a runner reports for those files, and that pass today.
  Round reported_cases(const Strings& files, const Strings& product);

 private:
  using MakeRound = std::function<Round()>;

  std::vector<MakeRound> plan(const Strings& files, const Strings& product, const std::vector<Candidate>& tried);
  Round tests_in(const Strings& files);
  const TestRun& run_today(const TestSpec& suite);
  const Strings& test_files();
  void try_round(const Change& change, const Strings& product, const Round& round, Result& result);

  const Services& services_;
  IsWanted is_wanted_;
  std::optional<Strings> test_files_;
  std::map<Strings, TestRun> suite_runs_;
  bool has_run_a_test_ = false;
  std::string example_file_;
  std::set<std::string> obstacles_;
};

}  // namespace pawl
