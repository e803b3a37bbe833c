#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "failure/failure_report.hpp"
#include "frameworks/test_run.hpp"
#include "model/report.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Lines, counted from 1, that a part of a binding was made from. The part's name says in which file.
struct Span {
  std::string part;
  int first = 0;
  int last = 0;
};

template <typename Tokens>
Span span_of(const std::string& part, const Tokens& tokens) {
  return tokens.empty() ? Span{part} : Span{part, tokens.front().line, tokens.back().last_line};
}

/// A test as it stands in some tree.
struct BoundTest {
  std::optional<Binding> binding = {};  ///< Nothing if the file does not define the test.
  Reason problem = {};                  ///< Why the file cannot be read.
  std::string renamed_to = {};          ///< A test in the file that has the recorded body.
  Strings literals = {};         ///< Strings in the bound code, which may name data files; "*" if it lists a folder.
  std::vector<Span> spans = {};  ///< None for a file that is bound whole.
};

/// A test in some version of a file.
struct ListedTest {
  std::string name;
  std::string body;   ///< A hash of its own code, without its name.
  std::string whole;  ///< A hash of that and of what it uses from the same file.
};

/// How the tests of one framework are named, bound, run and laid on another tree.
/// It never writes to a workspace, and is safe to share between threads.
class Framework {
 public:
  virtual ~Framework() = default;

  /// Raised whenever `bind` gives other hashes for the same files.
  [[nodiscard]] virtual int binder_version() const { return 1; }

  /// Whether a file of this name could hold one of its tests.
  [[nodiscard]] virtual bool may_hold_tests(const std::string& file) const = 0;

  /// Whether the hand-written tests of this version of such a file would be this framework's.
  [[nodiscard]] virtual bool recognizes(const std::string& /*file*/, const std::string& /*text*/) const { return true; }
  /// Whether a plain run would take hand-written tests from a file that it recognizes.
  [[nodiscard]] virtual bool is_test_file(const Workspace& /*tree*/, const std::string& /*file*/) const {
    return false;
  }
  /// For tests that no source file defines: the ways to run all that the project has around `file`, best first. Each
  /// is bound to that file. A later one is for the tests that an earlier one does not pass.
  [[nodiscard]] virtual std::vector<Manifest> suites(const Workspace& /*tree*/, const std::string& /*file*/) const {
    return {};
  }

  /// Whether each case that such a suite reports is a test that can be run by its name.
  [[nodiscard]] virtual bool runs_cases_by_name() const { return false; }

  /// The name under which a test of `text` is stored. That of one case stands for the whole test.
  [[nodiscard]] virtual std::string whole_test_name(const TestRef& given, const std::string& /*text*/) const {
    return given.name;
  }
  /// Whether the test is all of its file.
  [[nodiscard]] virtual bool is_whole_file(const TestRef& /*test*/) const { return false; }
  [[nodiscard]] virtual bool is_switched_off(const std::string& /*name*/) const { return false; }

  /// The offset in `text` at which the test is defined, or npos.
  [[nodiscard]] virtual std::size_t find_definition(const std::string& /*text*/, const TestRef& /*test*/) const {
    return std::string::npos;
  }

  /// Throws if the text does not parse.
  virtual std::vector<ListedTest> list_tests(const std::string& /*file*/, const std::string& /*text*/) { return {}; }

  /// Whether the test differs between two versions of its file only by new rows in its table. Throws as `list_tests`.
  virtual bool only_adds_cases(const TestRef& /*test*/, const std::string& /*old*/, const std::string& /*today*/) {
    return false;
  }

  /// Hashes what each test depends on, settings and data aside. Runs nothing from the repository.
  virtual std::vector<BoundTest> bind(const Workspace& tree, const std::vector<const Manifest*>& regressions) = 0;

  /// Says that a run of such tests will follow, so that its processes can start meanwhile.
  virtual void warm_up(const Workspace& /*tree*/, const std::vector<const Manifest*>& /*regressions*/) {}

  /// Fills `facts`, which has a slot for each job. The slot of a job that an interrupt cuts short stays as it was.
  virtual void run(const Workspace& tree, const std::vector<TestJob>& jobs, const RunOptions& options,
                   std::vector<RunFacts>& facts) = 0;

  /// Whether a run of this test builds in the cache, where only one tree fits at a time.
  [[nodiscard]] virtual bool builds(const Config& config, const Manifest& regression) const = 0;
  [[nodiscard]] virtual bool has_coverage() const { return true; }
  [[nodiscard]] virtual PassEvidence evidence(const Config& /*config*/, const Manifest& /*regression*/) const {
    return PassEvidence::trace;
  }

  /// Whether a failing run shows where the test enters the product, or only a passing one does.
  [[nodiscard]] virtual bool red_shows_entries() const { return true; }

  /// Whether a failure in the test's own code says that a name is not there. That may also be the bug itself.
  enum class Lack { no, maybe, yes };
  [[nodiscard]] virtual Lack lacks_name(const Signature& /*failure*/) const { return Lack::no; }

  /// The test's file without what only other tests need, which may not exist in old code.
  virtual std::string isolate(const Workspace& tree, const TestRef& test) { return tree.read(test.file).value_or(""); }

  /// Where tests are costly to build: those of `files` that hold other tests than `kept`, without them.
  virtual FileTexts without_other_tests(const Workspace& /*tree*/, const std::vector<TestRef>& /*kept*/,
                                        const Strings& /*files*/) {
    return {};
  }

  /// For a file that holds tests beside the product: `code` with the tests of `donor` in place of its own.
  [[nodiscard]] virtual std::optional<std::string> with_tests_of(const std::string& /*file*/,
                                                                 const std::string& /*code*/,
                                                                 const std::string& /*donor*/) const {
    return std::nullopt;
  }
  /// The files that the runner looks for on its way to the test, whether or not they exist.
  [[nodiscard]] virtual Strings runner_files(const TestRef& /*test*/) const { return {}; }
  /// The runner's own part of such a file, which may hold the settings of other tools too.
  [[nodiscard]] virtual std::string runner_settings(const std::string& text) const { return text; }

  /// Whether the file says how the test is built.
  [[nodiscard]] virtual bool is_build_file(const Workspace& /*tree*/, const Manifest& /*regression*/,
                                           const std::string& /*file*/) const {
    return false;
  }
};

}  // namespace pawl
