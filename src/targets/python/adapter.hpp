#pragma once

#include <atomic>

#include "base/json.hpp"
#include "base/process.hpp"
#include "model/manifest.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// $PAWL_PYTHON, else the config's, else the active virtualenv, .venv, or python3. Throws if it does not exist.
fs::path find_python(const Workspace& workspace);

/// The folders, from the project root, in which a target's module is looked for.
Strings import_paths(const Workspace& workspace, const TargetConfig& target);

/// The embedded Python package, unpacked into a temporary folder.
class Adapter {
 public:
  explicit Adapter(const Workspace& workspace);

  /// Starts the adapter in `mode` at `root`, which is the workspace or a view of it.
  Command command(const std::string& mode, Json settings, const fs::path& root, int seed);

  /// A new name in the adapter's folder.
  fs::path scratch_file();

 private:
  const Workspace& workspace_;
  fs::path python_;
  TempDir folder_;
  std::atomic<int> files_{0};
};

/// The worker's answer as JSON. Throws if it refused the request or died.
Json require_answer(const WorkerPool::Answer& answer);

/// The signature of an exception that the adapter described.
Signature sign_exception(const Json& failure, const Call& call, const Strings& skip_frames);

/// The signature of a call that hung or took its process down.
Signature sign_death(const Termination& end, const Call& call);

}  // namespace pawl
