#pragma once

#include <optional>

#include "base/process.hpp"
#include "store/mirror.hpp"
#include "targets/backend.hpp"
#include "targets/cpp_source.hpp"
#include "targets/failure_report.hpp"

namespace pawl {

/// The folder in which a command target runs, built if it has a `build`, and the reading of its failures there.
class CommandSite {
 public:
  CommandSite(const Workspace& workspace, TargetConfig target);

  [[nodiscard]] const fs::path& root() const { return root_; }

  /// `argv` at the root, with the target's memory limit and an environment that cannot mute its detectors.
  [[nodiscard]] Command command(Strings argv, int seed, Seconds limit) const;

  /// Reads a failed run. `input_file` is the name under which the command got its input.
  Observation observe(const Completed& done, const std::string& input_file);

 private:
  bool resolve(Frame& frame);

  const Workspace& workspace_;
  TargetConfig target_;
  std::optional<Mirror> mirror_;
  std::optional<StagedView> view_;
  fs::path root_;
  CppSources sources_;
};

/// A status as a shell reports it, where 128 plus n stands for signal n.
Termination from_shell_status(int status);

}  // namespace pawl
