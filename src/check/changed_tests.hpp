#pragma once

#include <vector>

#include "check/services.hpp"

namespace pawl {

/// What one change did to the tests.
struct ChangedTests {
  struct Test {
    TestRef place;  ///< After the change.
    std::string body;
  };

  std::vector<Test> tests;  ///< The hand-written ones that it added or edited. One that only moved is neither.
  Strings unread;           ///< The files of the tests' side that it left, and in which no source shows such a test.
  Strings left_out;         ///< Files whose names no manifest can hold.
};

/// A file that does not parse has no tests. Throws if this clone lacks a version of one.
ChangedTests find_changed_tests(const Services& services, const Change& change);

/// Today's hand-written tests whose files did not have their names at `commit`. None if this clone cannot tell.
std::vector<TestRef> find_added_tests(const Services& services, const std::string& commit);

/// Follows tests from an old commit to where they are today.
class TodaysTests {
 public:
  explicit TodaysTests(const Services& services) : services_(services) {}

  /// Nothing for a test that is gone.
  std::optional<TestRef> find(const ChangedTests::Test& old);

 private:
  const std::vector<ListedTest>& tests_in(const std::string& file);

  const Services& services_;
  std::map<std::string, std::vector<ListedTest>> listed_;
  std::optional<Strings> files_;
};

}  // namespace pawl
