#pragma once

#include <optional>

#include "base/process.hpp"
#include "build/builder.hpp"
#include "failure/failure_report.hpp"
#include "failure/source_frames.hpp"
#include "inputs/target_kind.hpp"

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

  /// Whether the function in which the bug was seen still holds an assert().
  bool asserts_in(const Signature& bug);

 private:
  TargetConfig target_;
  Copy copy_;
  fs::path root_;
  SourceFrames frames_;
};

/// What the copy of an input is called.
inline std::string input_name(const Call& call) { return call.file_name.empty() ? "case.input" : call.file_name; }

/// A sanitizer's report is a failure, whatever the exit code is.
bool has_sanitizer_report(const Completed& done);

/// The sanitizers' options, with an exit code that the target does not count as success.
Environment sanitizer_options(const TargetConfig& target);

/// A status as a shell reports it, where 128 plus n stands for signal n.
Termination from_shell_status(int status);

}  // namespace pawl
