#include "tree/scratch_tree.hpp"

#include <sys/stat.h>

#include <array>

#include "tree/mirror.hpp"

namespace pawl {

class ScratchTree::Copy {
 public:
  [[nodiscard]] const fs::path& top() const { return folder_.path(); }

  /// Also undoes whatever the last tests wrote, which the next ones must not see.
  void show(const CopyPlan& plan) {
    remove_unplanned(top(), plan);
    std::map<std::string, Placed> placed;
    for (const auto& [path, entry] : plan.entries()) {
      const auto last = placed_.find(path);
      Placed now{entry.kind, stamp_of(path)};
      if (entry.staged != nullptr || last == placed_.end() || last->second != now) {
        plan.place(path, top());
        now.second = stamp_of(path);
      }
      placed.emplace_hint(placed.end(), path, now);
    }
    placed_ = std::move(placed);
  }

 private:
  using Stamp = std::array<long, 4>;
  using Placed = std::pair<CopyPlan::Entry::Kind, Stamp>;

  [[nodiscard]] Stamp stamp_of(const std::string& path) const {
    struct stat status {};
    if (::lstat((top().native() + "/" + path).c_str(), &status) != 0) return {};
    return {static_cast<long>(status.st_ino), status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  }

  TempDir folder_;
  std::map<std::string, Placed> placed_;
};

class ScratchTrees {
 public:
  const CopyPlan& plan(const Workspace& workspace, Ignored ignored) {
    const std::scoped_lock lock(mutex_);
    return plans_.try_emplace(ignored, workspace, ignored, true).first->second;
  }

  std::unique_ptr<ScratchTree::Copy> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<ScratchTree::Copy>();
    auto copy = std::move(idle_.back());
    idle_.pop_back();
    return copy;
  }

  void give_back(std::unique_ptr<ScratchTree::Copy> copy) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(copy));
  }

 private:
  std::mutex mutex_;
  std::map<Ignored, CopyPlan> plans_;
  std::vector<std::unique_ptr<ScratchTree::Copy>> idle_;
};

ScratchTree::ScratchTree(const Workspace& workspace, Ignored ignored) : root_(workspace.root) {
  if (workspace.staged.empty() && !workspace.is_trial) return;
  Workspace::Shared& shared = *workspace.shared;
  std::call_once(shared.scratch_made, [&] { shared.scratch = std::make_shared<ScratchTrees>(); });
  pool_ = shared.scratch;
  copy_ = pool_->take();
  copy_->show(pool_->plan(workspace, ignored).with_overlay(workspace));
  root_ = workspace.copy_at(copy_->top(), "").root;
  fs::create_directories(root_);
}

ScratchTree::~ScratchTree() {
  if (copy_) pool_->give_back(std::move(copy_));
}

}  // namespace pawl
