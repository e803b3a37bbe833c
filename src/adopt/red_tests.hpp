#pragma once

#include "adopt/test_catalog.hpp"
#include "undo/undo.hpp"

namespace pawl {

/// What tests that pass today did without a change.
struct Sightings {
  struct Red {
    TestSpec test;
    Signature failure;
    const Runnable* source;
    TestRun run = {};  ///< If it was the test's own, and a proof can use it.
  };

  std::vector<Red> red;
  std::set<const Runnable*> green;
  std::map<const Runnable*, Reason> no_answer;  ///< They did not run, or stopped at a name that is not there.
  std::string complaints;                       ///< All that those said.
};

/// Some tests, to be run on today's code with some hunks undone.
struct Trial {
  std::vector<PlacedHunk> hunks;
  Runnables tests;
  Sightings seen = {};
};

/// Runs the tests in `tree`.
Sightings find_red_tests(const Services& services, const Workspace& tree, const Runnables& tests);

/// For a trial in which tests will fail. Where they see the change with no new build, there is none.
void find_expected_reds(const Services& services, Trial& trial);

/// For trials in which few tests will fail. They share a copy, and part only for the tests that do not pass there.
void find_red_tests(const Services& services, const std::vector<Trial*>& trials);

}  // namespace pawl
