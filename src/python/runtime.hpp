#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "base/json.hpp"
#include "base/process.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// $PAWL_PYTHON, else the config's, else the active virtualenv, .venv, or python3. Throws if it does not exist.
fs::path find_python(const Workspace& workspace);

/// The folders, from the project root, in which a target's module is looked for.
Strings import_paths(const Workspace& workspace, const TargetConfig& target);

/// The user's interpreter with pawl's adapter, unpacked on first use, and its warm workers.
/// Safe to share between threads.
class PythonRuntime {
 public:
  explicit PythonRuntime(Workspace checkout) : checkout_(std::move(checkout)) {}

  /// What the adapter has to know about a tree that stands at `root`.
  static Json tree_settings(const Workspace& tree, const fs::path& root, Strings paths);

  /// Starts the adapter in `mode`.
  Command command(const std::string& mode, const Json& settings, int seed);

  /// Asks the worker that reads source text. Throws if it refuses.
  Json ask(const Json& request);

  /// Workers that have imported pytest, and fork for each session.
  WorkerPool& pytest_workers(int seed, std::size_t memory_mb);

  /// A new name in the adapter's folder.
  fs::path scratch_file();

 private:
  const fs::path& folder();

  Workspace checkout_;
  std::recursive_mutex mutex_;
  std::optional<TempDir> folder_;
  std::optional<WorkerPool> syntax_;
  std::map<std::pair<int, std::size_t>, WorkerPool> pytest_;
  std::atomic<int> files_{0};
};

/// The worker's answer as JSON. Throws if it refused the request or died.
Json require_answer(const WorkerPool::Answer& answer);

}  // namespace pawl
