#include "toolbox/solo_runs.hpp"

#include "base/grouping.hpp"
#include "base/hash.hpp"
#include "base/interrupt.hpp"
#include "base/process.hpp"
#include "base/turns.hpp"

namespace pawl {
namespace {

std::string digest_of(const Overlay& overlay) {
  Strings fields;
  for (const auto& [file, state] : overlay) append(fields, Strings{file, sha256(state.bytes)});
  return hash_fields(fields);
}

/// A neighbour can fail a check just as the bug does, so what was seen with an undo says nothing of other code.
Strings ending_of(const std::string& code, const TestSpec& test, const TestRun& run) {
  Strings ending{code, test.test.label(), run.reason.text};
  for (const auto& seen : run.symptoms) append(ending, Strings{seen.test_case, seen.failure.key, seen.value});
  return ending;
}

/// A manifest holds what was seen alone. A neighbour can make a check see False, but not the bug's own value.
bool is_as_recorded(const TestSpec& test, const Symptom& seen) {
  if (!seen.is_check && compare(test.signature, seen.failure) >= Likeness::same_statement) return true;
  return std::ranges::any_of(test.proof.symptoms, [&](const Symptom& recorded) {
    return match(recorded, seen) == Match::certain && (!seen.is_check || !is_commonplace(recorded.value));
  });
}

}  // namespace

bool SoloRuns::is_settled(const std::string& code, const TestSpec& test, const TestRun& run) {
  if (run.ended_green() || run.reason.cause == Cause::deselected ||
      (!run.failure && run.reason.cause == Cause::cut_short))
    return true;
  if (run.failure && std::ranges::all_of(run.symptoms, [&](const Symptom& seen) { return is_as_recorded(test, seen); }))
    return true;
  const std::scoped_lock lock(mutex_);
  return seen_alone_.contains(ending_of(code, test, run));
}

void SoloRuns::note_seen_alone(const std::string& code, const std::vector<TestJob>& jobs,
                               const std::vector<TestRun>& runs) {
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!runs[i].ended_green()) seen_alone_.insert(ending_of(code, *jobs[i].regression, runs[i]));
  }
}

std::vector<TestRun> SoloRuns::run(const Workspace& tree, const std::vector<TestJob>& jobs, const Run& run_jobs) {
  std::shared_lock beside_others(running_);
  const std::size_t overlaps = count_overlaps();
  std::vector<TestRun> runs = run_jobs(tree, jobs);
  const bool was_alone = count_overlaps() == overlaps;
  beside_others.unlock();
  if (std::ranges::all_of(runs, &TestRun::ended_green)) return runs;
  const std::string code = digest_of(tree.staged);
  if (was_alone) note_seen_alone(code, jobs, runs);
  if (was_alone || interrupted()) return runs;

  const Positions all = all_positions(jobs.size());
  const Positions doubtful = where(all, [&](std::size_t i) { return !is_settled(code, *jobs[i].regression, runs[i]); });
  if (doubtful.empty()) return runs;
  // The tests of one process stay together, or the result would depend on the number of jobs.
  std::set<TestRef> together;
  for (const std::size_t i : doubtful) {
    if (runs[i].company) together.insert(runs[i].company->begin(), runs[i].company->end());
  }
  const Positions again = where(all, [&](std::size_t i) {
    return std::ranges::binary_search(doubtful, i) || together.contains(jobs[i].regression->test);
  });
  Workspace in_turn = tree;
  in_turn.threads = 1;
  const std::unique_lock alone(running_);
  const TurnKept others_wait;
  std::vector<TestRun> second = run_jobs(in_turn, pick(jobs, again));
  note_seen_alone(code, pick(jobs, again), second);
  for (std::size_t k = 0; k < again.size(); ++k) runs[again[k]] = std::move(second[k]);
  return runs;
}

}  // namespace pawl
