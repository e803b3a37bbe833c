#pragma once

#include <deque>

#include "adopt/accounts.hpp"
#include "base/progress.hpp"

namespace pawl {

/// Hands out fixes a few at a time, so that they can share runs, and keeps to the time limit.
class Schedule {
 public:
  using Queue = std::deque<Fix*>;

  /// 0 sets no limit.
  explicit Schedule(Seconds time) : time_(time) {}

  /// Shows the progress from now on.
  void begin(std::size_t changes) { bar_.emplace(changes, "change"); }

  /// Returns whether the work ended before the time, or that `share` of what is left of it.
  bool run_in_time(const std::function<void()>& work, double share = 1);

  /// While others wait, work that takes half of the time that is left is put off.
  /// `takers` is how many threads take turns at this queue.
  void run(Queue& waiting, std::size_t takers, const std::function<void(const Fixes&)>& work);

 private:
  Seconds time_;
  Seconds each_ = 0;  ///< What the last fixes took, one with another.
  Stopwatch watch_;
  std::optional<ProgressBar> bar_;
};

}  // namespace pawl
