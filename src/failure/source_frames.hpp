#pragma once

#include <map>
#include <mutex>

#include "failure/failure_report.hpp"
#include "syntax/braced_source.hpp"
#include "syntax/cpp_source.hpp"
#include "tree/workspace.hpp"

namespace pawl {

/// Finds the frames of reports that name source files, in one copy of a tree. Safe to share between threads.
class SourceFrames {
 public:
  SourceFrames(const Workspace& tree, fs::path root) : tree_(tree), root_(std::move(root)), cpp_(root_) {}

  /// A FrameResolver. A relative path starts at `folder` of the project, or else at its root.
  bool resolve(Frame& frame, const fs::path& folder = {});
  CppSources& cpp() { return cpp_; }
  [[nodiscard]] const fs::path& root() const { return root_; }

 private:
  std::optional<std::string> find(const Frame& frame, const fs::path& folder);

  const Workspace& tree_;
  fs::path root_;
  CppSources cpp_;
  std::mutex mutex_;
  std::map<std::string, BracedSource> braced_;
  std::optional<Strings> files_;
};

}  // namespace pawl
