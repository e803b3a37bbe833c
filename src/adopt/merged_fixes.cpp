#include "adopt/merged_fixes.hpp"

#include "base/grouping.hpp"

namespace pawl {

SearchStep MergedFixes::open_step(Fix& fix) {
  // With a doubt it cannot be called unguarded, and its own tests have had their merge.
  const auto merged = fix.doubt.empty() ? merge_with_later_edits(services_, fix.change, fix.undo) : std::nullopt;
  if (merged && merged->buggy.empty())
    fix.undo = {.parts = fix.undo.parts, .lost = fix.undo.parts, .is_reverted = true};
  if (!merged || merged->buggy.empty()) return {.fix = &fix, .undo = fix.undo};
  Fix& copy = copies_.emplace_back(&fix, Fix{fix.change, fix.account, fix.product, fix.is_under_way}).second;
  copy.undo = FixUndo::whole(merged->buggy);
  copy.merged = merged;
  return {.fix = &copy, .undo = copy.undo};
}

std::vector<SearchStep> MergedFixes::settle() {
  std::vector<SearchStep> steps;
  for (const auto& [fix, copy] : copies_) {
    if (copy.doubt.empty()) {
      std::tie(fix->merged, fix->tried, fix->green) = std::tie(copy.merged, copy.tried, copy.green);
    } else {
      steps.push_back({.fix = fix, .undo = fix->undo});
    }
  }
  return steps;
}

void drop_reds_of_later_edits(const Services& services, SearchStep& step, const Runnables& tests) {
  const std::optional<RemadeUndo>& merged = step.fix->merged;
  std::vector<Sightings::Red>& reds = step.trial.seen.red;
  if (!merged || merged->control.empty() || reds.empty()) return;
  const auto is_red = [&](const Runnable* test) { return std::ranges::count(reds, test, &Sightings::Red::source) > 0; };
  const Workspace& today = services.workspace;
  const Sightings with_fix =
      find_red_tests(services, today.trial(apply_undo(today, merged->control)), where(tests, is_red));
  std::set<TestRef> failing;
  for (const Sightings::Red& red : with_fix.red) failing.insert(red.test.test);
  const auto misses_edits = [&](const Sightings::Red& red) {
    return with_fix.no_answer.contains(red.source) || failing.contains(red.test.test);
  };
  if (std::erase_if(reds, misses_edits) > 0) step.fix->note_doubt("some tests need the later edits to its lines");
}

}  // namespace pawl
