#pragma once

#include <deque>

#include "adopt/adoption.hpp"

namespace pawl {

/// Something that can be run: a test, or a suite that reports its cases.
struct Runnable {
  TestSpec spec;
  Choice choice = Choice::folders;
  bool has_cases = false;   ///< Each case that it reports is a test.
  bool is_command = false;  ///< One of the project's own, which belongs to no file.

  std::optional<TestRun> today = {};
  std::set<std::string> passing = {};  ///< Its cases that pass today.
  Runnable* fallback = nullptr;        ///< The same suite with fewer sanitizers, for the cases that do not.

  [[nodiscard]] bool passes_today() const { return has_cases ? !passing.empty() : today && today->ended_green(); }
};

using Runnables = std::vector<Runnable*>;

/// Today's tests, as far as the user asked for them. Each is listed and run only when it is needed, and only once.
class TestCatalog {
 public:
  /// `paths` are the folders, files or tests to keep to. Generated regressions count as tests.
  TestCatalog(const Services& services, const Adoption& adoption, const Strings& paths,
              const std::vector<Manifest>& generated);

  /// How the user chose the test, if at all. A test with no name stands for any of its file.
  [[nodiscard]] std::optional<Choice> choice_of(const TestRef& test) const;
  [[nodiscard]] bool is_whole() const { return folders_ == Strings{"."}; }

  const Strings& test_files();
  /// Those, and the helpers and data around them that no target has for its harness or corpus.
  Strings test_side();
  /// The test, or the suite that reports it.
  Runnables named(const TestRef& test);
  Runnables in_files(const Strings& files);
  /// The pytest tests that a factory or an imported class makes, as a suite for each file that has some.
  Runnables made_at_run_time();
  [[nodiscard]] const Runnables& generated() const { return generated_; }
  /// The best of the project's own commands that may run `file` and reach `product`. They have been run today.
  /// A command that gives only an exit code is left out unless `may_be_whole`.
  Runnables own_commands(const std::string& file, const Strings& product, bool may_be_whole);
  /// The same for the project as a whole. `make check` adds little to tests that could be run one by one.
  Runnables other_commands(const Strings& product);
  /// The files of the tests' side that the build files of a command name, or else those build files.
  Strings files_behind(const TestSpec& command);

  /// Each of them that may see more in `code` under a detector, with that detector.
  Runnables under_detectors(const Runnables& tests, const std::string& code);

  /// Runs those that have not run yet. Returns those that pass, at least in part.
  Runnables passing_today(const Runnables& tests);

  [[nodiscard]] bool has_seen_a_pass() const;
  /// Why tests did not pass today.
  [[nodiscard]] std::vector<Reason> obstacles() const;

 private:
  Runnable* add(TestSpec spec, bool has_cases);
  Runnables list_file(const std::string& file);
  void run_today(const Runnables& tests);

  const Services& services_;
  const Adoption& adoption_;
  Strings folders_;
  std::set<TestRef> named_;
  std::optional<Strings> test_files_;
  std::deque<Runnable> all_;
  std::vector<Reason> unreadable_;
  Runnables generated_;
  std::optional<Runnables> made_at_run_time_;
  std::map<std::string, Runnables> by_file_;
  std::map<Strings, Runnable*> commands_;
};

}  // namespace pawl
