#pragma once

#include "adopt/search_step.hpp"

namespace pawl {

/// Chooses the tests to try for a fix in each round.
class RoundTests {
 public:
  RoundTests(const Services& services, const Adoption& adoption, TestCatalog& catalog)
      : services_(services), adoption_(adoption), catalog_(catalog), todays_(services) {}

  /// Finds what the change brought on the tests' side.
  [[nodiscard]] SearchStep open_own_step(Fix& fix) const;
  /// Those that the change added or edited, and then those that may read the data that it brought.
  Runnables own_tests(SearchStep& step, Round round);
  Runnables other_tests(const Fix& fix, Round round);

  std::size_t gone = 0;  ///< Of the changes' own tests.

 private:
  Runnables tests_in_sources(SearchStep& step);
  /// Without the tests that only run as a part of a suite.
  Runnables single_tests(const Strings& files);

  const Services& services_;
  const Adoption& adoption_;
  TestCatalog& catalog_;
  TodaysTests todays_;
};

}  // namespace pawl
