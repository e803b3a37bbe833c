#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "model/layout.hpp"
#include "model/manifest.hpp"

namespace pawl {

struct PropertyConfig {
  std::string name;
  std::string argument;  ///< The inverse of a round trip, or the symbol of a predicate.

  /// "idempotent", "round_trip=decode".
  [[nodiscard]] std::string label() const { return argument.empty() ? name : name + "=" + argument; }
};

/// The hooks that make an object whose methods are tested. Each is "module:name" or "file.py:name".
struct ObjectConfig {
  std::string factory;
  std::string setup;
  Strings scenarios;
  std::string state_builder;
  std::string teardown;
};

struct TargetConfig {
  std::string name;
  std::string kind;
  std::optional<Seconds> timeout;
  std::size_t memory_mb = 2048;
  bool keep_original = true;
  Strings tags;
  Strings expected;
  Strings skip_frames;
  Strings corpus;

  Strings harness;
  Strings sources;
  Strings link;
  Strings flags;
  Strings cmake_args;
  Strings sanitizers = {"address", "undefined", "leak"};
  std::string project;  ///< The folder of the CMake project, where that is not the root.
  std::string program;  ///< What a fuzzing script leaves in $OUT.
  std::string dictionary;
  std::string replayed;          ///< A folder whose inputs the project runs through the harness already.
  bool has_plain_tests = false;  ///< Each has its own main(), and needs no test framework.

  std::string module;
  Strings path;
  Strings suppress;
  Strings exclude;
  std::map<std::string, std::vector<PropertyConfig>> properties;
  std::map<std::string, ObjectConfig> objects;

  Strings argv;
  Strings build;
  std::map<std::string, std::string> env;
  std::vector<int> ok_exit = {0};
  bool takes_folder = false;

  /// Takes the settings that follow the code, since an old commit may need its own. Returns whether any differed.
  bool take_build_settings(const TargetConfig& old);

  [[nodiscard]] bool checks_leaks() const { return is_in("leak", sanitizers); }
  /// How long one input may run.
  [[nodiscard]] Seconds input_limit() const { return timeout.value_or(10); }

  /// A hang counts once it outlasts this; generated tests for hangs wait as long.
  [[nodiscard]] int hang_limit() const { return std::max(1, static_cast<int>(3 * input_limit() + 0.999)); }
};

/// How to run the tests of a framework that pawl does not know.
struct RunnerConfig {
  std::string name;
  Strings files;  ///< Globs.
  Strings build;
  Strings argv;
  std::string junit;  ///< A glob.
  bool reads_tap = false;
  bool sees_ignored_files = true;   ///< A tool that builds as it runs must not find stale outputs.
  std::string holds = {};           ///< A pattern. Only a file in which it is found has tests.
  bool is_from_script = false;      ///< The test script of package.json starts its program.
  bool is_in_product = false;       ///< Its tests are the paragraphs of a product file that `holds` fits.
  std::string built_in_entry = {};  ///< As JSON for pawl.json; "" for the project's own.

  [[nodiscard]] bool has_report() const { return !junit.empty() || reads_tap; }

  [[nodiscard]] bool finds_tests_in(const std::string& text) const;

  /// Whether one run of a file reports each of its cases.
  [[nodiscard]] bool lists_cases() const { return has_report() && !contains(join(argv, " "), "{test}"); }
};

struct SuiteTest {
  std::string name;
  std::optional<std::vector<int>> seeds;
  Strings tags;
  std::string source;
};

struct SuiteGroup {
  Strings tests;
  Strings include;
  std::optional<std::vector<int>> seeds;
  std::string source;
};

struct SuiteConfig {
  std::vector<int> default_seeds = {1};
  std::vector<SuiteTest> tests;
  std::map<std::string, SuiteGroup> groups;
  Strings files;
};

/// What `verify --ci` does with a test that differs from its manifest.
enum class OnEdit { refuse, prove };

/// In MiB. A bug that eats memory must not take the machine down with it.
std::size_t most_of_the_memory();

struct Config {
  OnEdit on_edit = OnEdit::refuse;
  Layout layout;
  std::string python;
  std::string tests = "tests/regressions";
  std::string manifests = "tests/regressions/manifests";
  /// For hand-written tests: `memory_mb`, and the `cmake_args` and `sanitizers` with which C and C++ ones are built.
  TargetConfig adopted = {.memory_mb = most_of_the_memory()};
  Strings writable;  ///< Places that tests may change, as written: "~" is the home folder.
  int replays = 3;
  std::map<std::string, TargetConfig> targets;
  std::vector<RunnerConfig> runners;
  SuiteConfig suite;

  /// The settings that the regression's test runs with.
  [[nodiscard]] TargetConfig settings_of(const TestSpec& regression) const;
  /// The first runner that takes the file, or null.
  [[nodiscard]] const RunnerConfig* runner_of(const std::string& file) const;

  /// Throws with a suggestion if there is none.
  [[nodiscard]] const TargetConfig& target(const std::string& name) const;
};

inline constexpr const char* config_file = "pawl.json";
inline constexpr std::size_t max_config_bytes = 16 * mebibyte;
inline constexpr std::size_t max_witness_bytes = 64 * mebibyte;

/// Leaves the suite's further files unread.
Config parse_config(std::string_view text);

/// The defaults if there is no pawl.json.
Config load_config(const fs::path& root);

bool is_target_name(const std::string& name);

/// The target that a Python module is when no config names it.
TargetConfig implicit_target(const std::string& module);

/// The nearest folder from `start` up to the top of the repository that holds pawl's files; else that top.
fs::path find_project_root(const fs::path& start);

/// A setting for pawl.json that runs the tests of `file`, to be filled in.
std::string runner_example(const std::string& file);

}  // namespace pawl
