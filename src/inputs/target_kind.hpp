#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inputs/aim.hpp"
#include "model/finding.hpp"
#include "model/reason.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// What one run of one input showed.
struct Observation {
  enum class Nature {
    defect,
    expected,  ///< A documented precondition.
    harness,   ///< The set-up failed, not the code under test.
    refusal,   ///< The code turned the input down on purpose, though nothing says that it may.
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
  Strings left_out = {};          ///< Likewise, for each callable that it could not try.
};

/// What `prepare` throws if there is no code of the target's name at all.
struct NoSuchTarget : Error {
  using Error::Error;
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

  /// Tries inputs that passed with a second detector. Returns whether one failed there; `probe` then uses it too.
  virtual bool look_closer(const std::vector<Input>& /*passing*/) { return false; }
  /// An observation's log as it is stored for people.
  virtual std::string readable_log(const std::string& log) { return log; }

  virtual SearchResult search(const SearchOptions& options) = 0;

  /// False only if the target is known to run none of these files.
  virtual bool may_reach(const Strings& /*files*/) { return true; }

  /// The project's files in which an input runs code, where that can be seen.
  virtual std::optional<Strings> files_run_by(const Input& /*input*/) { return std::nullopt; }

  /// On code with a fix undone: searches for inputs that tell it from `today`, which is the same target.
  virtual Contrast contrast(Subject& today, const Aim& aim, const SearchOptions& options) = 0;

  /// Fills in where the regression's test and witness go, and what runs them.
  virtual void place(TestSpec& regression, const std::string& witness) = 0;

  /// The text of the test. With `pin`, it also asserts what the witness does today.
  virtual std::string render(const TestSpec& regression, const std::string& witness, bool pin) = 0;
};

/// A tool that `doctor` looks for.
struct Requirement {
  std::string name;
  bool is_optional = false;  ///< Only some commands need it.
  std::string remedy;
  std::function<std::string()> probe;  ///< Says what was found, or throws.
};

/// How the inputs of one kind of target are run, searched for and turned into tests.
class TargetKind {
 public:
  virtual ~TargetKind() = default;

  /// `tree` must outlive the result.
  virtual std::unique_ptr<Subject> open(const Workspace& tree, const TargetConfig& target) = 0;

  /// The settings that decide what counts as a failure of this regression, as text by name.
  [[nodiscard]] virtual std::map<std::string, std::string> bound_settings(const TargetConfig& target,
                                                                          const TestSpec& regression) const = 0;

  /// The bytes of a witness that count towards its hash.
  [[nodiscard]] virtual std::string significant(const std::string& witness) const { return witness; }

  /// Whether a generated test finds the project by a path from its own folder.
  [[nodiscard]] virtual bool depends_on_folder() const { return true; }

  /// The files that go with this kind's first regression, so that it runs without pawl.
  [[nodiscard]] virtual FileTexts companion_files(const Config& /*config*/, const TargetConfig& /*target*/) const {
    return {};
  }

  /// How to accept that the fixed code refuses the witness with `failure`; "" if that is no way to refuse.
  [[nodiscard]] virtual std::string how_to_accept(const TestSpec& regression, const Signature& failure) const = 0;

  /// What a user should know about the findings of one target.
  [[nodiscard]] virtual Strings remarks(const std::vector<Finding>& /*findings*/, bool /*from_search*/) const {
    return {};
  }

  /// Whether no one could have meant the code to fail in this way. Such findings are listed first.
  [[nodiscard]] virtual bool is_plain_slip(const Signature& /*failure*/) const { return true; }
  /// Whether a search starts from inputs in files, and whether it cannot start without any.
  [[nodiscard]] virtual bool takes_corpus() const { return true; }
  [[nodiscard]] virtual bool needs_corpus() const { return false; }

  /// The targets that need no config and that hold some of these files.
  [[nodiscard]] virtual std::vector<TargetConfig> implied_by(const Workspace& /*tree*/,
                                                             const Strings& /*files*/) const {
    return {};
  }

  /// The targets that `init` adds to those of the config. What keeps others out goes in `notes`.
  virtual std::vector<TargetConfig> detect(const Workspace& /*tree*/, Strings& /*notes*/) const { return {}; }
  [[nodiscard]] virtual std::vector<Requirement> requirements(const Workspace& /*tree*/) const { return {}; }

  /// The Debian packages that a CI job needs.
  [[nodiscard]] virtual Strings packages() const { return {}; }
};

/// The first line that the command prints. Throws if it fails.
std::string first_line_of(const Strings& argv);

}  // namespace pawl
