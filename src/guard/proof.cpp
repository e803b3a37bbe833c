#include "guard/proof.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "guard/judging.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

/// A commit that may have the bug.
struct Suspect {
  std::string commit;
  std::string later;  ///< The commit that knows how to build the test.
  bool is_recorded = false;

  auto operator<=>(const Suspect&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads this.
};

/// After a squash or a rebase the recorded commit is gone. The bug is then in or just before the commit that added the
/// manifest or, for an adopted test, before the one that added the test.
std::vector<Suspect> rewritten_suspects(const Workspace& workspace, const Git& git, const Manifest& regression) {
  std::vector<Suspect> suspects;
  const auto add_around = [&](const std::optional<std::string>& added, bool itself) {
    const Strings parents = added ? git.parents(*added) : Strings();
    if (added && !parents.empty()) suspects.push_back({parents.front(), *added});
    if (added && itself && (!parents.empty() || !git.is_shallow())) suspects.push_back({*added, ""});
  };
  const std::string file = manifest_path(workspace.config, regression.id);
  const std::string name = regression.test.short_name();
  if (regression.adopted()) {
    add_around(commit_that_added(git,
                                 [&](const std::string& commit) {
                                   return contains(git.read(commit, regression.test.file).value_or(""), name);
                                 }),
               false);
  }
  add_around(commit_that_added(git, [&](const std::string& commit) { return git.blob_at(commit, file).has_value(); }),
             true);
  return suspects;
}

std::string why_no_history(const Git& git, const Manifest& regression) {
  if (!regression.proof.on_commit) return "the bug lived only in uncommitted work, so no commit is known to have it";
  return Error(fmt::format("this clone lacks the buggy commit {}", short_commit(regression.proof.commit)),
               git.is_shallow() ? "fetch the history: git fetch --unshallow"
                                : "fetch the branch on which the bug was found")
      .describe();
}

void note_attempt(const Manifest& regression, const Suspect& suspect, OldRun attempt, Proven& result) {
  const std::string commit = short_commit(suspect.commit);
  if (shows_bug(regression, attempt.run)) {
    result = {{Verdict::proven, "it fails on " + commit}, suspect.commit, std::move(attempt)};
  } else if (suspect.is_recorded && ended_green(attempt.run)) {
    result.judgement = {Verdict::not_proven, fmt::format("the test passes on the buggy commit {}", commit)};
  } else if (suspect.is_recorded) {
    result.judgement.reason =
        fmt::format("on the buggy commit {}: {}", commit, judge_run(regression, attempt.run).reason);
    if (regression.kind == "command") {
      result.judgement.reason = with_next_step(
          result.judgement.reason, "old commits lack git-ignored files; a target's \"build\" can make them");
    }
    result.red = std::move(attempt);
  }
}

bool changes_product(const Git& git, const std::string& before, const std::string& after) {
  const auto product_of = [&](const std::string& commit) {
    GitFiles files = git.files(commit);
    std::erase_if(files, [](const auto& file) { return is_test_side(file.first); });
    return files;
  };
  return product_of(before) != product_of(after);
}

/// An edited test may fail at another assertion than it did. If the fix does not cure that, it is another bug's.
void check_new_assertion(const Workspace& workspace, const Git& git, const Manifest& regression, const Suspect& suspect,
                         Proven& result) {
  if (!result.holds() || !regression.adopted() || regression.signature.kind.empty() || suspect.later.empty()) return;
  const Signature& seen = result.red.run.failure.value();
  if (seen.key == regression.signature.key || !changes_product(git, suspect.commit, suspect.later)) return;
  const auto after_fix = run_on_commit(workspace, git, suspect.later, "", {&regression}).front().run.failure;
  if (!after_fix || after_fix->key != seen.key || after_fix->message != seen.message) return;
  result.judgement = {
      Verdict::not_proven,
      fmt::format("it fails with the fix {} just as it does without, so it is not that bug which it sees: {}",
                  short_commit(suspect.later), seen.headline())};
}

Receipt combine(const Manifest& regression, const OldRun& red, const TestRun& today) {
  const bool has_proof = red.run.failure.has_value();
  Receipt receipt = has_proof ? red.run.seen : regression.receipt;
  if (!ended_green(today)) return receipt;
  // A hand-written test goes on after the point at which it failed, and only a passing run shows the rest.
  if (!has_proof || (regression.adopted() && regression.kind == "python")) receipt.entries.clear();
  for (const auto& site : regression.adopted() || !has_proof ? today.seen.entries : std::vector<Site>()) {
    if (!is_in(site, receipt.entries)) receipt.entries.push_back(site);
  }
  receipt.cases = today.seen.cases;
  // Today's stubs are harmless only if the test failed in spite of them.
  for (const auto& name : !has_proof || red.had_todays_conftests ? today.seen.allowed : Strings()) {
    if (!is_in(name, receipt.allowed)) receipt.allowed.push_back(name);
  }
  return receipt;
}

}  // namespace

std::vector<Proven> fail_on_buggy_commits(const Workspace& workspace, const Git* git,
                                          const std::vector<const Manifest*>& regressions) {
  std::vector<Proven> results(regressions.size());
  if (git == nullptr) return results;
  std::vector<std::vector<Suspect>> suspects(regressions.size());
  for (std::size_t i = 0; i < regressions.size(); ++i) {
    const Proof& proof = regressions[i]->proof;
    const auto recorded = proof.on_commit ? git->resolve(proof.commit) : std::nullopt;
    suspects[i] = recorded ? std::vector<Suspect>{{*recorded, git->resolve(proof.fix).value_or(""), true}}
                           : rewritten_suspects(workspace, *git, *regressions[i]);
    results[i].judgement.reason = why_no_history(*git, *regressions[i]);
  }
  for (std::size_t round = 0;; ++round) {
    std::map<Suspect, std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < regressions.size(); ++i) {
      if (!results[i].holds() && round < suspects[i].size()) groups[suspects[i][round]].push_back(i);
    }
    if (groups.empty()) return results;
    for (const auto& [suspect, members] : groups) {
      std::vector<const Manifest*> group;
      for (const std::size_t i : members) group.push_back(regressions[i]);
      std::vector<OldRun> runs = run_on_commit(workspace, *git, suspect.commit, suspect.later, group);
      for (std::size_t k = 0; k < members.size(); ++k) {
        note_attempt(*group[k], suspect, std::move(runs[k]), results[members[k]]);
        check_new_assertion(workspace, *git, *group[k], suspect, results[members[k]]);
      }
    }
  }
}

std::optional<std::string> commit_that_added(const Git& git,
                                             const std::function<bool(const std::string& commit)>& has) {
  std::optional<std::string> commit = git.resolve("HEAD");
  if (!commit || !has(*commit)) return std::nullopt;
  while (true) {
    const Strings parents = git.parents(*commit);
    const auto parent = std::ranges::find_if(parents, has);
    if (parent == parents.end()) return commit;
    commit = *parent;
  }
}

std::vector<TestRun> settle_receipts(const Workspace& workspace, const std::vector<Manifest*>& regressions,
                                     const std::vector<OldRun>& red) {
  for (std::size_t i = 0; i < regressions.size(); ++i) {
    regressions[i]->receipt = combine(*regressions[i], red[i], {});
    regressions[i]->receipt.cases = 1;
  }
  const std::vector<TestJob> jobs = single_jobs(workspace, {regressions.begin(), regressions.end()});
  std::vector<TestRun> today = Backends(workspace).run(jobs, {.observe = true});
  for (std::size_t i = 0; i < regressions.size(); ++i)
    regressions[i]->receipt = combine(*regressions[i], red[i], today[i]);
  const bool in_doubt =
      std::ranges::any_of(today, [](const TestRun& run) { return run.outcome == TestRun::Outcome::redirected; });
  return in_doubt ? Backends(workspace).run(jobs, {}) : today;
}

}  // namespace pawl
