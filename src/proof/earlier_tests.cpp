#include "proof/earlier_tests.hpp"

#include "proof/commit_pair.hpp"
#include "proof/fix_search.hpp"
#include "proof/stored_undo.hpp"
#include "store/manifest_file.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

/// The tree with today's version of each file that is neither the tests' nor known to be the product's.
Workspace with_only_its_tests(Workspace tree) {
  std::erase_if(tree.staged, [&](const auto& file) { return role_of(tree.config, file.first) == Role::other; });
  return tree;
}

}  // namespace

Overlay earlier_tests(const Workspace& tree, const Toolbox& tools, History& history, const std::string& commit,
                      const std::set<std::string>& fixed_files) {
  const Config then = history.config_at(commit).value_or(tree.config);
  std::set<std::string> files = history.files_of({commit, ""});
  for (const auto& staged : tree.staged) files.insert(staged.first);
  Overlay overlay;
  for (const auto& file : files) {
    // A change of the layout must not turn a helper into product code.
    const Role role = role_of(then, file) == Role::test ? Role::test : role_of(tree.config, file);
    // People add to generated tests, but one that is new is nothing to the others.
    if (role == Role::prose ||
        (role == Role::pawl && (!looks_generated(tree.config, file) || !history.git()->blob_at(commit, file))))
      continue;
    if (role != Role::test && (role == Role::product || fixed_files.contains(file))) {
      const FileState today = tools.may_hold_tests(file) ? tree.state(file) : FileState::absent();
      if (!today.is_file() || !tools.product_in(file, today.bytes)) continue;
      // Such a file holds its own tests.
      const TestReader& reader = tools.reader(tools.hand_written(tree, {file, ""}));
      const auto with_old_tests = reader.with_tests_of(file, today.bytes, history.state(commit, file).bytes);
      if (with_old_tests != reader.with_tests_of(file, today.bytes, today.bytes))
        overlay[file] = {with_old_tests.value()};
    } else if (FileState old = history.state(commit, file); old != tree.state(file)) {
      overlay[file] = std::move(old);
    }
  }
  return overlay;
}

EarlierTests::EarlierTests(const ProofContext& context, const Claims& claims) : context_(context) {
  for (const Claim* claim : claims) {
    for (const auto& hunk : claim->proof.undo) fixed_files_.insert(hunk.file);
  }
}

const ProofContext& EarlierTests::at(const std::string& commit) {
  if (!trees_.contains(commit)) {
    ProofContext then = context_;
    const Overlay tests = earlier_tests(context_.tree, context_.tools, context_.history, commit, fixed_files_);
    then.tree = context_.tree.trial(tests);
    if (tests.contains(config_file)) then.tree.config = context_.history.config_at(commit).value_or(then.tree.config);
    trees_.emplace(commit, then);
  }
  return trees_.at(commit);
}

std::optional<Claim> EarlierTests::claim_then(const Workspace& tree, const Claim& claim,
                                              const Claim::Earlier& earlier) const {
  for (const TestSpec* test : TestSpecs{&earlier.test, &claim.test}) {
    const auto text = tree.read(test->test.file);
    if (!text ||
        (test->adopted() && context_.tools.reader(*test).find_definition(*text, test->test) == std::string::npos))
      continue;
    Claim then{
        .test = *test, .bug = claim.bug, .proof = claim.proof, .is_edited = claim.is_edited, .green = claim.green};
    if (!earlier.test.proof.symptoms.empty()) then.proof.symptoms = earlier.test.proof.symptoms;
    return then;
  }
  return std::nullopt;
}

std::vector<TestRun> EarlierTests::run_today(const ProofContext& then, const Claims& claims,
                                             const Overlay& undone) const {
  std::vector<TestRun> runs = then.run(then.tree.trial(undone), claims);
  const Positions unbuilt = where(all_positions(claims.size()), [&](std::size_t i) {
    return runs[i].reason.cause == Cause::does_not_load && then.builds(*claims[i]);
  });
  if (unbuilt.empty()) return runs;
  const Claim& first = *claims[unbuilt.front()];
  Workspace mixed = then.tree;
  std::erase_if(mixed.staged, [&](const auto& file) {
    return then.framework(first).is_build_file(then.tree, first.test, file.first);
  });
  if (mixed.staged == then.tree.staged || mixed.staged == context_.tree.staged) return runs;
  std::vector<TestRun> again = then.run(mixed.trial(undone), pick(claims, unbuilt));
  for (std::size_t k = 0; k < unbuilt.size(); ++k) runs[unbuilt[k]] = std::move(again[k]);
  return runs;
}

TestRun EarlierTests::run_undone_today(const ProofContext& then, const Claim& claim, const Undo& undo) const {
  return run_today(then, {&claim}, apply_undo(then.tree, place_undo(then.tree, undo).placed)).front();
}

void EarlierTests::spare_fixes_in_other_files(const std::string& commit, const Claims& claims,
                                              std::vector<TestRun>& runs) {
  const ProofContext& then = at(commit);

  const Workspace only_tests = with_only_its_tests(then.tree);
  const Positions red = where(all_positions(claims.size()), [&](std::size_t i) { return runs[i].failure.has_value(); });
  if (red.empty() || only_tests.staged == then.tree.staged) return;
  const std::vector<TestRun> at_commit = then.run(then.tree.trial(then.history.overlay_of(commit)), pick(claims, red));
  const Positions unfixed =
      pick(red, where(all_positions(red.size()), [&](std::size_t k) { return at_commit[k].failure.has_value(); }));
  std::vector<TestRun> again = then.run(only_tests, pick(claims, unfixed));
  for (std::size_t k = 0; k < unfixed.size(); ++k) runs[unfixed[k]] = std::move(again[k]);
}

void EarlierTests::run_isolated(const ProofContext& then, const Claims& claims, std::vector<TestRun>& runs) const {
  int builds_left = 3;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Claim& claim = *claims[i];
    if (!claim.is_edited || !claim.test.adopted() || runs[i].reason.cause != Cause::does_not_load) continue;
    const TestRef& test = claim.test.test;
    const FileState isolated{then.reader(claim).isolate(then.tree, test)};
    if (isolated == then.tree.state(test.file) || (then.builds(claim) && builds_left-- <= 0)) continue;
    runs[i] = run_today(then, {&claim}, {{test.file, isolated}}).front();
  }
}

void EarlierTests::run_with_todays_files(const ProofContext& then, const Claims& claims,
                                         std::vector<TestRun>& runs) const {
  const Workspace only_tests = with_only_its_tests(then.tree);
  const Positions open = where(all_positions(claims.size()), [&](std::size_t i) {
    return claims[i]->is_edited && runs[i].ended_green() &&
           std::ranges::any_of(then.tree.staged, [&](const auto& file) {
             return !only_tests.staged.contains(file.first) &&
                    !then.framework(*claims[i]).is_build_file(then.tree, claims[i]->test, file.first);
           });
  });
  if (only_tests.staged == context_.tree.staged) return;
  std::vector<TestRun> again = then.run(only_tests, pick(claims, open));
  for (std::size_t k = 0; k < open.size(); ++k) {
    if (find_recurring(symptoms_of(then, *claims[open[k]]), again[k].symptoms) != nullptr)
      runs[open[k]] = std::move(again[k]);
  }
}

void EarlierTests::look_for_bugs(std::size_t version, const Claims& claims, const std::vector<Evidence*>& evidence) {
  for (const auto& [commit, members] :
       group_by(claims, [&](const Claim* claim) { return claim->earlier.at(version).commit; })) {
    try {
      const ProofContext& then = at(commit);
      if (then.tree.staged == context_.tree.staged) continue;
      std::map<std::size_t, Claim> old;
      Claims present;
      for (const std::size_t i : members) {
        if (auto claim = claim_then(then.tree, *claims[i], claims[i]->earlier[version]))
          present.push_back(&(old[i] = std::move(*claim)));
      }
      std::vector<TestRun> runs = run_today(then, present);
      run_isolated(then, present, runs);
      spare_fixes_in_other_files(commit, present, runs);
      run_with_todays_files(then, present, runs);
      auto run = runs.begin();
      for (const auto& [i, claim] : old) {
        const Symptoms recorded = symptoms_of(then, claim);
        if (const Symptom* back = find_recurring(recorded, run->symptoms)) {
          evidence[i]->recurring = *back;
        } else if (version == 0 && !then.lacks_name(claim, *run)) {
          evidence[i]->earlier_failure = run->failure;
          evidence[i]->earlier_symptoms = run->symptoms;
        }
        ++run;
      }
    } catch (const Error& error) {
      for (const std::size_t i : version == 0 ? members : Positions()) evidence[i]->unchecked = error;
    }
  }
}

std::vector<Symptoms> EarlierTests::learn_symptoms(const Claims& claims) const {
  std::vector<Symptoms> learned(claims.size());
  for (const auto& [commit, members] :
       group_by(claims, [](const Claim* claim) { return claim->earlier.front().commit; })) {
    ProofContext then = context_;
    then.options.wants_undo = true;
    try {
      then.tree = context_.tree.trial(context_.history.overlay_of(commit));
    } catch (const Error&) {
      continue;  // `look_for_bugs` reports what this clone lacks.
    }
    for (const std::size_t i : members) {
      auto old = claim_then(then.tree, *claims[i], claims[i]->earlier.front());
      if (!old) continue;
      old->proof.undo = claims[i]->earlier.front().test.proof.undo;
      const Attempt undone = old->proof.undo.empty() ? Attempt() : try_stored_undos(then, {&*old}).front();
      const auto recorded = undone.holds() ? std::nullopt : recorded_change(then.history, old->proof);
      const TestRun red = recorded ? run_on_commit(then, recorded->before, {&*old}).front() : undone.red;
      if (undone.holds() || then.shows_bug(*old, red, Likeness::same_statement)) learned[i] = red.symptoms;
    }
  }
  return learned;
}

EarlierTests::Finding EarlierTests::ask_about_lost(const Claim& claim, const Attempt& attempt) {
  Finding finding = claim.is_edited ? Finding::cannot_run : Finding::moved_on;
  for (const auto& earlier : claim.earlier) {
    try {
      const ProofContext& then = at(earlier.commit);
      const auto old = claim_then(then.tree, claim, earlier);
      if (then.tree.staged == context_.tree.staged) finding = Finding::moved_on;
      if (then.tree.staged == context_.tree.staged || !old) continue;
      for (const auto& [part, lost] : group_by(attempt.lost, [](const Symptom& symptom) { return symptom.part; })) {
        const Undo undo = where(claim.proof.undo, [number = part](const Hunk& hunk) { return hunk.part == number; });
        const TestRun run = attempt.pair == Attempt::Pair::undo
                                ? run_undone_today(then, *old, undo)
                                : run_on_commit(then, attempt.proof.commit, {&*old}).front();
        const Symptoms recorded =
            where(claim.proof.symptoms, [number = part](const Symptom& one) { return one.part == number; });
        const Symptoms lost_then = unmatched(recorded, run.symptoms, match, Match::certain);
        if (!unmatched(pick(attempt.lost, lost), lost_then, match, Match::certain).empty()) return Finding::shows_it;
        if (run.ended_green() || (run.failure && !then.lacks_name(*old, run))) finding = Finding::moved_on;
      }
    } catch (const Error&) {
      continue;  // A clone that cannot make the earlier test has nothing that speaks for the new one.
    }
  }
  return finding;
}

bool EarlierTests::needs_the_fix(const Claim& claim) {
  return std::ranges::any_of(claim.earlier, [&](const Claim::Earlier& earlier) {
    try {
      const ProofContext& then = at(earlier.commit);
      const auto old = claim_then(then.tree, claim, earlier);
      if (then.tree.staged == context_.tree.staged || !old) return false;
      return then.shows_bug(*old, run_undone_today(then, *old, claim.proof.undo), Likeness::same_function);
    } catch (const Error&) {
      return false;  // `look_for_bugs` reports what this clone lacks.
    }
  });
}

bool EarlierTests::was_blind(const Claim& claim, const Attempt& attempt) {
  try {
    const ProofContext& then = at(claim.earlier.front().commit);
    auto old = claim_then(then.tree, claim, claim.earlier.front());
    if (old) old->changed = claim.changed;
    // It may pass only with the files that the commit has to borrow from today.
    return old && (run_on_commit(then, attempt.proof.commit, {&*old}).front().ended_green() ||
                   try_commits(then, {&*old}).front().outcome == Attempt::Outcome::passes_without_fix);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace pawl
