#pragma once

#include <deque>

#include "adopt/search_step.hpp"

namespace pawl {

/// Tries fixes whose lines were edited since with the undo that a three-way merge gives. The tests run for a copy of
/// each fix, because old lines that do not fit today's code say nothing of the fix itself.
class MergedFixes {
 public:
  explicit MergedFixes(const Services& services) : services_(services) {}

  /// The step for the copy, or for the fix itself if it needs no merge or has none.
  SearchStep open_step(Fix& fix);

  /// Once the steps have run. Returns a step for each fix whose merge told nothing, with the hunks that still stand.
  std::vector<SearchStep> settle();

 private:
  const Services& services_;
  std::deque<std::pair<Fix*, Fix>> copies_;
};

/// Takes from the step's sightings those of `tests` that fail with its control too: they only miss the later edits.
void drop_reds_of_later_edits(const Services& services, SearchStep& step, const Runnables& tests);

}  // namespace pawl
