#pragma once

#include <map>

#include "base/json.hpp"
#include "base/process.hpp"
#include "build/program.hpp"
#include "tree/copy.hpp"

namespace pawl {

/// One CMake build tree, for the programs that share their compiler, sanitizers and CMake arguments.
class CMakeTree {
 public:
  CMakeTree(const Workspace& workspace, const Copy& copy, const ProgramSpec& settings);

  /// `result` is filled in by `build`.
  void add(const ProgramSpec& spec, Program& result);
  void build();

 private:
  Strings files_of(const ProgramSpec& spec);
  [[nodiscard]] Command cmake(Strings arguments) const;
  void configure();
  void discard_generated_files() const;
  [[nodiscard]] bool lacks_a_test_program() const;
  void make_programs();
  [[nodiscard]] Json list_ctest_tests() const;
  bool add_ctest_tests(const fs::path& file, Program& program) const;
  [[nodiscard]] std::string outputs_state() const;

  const Workspace& workspace_;
  fs::path root_;
  fs::path folder_;
  fs::path project_;
  std::string generation_;
  Toolchain tools_;
  Strings cmake_args_;
  fs::path build_;
  fs::path support_;
  bool needs_c_ = false;
  Json programs_ = Json::object();
  std::map<std::string, Program*> results_;
  std::map<Program*, const Program*> twins_;  ///< Asked for again, as with and without the check for leaks.
};

/// "-DNAME=ON" for each option in a build tree that is off, and whose name matches `pattern`.
Strings options_to_switch_on(const fs::path& build, const std::string& pattern);

inline constexpr const char* test_options = "(^|_)(UNIT)?TEST(S|ING)?$";

/// Whether an option of that name adds what `pattern` matches, and does not leave it out.
bool switches_on(const std::string& option, const std::string& pattern);

}  // namespace pawl
