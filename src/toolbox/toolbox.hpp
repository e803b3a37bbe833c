#pragma once

#include <map>
#include <memory>

#include "base/json.hpp"
#include "frameworks/framework.hpp"
#include "frameworks/judge.hpp"
#include "frameworks/test_reader.hpp"
#include "inputs/target_kind.hpp"
#include "syntax/language.hpp"
#include "toolbox/solo_runs.hpp"

namespace pawl {

/// What the prover needs in order to see a test fail or pass.
class TestRunner {
 public:
  virtual ~TestRunner() = default;

  /// What keeps a framework from running at all becomes the reason of its jobs.
  virtual std::vector<TestRun> run(const Workspace& tree, const std::vector<TestJob>& jobs,
                                   const RunOptions& options) = 0;
};

/// What the runs of one framework can show.
struct Traits {
  PassEvidence evidence;
  bool runs_cases_by_name = false;  ///< Each case that one of its suites reports is a test that can be run by name.
  bool red_shows_entries = true;    ///< Even a failing run shows all the places where a test enters the product.
  bool is_in_a_suite = false;       ///< The project's own command runs just the same.

  [[nodiscard]] bool has_coverage() const { return evidence == PassEvidence::trace; }
};

class PythonRuntime;

/// Every language, framework and kind of target, with the processes that they keep warm.
/// Lists may mix frameworks, and results come in the order asked. Safe to share between threads.
class Toolbox : public TestRunner {
 public:
  explicit Toolbox(const Workspace& checkout);
  ~Toolbox() override;

  [[nodiscard]] TargetKind& kind(const std::string& name) const { return *kinds_.at(name); }
  [[nodiscard]] Strings kind_names() const { return keys_of(kinds_); }
  [[nodiscard]] Framework& framework(const TestSpec& test) const {
    return *frameworks_.at(test.framework_name()).driver;
  }
  [[nodiscard]] TestReader& reader(const TestSpec& test) const { return *frameworks_.at(test.framework_name()).reader; }
  [[nodiscard]] const Traits& traits(const TestSpec& test) const {
    return frameworks_.at(test.framework_name()).traits;
  }
  /// That of its framework, or of the report that its runner has.
  [[nodiscard]] PassEvidence evidence(const Config& config, const TestSpec& test) const;

  /// Says no more than which framework a hand-written test belongs to. Throws if it is none's.
  [[nodiscard]] TestSpec hand_written(const Workspace& tree, const TestRef& test) const;

  /// All of a file, if its runner reports the cases one by one.
  [[nodiscard]] std::optional<TestSpec> suite_of(const Workspace& tree, const std::string& file) const;
  /// The tests of a file that its source does not spell out, if its framework can run those as one suite.
  [[nodiscard]] std::optional<TestSpec> made_at_run_time(const Workspace& tree, const std::string& file) const;
  /// The project's own commands that may run cases from `file`, and reach the files of `product`. See `Framework`.
  [[nodiscard]] std::vector<TestSpec> suites(const Workspace& tree, const std::string& file,
                                             const Strings& product) const;
  [[nodiscard]] bool may_hold_tests(const std::string& file) const;

  /// Whether a plain run would take hand-written tests from the file.
  [[nodiscard]] bool is_test_file(const Workspace& tree, const std::string& file) const;

  /// The tests in one version of a file of hand-written tests. Throws if it does not parse.
  [[nodiscard]] std::vector<ListedTest> list_tests(const std::string& file, const std::string& text) const;

  /// The file without the tests that it holds beside the product; nothing if no file of its kind holds both.
  [[nodiscard]] std::optional<std::string> product_in(const std::string& file, const std::string& text) const;
  /// A hash of the examples in a product file that a runner tests; "" if none does.
  [[nodiscard]] std::string hash_of_examples(const Config& config, const std::string& file,
                                             const std::string& text) const;
  /// The line on which the test is defined; 1 if that cannot be found.
  [[nodiscard]] int line_of(const Workspace& tree, const TestRef& test) const;

  /// Whether the file belongs to a build system.
  [[nodiscard]] static bool is_build_script(const std::string& file);

  /// Null for a file in no language that pawl reads.
  [[nodiscard]] Language* language_of(const std::string& file) const;
  /// Whether a change of the file counts only after a build.
  [[nodiscard]] bool is_compiled(const std::string& file) const;

  /// Nothing for a file that has none, or that does not parse.
  [[nodiscard]] std::optional<Outline> outline(const std::string& file, const std::string& text) const;

  /// The whole binding of each regression: its code, the data files that it names, and its target's bound settings.
  [[nodiscard]] std::vector<BoundTest> bind(const Workspace& tree, const TestSpecs& regressions) const;

  /// Says that a run of these will follow. What goes wrong is left for that run to report.
  void warm_up(const Workspace& tree, const TestSpecs& regressions) const;

  std::vector<TestRun> run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options) override;

  /// Like `run`, but after an interrupt it returns, and the jobs that did not finish are cut short.
  [[nodiscard]] std::vector<TestRun> run_until_interrupted(const Workspace& tree, const std::vector<TestJob>& jobs,
                                                           const RunOptions& options) const;

  /// What coverage.py wrote: whether it has `branch` data, and its `contexts`, each a name and the arcs by file.
  [[nodiscard]] Json read_coverage_data(const fs::path& file) const;

 private:
  struct Entry {
    std::shared_ptr<TestReader> reader;
    std::shared_ptr<Framework> driver;
    Traits traits;
  };

  [[nodiscard]] std::vector<TestRun> run_once(const Workspace& tree, const std::vector<TestJob>& jobs,
                                              const RunOptions& options) const;

  /// The first framework that recognizes this version of the file.
  [[nodiscard]] std::optional<TestSpec> owner_of(const std::string& file, const std::string& text) const;

  std::unique_ptr<PythonRuntime> python_;
  std::map<std::string, std::unique_ptr<TargetKind>> kinds_;
  std::map<std::string, Entry> frameworks_;
  std::vector<std::unique_ptr<Language>> languages_;
  mutable SoloRuns solo_runs_;
};

template <typename Range>
TestSpecs addresses_of(const Range& tests) {
  TestSpecs addresses;
  addresses.reserve(tests.size());
  for (const TestSpec& test : tests) addresses.push_back(&test);
  return addresses;
}

}  // namespace pawl
