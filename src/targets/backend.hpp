#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/coverage.hpp"
#include "model/finding.hpp"
#include "store/workspace.hpp"
#include "targets/cpp_tokens.hpp"

namespace pawl {

/// What one run of one input showed.
struct Observation {
  enum class Nature {
    defect,
    expected,  ///< A documented precondition.
    harness,   ///< The set-up failed, not the code under test.
    inferred,  ///< A property that nobody declared.
  };

  std::optional<Signature> failure = {};
  Nature nature = Nature::defect;
  std::string note = {};      ///< Why it is no defect.
  std::string property = {};  ///< The property that was being checked.
  std::string log = {};
};

struct ProbeOptions {
  Seconds limit;
  bool check_leaks = true;  ///< Looking for leaks costs more than most runs.
};

struct SearchOptions {
  Seconds time = 10;
  int seed = 1;
  std::vector<Input> corpus;
  std::string callable;
  Strings exclude;
  std::string submodule;  ///< The part of a Python package to keep to.
};

struct SearchResult {
  std::vector<Input> candidates;  ///< Inputs that may fail; triage decides.
  Strings notes;                  ///< How far the search went. Each follows the target's name and a colon.
};

/// One target, built on first use and kept warm. It may hold the build's lock, so let it go before running tests.
class Subject {
 public:
  virtual ~Subject() = default;

  /// Builds the target. Throws an Error that says why it cannot run.
  virtual void prepare() = 0;

  /// Why no test could be written for inputs of `callable`, whatever they show. Throws if there is no such callable.
  virtual std::optional<Error> why_not_ready(const std::string& callable) {
    if (callable.empty()) return std::nullopt;
    throw Error("only a Python target has callables", "leave out ':" + callable + "'");
  }

  /// The input in the form in which it is stored. Throws if it cannot be an input of this target.
  virtual Input normalize(Input input) { return input; }

  /// Whether inputs are JSON and nothing else.
  [[nodiscard]] virtual bool takes_json_only() const { return false; }

  /// Runs one input in a process of its own. Safe to call from several threads after `prepare`.
  virtual Observation probe(const Input& input, const ProbeOptions& options) = 0;

  /// An observation's log as it is stored for people.
  virtual std::string readable_log(const std::string& log) { return log; }

  virtual SearchResult search(const SearchOptions& options) = 0;

  /// Fills in where the regression's test and witness go.
  virtual void place(Manifest& manifest) const = 0;

  /// The text of the test. With `pin`, it also asserts what the witness does today.
  virtual std::string render(const Manifest& manifest, const std::string& witness, bool pin) = 0;
};

/// A test as it stands today.
struct BoundTest {
  std::optional<Binding> binding = {};  ///< Nothing if the file does not define the test.
  std::string problem = {};             ///< Why the file cannot be read.
  std::string renamed_to = {};          ///< A test in the file that has the recorded body.
  Strings literals = {};  ///< Strings in the bound code, which may name data files; "*" if it lists a folder.
};

struct TestJob {
  const Manifest* regression;
  int seed = 1;
  Seconds limit = 60;
};

struct TestRun {
  enum class Outcome { not_run, passed, failed, timed_out, redirected };

  Outcome outcome = Outcome::not_run;
  std::string reason = "cut short";
  std::optional<Signature> failure = {};
  bool failed_in_fixture = false;
  bool skipped_cases = false;
  Receipt seen = {};  ///< What this run would have later ones show.
  Seconds seconds = 0;
  Coverage coverage = {};
};

struct RunOptions {
  enum class Isolation {
    batched,      ///< As few processes as there are cores.
    one_process,  ///< Together and in the order given, so that tests can affect each other.
    forked,       ///< No test sees what another left behind.
    fresh,        ///< Each test has a process that loaded no other.
  };

  Isolation isolation = Isolation::batched;
  bool coverage = false;
  bool fail_fast = false;
  bool observe = false;  ///< Fill in `seen` for failing runs.
};

/// What pawl needs from one kind of target. A backend reads its workspace and never writes to it.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::unique_ptr<Subject> open(const TargetConfig& target) = 0;

  /// The settings that decide what counts as a failure of this regression, as text by name.
  [[nodiscard]] virtual std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                          const Call& call) const = 0;

  /// Hashes what each test depends on, settings aside. Runs nothing from the repository.
  virtual std::vector<BoundTest> bind(const std::vector<const Manifest*>& regressions) = 0;

  /// Fills `runs`, which has a slot for each job. A job that an interrupt keeps from finishing keeps its slot as it
  /// was.
  virtual void run(const std::vector<TestJob>& jobs, const RunOptions& options, std::vector<TestRun>& runs) = 0;

  /// The names of the tests that `file` defines.
  virtual Strings list_tests(const std::string& /*file*/) { return {}; }

  /// The file without what only other tests need, which may not exist in old code.
  virtual std::string isolate(const std::string& file, const Strings& tests) = 0;

  /// The operators, numbers and words of a source file.
  virtual Tokens tokenize(const std::string& text) { return tokenize_cpp(text); }

  /// Nothing for a text that is not in this kind's language.
  virtual std::optional<Outline> outline(const std::string& /*path*/, const std::string& /*text*/) { return {}; }
};

}  // namespace pawl
