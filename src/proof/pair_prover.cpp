#include "proof/pair_prover.hpp"

#include <fmt/format.h>

#include "base/parallel.hpp"
#include "base/progress.hpp"
#include "proof/boundaries.hpp"
#include "proof/commit_pair.hpp"
#include "proof/undo_pair.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

using Outcome = Evidence::Outcome;

bool is_open(const Case* one) { return !one->evidence.holds(); }

/// Proves cases that have the same recorded proof, and so can share their trees.
class Proceedings {
 public:
  Proceedings(const Trials& trials, Cases cases)
      : trials_(trials), cases_(std::move(cases)), proof_(cases_.front()->claim.proof) {}

  void run() {
    if (cases_.front()->claim.bug.kind.empty()) {
      Proceedings(trials_.focused_on(cases_).value_or(trials_), cases_).discover();
    } else {
      confirm();
      confirm_without_neighbours();
    }
    for (Case* one : where(cases_, std::not_fn(is_open))) {
      if (one->claim.is_edited && one->claim.earlier) one->evidence.earlier_failure = earlier_failure(*one);
    }
  }

 private:
  /// What keeps a step from being taken, such as a blob that this clone lacks, is the obstacle of its cases.
  static void attempt(const Cases& cases, const std::function<void()>& step) {
    try {
      step();
    } catch (const Error& error) {
      for (Case* one : cases)
        one->evidence = {.obstacle = error, .proof = one->claim.proof, .green = one->evidence.green};
    }
  }

  /// The commits come first for a test that has no bug yet: undoing a mere refactoring can break later code too.
  void discover() {
    const Change fix{proof_.commit, proof_.fix};
    try_commit_pair(trials_, fix, cases_);
    // A test that has grown since may need newer code. Then its first version has to show that this commit is a fix,
    // and the undo that today's version still sees it.
    const Cases grown = where(cases_, [&](const Case* one) {
      return !fix.after.empty() &&
             is_in(one->evidence.outcome, std::array{Outcome::cannot_tell, Outcome::fails_with_fix});
    });
    try_commit_pair_as_it_was(trials_, fix, grown);
    const Cases proved = where(cases_, std::not_fn(is_open));
    for (Case* one : proved) one->claim.bug = one->evidence.red.failure.value();
    keeping_proofs(where(proved, [&](Case* one) { return !is_in(one, grown); }), [&] {
      if (!proved.empty() && (trials_.options.wants_undo || !grown.empty()))
        attempt(proved, [&] { try_undoing(trials_, fix, proved); });
    });
  }

  /// Runs `step`, which can add an undo to the evidence of `cases`, but cannot take their proofs away.
  static void keeping_proofs(const Cases& cases, const std::function<void()>& step) {
    std::vector<Evidence> before;
    for (const Case* one : cases) before.push_back(one->evidence);
    step();
    for (std::size_t i = 0; i < cases.size(); ++i) {
      if (cases[i]->evidence.holds()) before[i].proof.undo = cases[i]->evidence.proof.undo;
      before[i].had_todays_runner_files |= cases[i]->evidence.holds();
      cases[i]->evidence = std::move(before[i]);
    }
  }

  void confirm() {
    if (trials_.options.by_undo) attempt(cases_, [&] { try_undo(); });
    if (!trials_.options.by_commits) return;
    std::map<Case*, Evidence> unless_proved;
    const Cases open = where(cases_, [&](Case* one) {
      if (one->evidence.outcome != Outcome::passes_without_fix || one->evidence.pair != Evidence::Pair::undo)
        return is_open(one);
      const EarlierRun earlier = run_earlier(*one);
      // With the test untouched, it may be the change to the code that left the undo without effect.
      if (earlier == EarlierRun::failed_on_earlier_code &&
          one->claim.earlier.value().test.binding.files == one->claim.test.binding.files)
        unless_proved[one] = one->evidence;
      return earlier == EarlierRun::passed || unless_proved.contains(one);
    });
    attempt(open, [&] { try_commits(open); });
    for (Case* one : where(open, is_open)) {
      if (unless_proved.contains(one)) {
        one->evidence = unless_proved[one];
      } else if (one->evidence.outcome == Outcome::another_bug) {
        attempt({one}, [&] { try_other_symptom(*one); });
      } else if (one->evidence.outcome == Outcome::passes_without_fix && one->claim.earlier) {
        ask_if_it_held(*one);
      }
    }
  }

  /// Other tests of the same program may need the fix in order to compile.
  void confirm_without_neighbours() const {
    const Cases unbuilt = where(cases_, [](const Case* one) {
      return one->evidence.outcome == Outcome::cannot_tell && one->evidence.red.reason.cause == Cause::does_not_load;
    });
    const auto focused = trials_.focused_on(unbuilt);
    if (!focused) return;
    for (Case* one : unbuilt) one->evidence = {.green = one->evidence.green};
    Proceedings(*focused, unbuilt).confirm();
  }

  /// A failed assertion says nothing of the product, and a test that loses it may run on into a crash. That is still
  /// its bug if the buggy commit has the crash, and the undo alone brings it back.
  void try_other_symptom(Case& one) const {
    const Claim& claim = one.claim;
    if (proof_.undo.empty() || !claim.test.adopted() ||
        !claim.test.is_own_failure(claim.bug, trials_.tree.config.layout))
      return;
    Case crash = one;
    crash.claim.bug = one.evidence.red.failure.value();
    try_stored_undo(trials_, proof_.undo, {&crash});
    if (!crash.evidence.holds()) return;
    one.evidence.outcome = Outcome::proved;
    one.evidence.proof.undo = crash.evidence.proof.undo;
    one.evidence.fails_elsewhere = true;
  }

  [[nodiscard]] EarlierRun run_earlier(const Case& one) const {
    try {
      return one.claim.earlier ? run_earlier_undone(trials_, one.evidence.proof.undo, one) : EarlierRun::failed;
    } catch (const Error&) {
      return EarlierRun::failed;  // A clone that cannot make the earlier test has nothing that speaks for it.
    }
  }

  /// An edit may drop just the check that a change to the product would fail. A name that is gone says nothing.
  [[nodiscard]] std::optional<Signature> earlier_failure(const Case& one) const {
    try {
      const Workspace then = trials_.earlier_tree(one.claim);
      const auto is_todays = [&](const auto& file) { return file.second == trials_.tree.state(file.first); };
      if (std::ranges::all_of(then.staged, is_todays)) return std::nullopt;
      Case earlier = one;
      earlier.claim.test = one.claim.earlier.value().test;
      TestRun run = trials_.run(then, {&earlier}, Trials::Patience::usual).front();
      return trials_.lacks_name(earlier.claim, run) ? std::nullopt : std::move(run.failure);
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void ask_if_it_held(Case& one) const {
    Trials then = trials_;
    try {
      then.tree = trials_.earlier_tree(one.claim);
    } catch (const Error&) {
      return;
    }
    Case earlier = one;
    earlier.claim.test = one.claim.earlier.value().test;
    one.evidence.held_before = !run_on_commit(then, one.evidence.proof.commit, {&earlier}).front().ended_green();
  }

  void try_undo() {
    if (!proof_.undo.empty()) try_stored_undo(trials_, proof_.undo, cases_);
    const Cases open = where(cases_, [](const Case* one) { return one->evidence.outcome == Outcome::cannot_tell; });
    if (open.empty() || (!proof_.undo.empty() && !trials_.options.wants_undo && trials_.options.by_commits)) return;
    if (const auto recorded = recorded_change(); recorded && !recorded->after.empty()) {
      for (Case* one : open) one->evidence.proof = proof_;
      return try_undoing(trials_, *recorded, open);
    }
    try_commits(open);
    const Cases located = where(open, std::not_fn(is_open));
    for (const auto& group : group_by(located, [](const Case* one) {
           return Change{one->evidence.proof.commit, one->evidence.proof.fix};
         })) {
      const Cases members = pick(located, group.second);
      const std::vector<Change> fixes = group.first.after.empty() ? find_fixes(group.first.before, members)
                                                                  : std::vector(members.size(), group.first);
      for (const auto& [fix, sharing] : group_by(fixes, [](const Change& one) { return one; })) {
        for (Case* one : pick(members, sharing)) one->evidence.proof.fix = fix.after;
        try_undoing(trials_, fix, pick(members, sharing));
      }
    }
  }

  /// The first change after `buggy` with which each test stops failing. The working tree comes last.
  [[nodiscard]] std::vector<Change> find_fixes(const std::string& buggy, const Cases& cases) const {
    Strings line = trials_.history.line_from(buggy);
    line.emplace_back();
    const auto look = [&](std::size_t position, const Positions& items) {
      const std::vector<TestRun> runs = run_on_commit(trials_, line[position], pick(cases, items));
      std::vector<Sight> sights;
      for (std::size_t i = 0; i < items.size(); ++i) {
        const bool is_bug = trials_.shows_bug(cases[items[i]]->claim, runs[i], Trials::Likeness::any_assertion);
        sights.push_back(is_bug                                         ? Sight::bug
                         : runs[i].outcome == TestRun::Outcome::not_run ? Sight::unknown
                                                                        : Sight::no_bug);
      }
      return sights;
    };
    std::vector<Change> fixes;
    for (const auto& [item, boundary] :
         find_boundaries(all_positions(cases.size()), {0, line.size() - 1}, Sight::bug, look))
      fixes.push_back({line[boundary.low], line[boundary.high]});
    return fixes;
  }

  [[nodiscard]] std::optional<Change> recorded_change() const {
    const Git* git = trials_.history.git();
    const auto commit = git != nullptr && proof_.on_commit ? git->resolve(proof_.commit) : std::nullopt;
    if (!commit) return std::nullopt;
    return Change{*commit, proof_.fix.empty() ? "" : git->resolve(proof_.fix).value_or("")};
  }

  /// After a squash or a rebase the recorded commits are gone. The bug is then just before the commit that added the
  /// hand-written test, or in or just before the one that added the manifest.
  [[nodiscard]] std::vector<Change> rewritten_changes(const Claim& claim) const {
    History& history = trials_.history;
    std::vector<Change> changes;
    const auto add_around = [&](const std::optional<std::string>& added) {
      const Strings parents = added ? history.git()->parents(*added) : Strings();
      if (parents.empty()) return;
      const Change change{parents.front(), claim.test.adopted() ? *added : ""};
      if (!is_in(change, changes)) changes.push_back(change);
    };
    const Manifest& test = claim.earlier ? claim.earlier->test : claim.test;
    if (test.adopted()) {
      add_around(history.commit_that_added([&](const std::string& commit) {
        const std::string text = history.git()->read(commit, test.test.file).value_or("");
        return trials_.tools.framework(test).find_definition(text, test.test) != std::string::npos;
      }));
    }
    const auto added = history.commit_that_added(test);
    add_around(added);
    if (added && (!history.git()->parents(*added).empty() || !history.git()->is_shallow()))
      changes.push_back({*added, ""});
    return changes;
  }

  [[nodiscard]] Reason why_no_commits() const {
    const Git* git = trials_.history.git();
    if (git == nullptr) return "this is not a git repository";
    if (!proof_.on_commit) return "the bug lived only in uncommitted work, so no commit is known to have it";
    return {
        "this clone lacks the buggy commit " + short_commit(proof_.commit),
        git->is_shallow() ? "fetch the history: git fetch --unshallow" : "fetch the branch on which the bug was found"};
  }

  void try_commits(Cases cases) {
    // Deriving an undo may have tried them already.
    std::erase_if(cases, [&](Case* one) {
      if (by_commits_.contains(one)) one->evidence = by_commits_[one];
      return by_commits_.contains(one);
    });
    std::map<Case*, Reason> undo_obstacles;
    for (Case* one : cases) undo_obstacles[one] = one->evidence.obstacle;
    if (const auto recorded = recorded_change()) {
      try_commit_pair(trials_, *recorded, cases);
    } else {
      guess_commits(cases);
    }
    for (Case* one : cases) {
      Reason& obstacle = one->evidence.obstacle;
      if (!undo_obstacles[one].empty()) obstacle = obstacle.within(undo_obstacles[one].text + "\nand ");
      by_commits_[one] = one->evidence;
    }
  }

  /// A guess that proves nothing disproves nothing either.
  void guess_commits(const Cases& cases) const {
    const bool has_commits = trials_.history.git() != nullptr && trials_.history.git()->resolve("HEAD");
    std::map<Case*, std::vector<Change>> guesses;
    for (Case* one : has_commits ? cases : Cases()) guesses[one] = rewritten_changes(one->claim);
    for (std::size_t round = 0;; ++round) {
      const Cases open = where(cases, [&](Case* one) { return is_open(one) && round < guesses[one].size(); });
      if (open.empty()) break;
      for (const auto& [change, members] : group_by(open, [&](Case* one) { return guesses[one][round]; }))
        try_commit_pair(trials_, change, pick(open, members));
    }
    for (Case* one : where(cases, is_open))
      one->evidence = {.obstacle = why_no_commits(), .proof = proof_, .green = one->evidence.green};
  }

  const Trials& trials_;
  Cases cases_;
  Proof proof_;
  std::map<Case*, Evidence> by_commits_;
};

class PairProver : public Prover {
 public:
  PairProver(const Toolbox& tools, TestRunner& runner, History& history)
      : tools_(tools), runner_(runner), history_(history) {}

  std::vector<Evidence> prove(const Workspace& tree, const std::vector<Claim>& claims,
                              const ProofOptions& options) override {
    const Trials trials{tree, tools_, runner_, history_, options};
    std::vector<Case> storage;
    const Cases green = see_them_pass(trials, cases_for(claims, storage));
    std::vector<Cases> building;
    std::vector<Cases> others;
    for (const auto& [key, members] : group_by(green, sharing_key)) {
      const Manifest& test = green[members.front()]->claim.test;
      (tools_.framework(test).builds(tree.config, test) ? building : others).push_back(pick(green, members));
    }
    Trials share = trials;
    share.tree.threads = std::max(1, tree.threads / std::max(1, static_cast<int>(others.size())));
    parallel_for(others.size(), tree.threads, [&](std::size_t i) { Proceedings(share, others[i]).run(); });
    for (const auto& group : building) Proceedings(trials, group).run();
    std::vector<Evidence> evidence;
    evidence.reserve(storage.size());
    for (auto& one : storage) evidence.push_back(std::move(one.evidence));
    return evidence;
  }

  std::vector<TestRun> run_on(const Workspace& tree, const std::string& commit,
                              const std::vector<Claim>& claims) override {
    std::vector<Case> storage;
    const Trials trials{tree, tools_, runner_, history_, {}};
    const Cases cases = cases_for(claims, storage);
    return run_on_commit(trials.focused_on(cases).value_or(trials), commit, cases);
  }

  [[nodiscard]] bool shows(const Workspace& tree, const Claim& claim, const TestRun& run) const override {
    return Trials{tree, tools_, runner_, history_, {}}.shows_bug(claim, run, Trials::Likeness::any_assertion);
  }

 private:
  static Cases cases_for(const std::vector<Claim>& claims, std::vector<Case>& storage) {
    Cases cases;
    storage.reserve(claims.size());
    for (const auto& claim : claims) cases.push_back(&storage.emplace_back(Case{claim}));
    return cases;
  }

  static Strings sharing_key(const Case* one) {
    const Claim& claim = one->claim;
    Strings key{claim.test.framework_name(),
                claim.test.target,
                claim.bug.kind.empty() ? "" : "known",
                claim.proof.on_commit ? claim.proof.commit : "",
                claim.proof.fix,
                join(claim.surroundings, "\n")};
    for (const auto& hunk : claim.proof.undo)
      append(key, Strings{hunk.file, join(hunk.above, "\n"), join(hunk.fixed, "\n"), join(hunk.buggy, "\n")});
    return key;
  }

  /// Runs each test on today's code, in a tree that is made as the others will be. Returns those that pass.
  static Cases see_them_pass(const Trials& trials, const Cases& cases) {
    std::vector<TestRun> runs = trials.run(trials.tree.trial(), cases, Trials::Patience::usual);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      cases[i]->claim.loaded = keys_of(runs[i].loaded);
      cases[i]->evidence.green = std::move(runs[i]);
    }
    const auto is_green = [](const Case* one) { return one->evidence.green.ended_green(); };
    const Cases others = where(cases, std::not_fn(is_green));
    runs = trials.run(trials.tree, others, Trials::Patience::usual);
    for (std::size_t i = 0; i < others.size(); ++i) {
      Evidence& evidence = others[i]->evidence;
      if (!runs[i].ended_green()) evidence.outcome = Outcome::fails_today;
      evidence.obstacle =
          verdict_of(others[i]->claim.test, evidence.green, trials.tree.config.layout)
              .reason.within(
                  "it passes in the checkout, but not in a copy of it: ",
                  "a copy has no .git, and a command's has no git-ignored files, which a target's \"build\" can make");
    }
    return where(cases, is_green);
  }

  const Toolbox& tools_;
  TestRunner& runner_;
  History& history_;
};

}  // namespace

std::unique_ptr<Prover> make_prover(const Toolbox& tools, TestRunner& runner, History& history) {
  return std::make_unique<PairProver>(tools, runner, history);
}

}  // namespace pawl
