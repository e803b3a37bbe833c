#pragma once

#include <map>
#include <string>

#include "base/files.hpp"
#include "base/process.hpp"
#include "build/toolchain.hpp"
#include "store/config.hpp"

namespace pawl {

/// An executable that pawl wants from a project.
struct ProgramSpec {
  enum class Role {
    probe,    ///< Runs a harness on one input, or one plain test.
    fuzz,     ///< Runs libFuzzer.
    tests,    ///< Holds a target's generated GoogleTest tests.
    adopted,  ///< The project's own executable of a GoogleTest file.
    served,   ///< The same for another framework whose tests have names.
    program,  ///< The project's own executables of a file, as its test tool runs them.
    suite,    ///< All that the project builds, for the tests that its test tool has.
  };
  Role role;
  TargetConfig target;
  Strings test_files = {};  ///< For the project's own executables, the one file that they compile.
  DetectorNeeds needs = {};

  [[nodiscard]] bool is_projects_own() const { return role >= Role::adopted; }
  [[nodiscard]] Toolchain toolchain() const {
    const BuildUse use = role == Role::fuzz      ? BuildUse::fuzzing
                         : role >= Role::program ? BuildUse::running
                                                 : BuildUse::tracing;
    return choose_toolchain(target.sanitizers, use, needs);
  }
};

struct Program {
  fs::path file;
  fs::path cwd;
  fs::path build;       ///< Has compile_commands.json.
  std::string problem;  ///< Why it could not be built.
  std::string hint;
  Toolchain tools;
  fs::path root;       ///< Of the project, in the copy that was built.
  fs::path folder;     ///< Holds that copy and all that was made from it.
  Strings own_inputs;  ///< The project's files that were compiled into this program and into no library.
  ProgramSpec::Role role = ProgramSpec::Role::probe;

  enum class TestTool { ctest, meson };
  TestTool test_tool = TestTool::ctest;
  Strings tests;  ///< Those of that tool which run the program.
  std::map<std::string, std::pair<std::string, std::string>>
      namesakes;            ///< Meson's name and suite, where names repeat.
  Strings inverted_tests;   ///< Those of them that pass by failing.
  Environment environment;  ///< What that tool gives the first of them.

  [[nodiscard]] bool has_listener() const {
    return role == ProgramSpec::Role::tests || role == ProgramSpec::Role::adopted;
  }
};

}  // namespace pawl
