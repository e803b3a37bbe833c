#include "adopt/merged_fixes.hpp"

#include "base/grouping.hpp"

namespace pawl {

SearchStep MergedFixes::open_step(Fix& fix) {
  if (fix.undo.hunks.empty() && !fix.undo.was_edited && stands_elsewhere(services_, fix.change, fix.undo))
    std::tie(fix.undo.was_edited, fix.undo.is_reverted) = std::pair(true, false);
  // Where its own tests left a doubt, they have had their merge.
  const auto merged = fix.doubt.empty() ? merge_with_later_edits(services_, fix.change, fix.undo) : std::nullopt;
  if (!merged) return {.fix = &fix, .undo = fix.undo};
  Fix& whole = merged->control.empty() ? fix : copies_.emplace_back(&fix, fix).second;
  whole.undo = FixUndo::whole(merged->buggy);
  whole.tried.clear();
  whole.green.clear();
  return {.fix = &whole, .undo = whole.undo, .control = merged->control};
}

std::vector<SearchStep> MergedFixes::remaining_steps() const {
  std::vector<SearchStep> steps;
  steps.reserve(copies_.size());
  for (const auto& [fix, copy] : copies_) steps.push_back({.fix = fix, .undo = fix->undo});
  return steps;
}

void drop_reds_of_later_edits(const Services& services, SearchStep& step, const Runnables& tests) {
  std::vector<Sightings::Red>& reds = step.trial.seen.red;
  if (step.control.empty() || reds.empty()) return;
  const auto is_red = [&](const Runnable* test) { return std::ranges::count(reds, test, &Sightings::Red::source) > 0; };
  const Workspace& today = services.workspace;
  const Sightings with_fix =
      find_red_tests(services, today.trial(apply_undo(today, step.control)), where(tests, is_red));
  std::set<TestRef> failing;
  for (const Sightings::Red& red : with_fix.red) failing.insert(red.test.test);
  std::erase_if(reds, [&](const Sightings::Red& red) {
    return with_fix.no_answer.contains(red.source) || failing.contains(red.test.test);
  });
}

}  // namespace pawl
