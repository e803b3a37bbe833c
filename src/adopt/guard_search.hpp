#pragma once

#include "adopt/accounts.hpp"

namespace pawl {

/// Finds the tests that guard some fixes: it undoes each, runs what the project runs, and proves what goes red.
/// Names only decide what is tried first.
class GuardSearch {
 public:
  GuardSearch(const Services& services, Adoption& adoption, TestCatalog& catalog, const std::vector<Manifest>& known,
              Findings& result)
      : services_(services),
        adoption_(adoption),
        catalog_(catalog),
        known_(known),
        result_(result),
        todays_(services) {}

  /// The tests that each change added or edited, and then those that may read the data that it brought.
  void try_own_tests(const Fixes& fixes);
  /// All others.
  void try_other_tests(const Fixes& fixes);

  std::size_t deselected = 0;  ///< Of the changes' own tests.
  std::size_t gone = 0;

 private:
  struct Step;
  using Steps = std::vector<Step>;
  enum class Round { sources, detectors, readers, commands, rest };

  Runnables tests_in_sources(Step& step);
  Runnables tests_of_round(Step& step, Round round);
  void begin_round(Steps& steps, const std::function<Runnables(Step&)>& choose);
  void run_on_todays_code(Steps& steps, bool expects_red);
  void run_on_old_code(Step& step, Round round);
  void propose(Step& step, const Sightings& seen, bool is_on_todays_code);
  void prove_proposed(Steps& steps);
  void note_result(Step& step, const Candidate& candidate);
  void note_unanswered(Step& step, Round round);
  void record_passed_over(Step& step);
  Step open_step(Fix& fix, bool is_own);

  const Services& services_;
  Adoption& adoption_;
  TestCatalog& catalog_;
  const std::vector<Manifest>& known_;
  Findings& result_;
  TodaysTests todays_;
};

}  // namespace pawl
