#pragma once

#include <deque>

#include "adopt/search_step.hpp"

namespace pawl {

/// Gives fixes whose lines were edited since the undo of a three-way merge. One that takes later code away too can show
/// that a test sees the bug, but not that none does: the fix may have moved on. So it is tried on a copy of the fix.
class MergedFixes {
 public:
  explicit MergedFixes(const Services& services) : services_(services) {}

  /// The step for the copy, or else for the fix itself.
  SearchStep open_step(Fix& fix);

  /// For the fixes that had a copy, with the hunks that still stand.
  [[nodiscard]] std::vector<SearchStep> remaining_steps() const;

 private:
  const Services& services_;
  std::deque<std::pair<Fix*, Fix>> copies_;
};

/// Takes from the step's sightings those of `tests` that fail with its control too: they only miss the later edits.
void drop_reds_of_later_edits(const Services& services, SearchStep& step, const Runnables& tests);

}  // namespace pawl
