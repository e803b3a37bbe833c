#pragma once

#include "adopt/round_tests.hpp"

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
        rounds_(services, adoption, catalog) {}

  /// The tests that each change brought.
  void try_own_tests(const Fixes& fixes);
  /// All others.
  void try_other_tests(const Fixes& fixes);

  /// Of the changes' own tests.
  [[nodiscard]] std::size_t deselected() const { return deselected_; }
  [[nodiscard]] std::size_t gone() const { return rounds_.gone; }

 private:
  using Steps = std::vector<SearchStep>;

  void begin_round(Steps& steps, const std::function<Runnables(SearchStep&)>& choose);
  void run_on_todays_code(Steps& steps, bool expects_red);
  void propose(SearchStep& step, const Sightings& seen, bool is_on_todays_code);
  void prove_proposed(Steps& steps);
  void run_other_rounds(Steps& steps);

  const Services& services_;
  Adoption& adoption_;
  TestCatalog& catalog_;
  const std::vector<Manifest>& known_;
  Findings& result_;
  RoundTests rounds_;
  std::size_t deselected_ = 0;
};

}  // namespace pawl
