#include "proof/questions.hpp"

#include <algorithm>

namespace pawl {

Decision decide(const Observations& seen) {
  using State = Observations::Part::State;
  const auto weakened = [](Cause cause, std::size_t part = 0) {
    return Decision{Verdict::weakened, cause, Decision::Proof::none, part};
  };
  // 1. Does the test pass on today's code?
  if (seen.fails_without_neighbours) return {Verdict::reproduced};
  // 2. Is today's code free of the bug by the accepted test, and by the base's?
  if (seen.earlier_test_shows_bug) return weakened(Cause::bug_is_back);
  // 3. With each part of the undo, does the test fail?
  for (std::size_t i = 0; i < seen.parts.size(); ++i) {
    if (seen.parts[i].state == State::reverted) return weakened(Cause::fix_reverted, i);
    if (seen.parts[i].state == State::tried && seen.parts[i].failing == 0)
      return weakened(Cause::passes_without_fix, i);
  }
  if (seen.is_flaky) return weakened(Cause::flaky);
  // 4. If the test was edited: do as many of its checks fail with the undo as did before?
  for (std::size_t i = 0; i < seen.parts.size() && seen.is_edited; ++i) {
    if (seen.parts[i].state == State::tried && seen.parts[i].failing < seen.parts[i].failed_before)
      return weakened(Cause::symptom_lost, i);
  }
  const auto is_tried = [](const Observations::Part& part) { return part.state == State::tried; };
  if (!seen.parts.empty() && std::ranges::all_of(seen.parts, is_tried)) return {.proof = Decision::Proof::undo};
  if (seen.is_proved_on_commits) return {.proof = Decision::Proof::commits};
  return seen.is_edited ? weakened(Cause::cannot_prove) : Decision();
}

}  // namespace pawl
