#pragma once

#include <memory>

#include "tree/copy_plan.hpp"

namespace pawl {

/// A workspace on the disk for as long as this object lives: the checkout itself if it is neither a trial nor staged,
/// else a temporary copy. Copies are used again, so each costs only what differs from the last.
class ScratchTree {
 public:
  ScratchTree(const Workspace& workspace, Ignored ignored);
  ScratchTree(const ScratchTree&) = delete;
  ScratchTree& operator=(const ScratchTree&) = delete;
  ~ScratchTree();

  [[nodiscard]] const fs::path& root() const { return root_; }

  class Copy;

 private:
  std::shared_ptr<ScratchTrees> pool_;
  std::unique_ptr<Copy> copy_;
  fs::path root_;
};

}  // namespace pawl
