#pragma once

#include "check/fix_undo.hpp"

namespace pawl {

/// Learns which lines the project's tests run, as far as a search for inputs needs that.
class ClosestTests {
 public:
  /// Each fix gets about `time` for the tests that do not name it.
  ClosestTests(const Services& services, Seconds time) : services_(services), time_(time) {}

  /// A few seconds' worth of the tests that run the fix's lines, and then of those that enter its files.
  std::vector<TestRef> to(const FixUndo& fix);

 private:
  struct Test {
    TestRef name;
    LinesByFile lines;
    Seconds seconds = 0;
  };

  void learn(const Strings& files);

  const Services& services_;
  Seconds time_;
  std::optional<Strings> unknown_files_;
  std::vector<Test> tests_;
};

}  // namespace pawl
