#pragma once

#include <map>

#include "build/cmake_trace.hpp"
#include "build/program.hpp"

namespace pawl {

/// Settings with which a harness may build, from what each of the project's build systems says or was seen to do.
class BuildGuesses {
 public:
  BuildGuesses(const Workspace& tree, Strings files) : tree_(tree), files_(std::move(files)) {}

  /// In the order in which they are worth trying. `bare` has only its name and harness.
  std::vector<TargetConfig> by_cmake(const TargetConfig& bare);
  /// For Meson, autotools and Make: only the `build`, whose outcome `from_build` reads.
  [[nodiscard]] std::vector<TargetConfig> by_command(const TargetConfig& bare) const;
  /// The same for scripts in the convention of OSS-Fuzz.
  [[nodiscard]] std::vector<TargetConfig> by_script(const TargetConfig& bare) const;
  [[nodiscard]] std::vector<TargetConfig> from_build(const TargetConfig& tried, const Program& built) const;
  [[nodiscard]] std::vector<TargetConfig> by_sources(const TargetConfig& bare) const;

  /// The option that makes a header available which `problem` says was not found.
  [[nodiscard]] std::optional<std::string> missing_include(const std::string& problem) const;

 private:
  /// The folder with `marker` above the harness, or else the project's topmost.
  [[nodiscard]] std::optional<std::string> folder_with(const std::string& marker, const std::string& harness) const;
  [[nodiscard]] bool is_library_source(const std::string& file) const;
  [[nodiscard]] Strings flags_from_log(const TargetConfig& tried, const Program& built) const;

  const Workspace& tree_;
  Strings files_;
  std::map<std::string, CMakeTrace> traces_;
};

}  // namespace pawl
