#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/process.hpp"
#include "store/mirror.hpp"
#include "targets/builder.hpp"
#include "targets/native/toolchain.hpp"

namespace pawl {

/// An executable that pawl wants from a project.
struct ProgramSpec {
  enum class Role { probe, fuzz, tests, adopted };

  Role role;
  TargetConfig target;
  Strings test_files = {};  ///< For `adopted`, the one file whose executable is wanted.
  DetectorNeeds needs = {};
};

struct Program {
  fs::path file;
  fs::path cwd;
  fs::path build;
  std::string problem;  ///< Why it could not be built.
  std::string hint;
  std::string compiler;  ///< gcc or clang.
  Strings own_inputs;    ///< The project's files that were compiled into this program and into no library.
};

/// Builds programs in a mirror of the workspace, which stays locked while this object lives.
class NativeBuild : public Builder {
 public:
  explicit NativeBuild(const Workspace& workspace);

  /// One result for each spec.
  std::vector<Program> build(const std::vector<ProgramSpec>& specs);

  [[nodiscard]] const fs::path& root() const override { return mirror_.root(); }
  [[nodiscard]] const fs::path& folder() const { return mirror_.folder(); }

 private:
  const Workspace& workspace_;
  Mirror mirror_;
};

}  // namespace pawl
