#include "proof/derived_undo.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "frameworks/judge.hpp"
#include "proof/changes.hpp"
#include "proof/commit_pair.hpp"
#include "proof/fix_search.hpp"
#include "proof/old_trees.hpp"
#include "proof/undo_search.hpp"
#include "proof/undo_trials.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

using Outcome = Attempt::Outcome;

/// A change in reverse, without what it did to the tests.
struct Reversal {
  Undo code;
  /// A build file often gains the test along with the fix, and prose is hardly ever read, so both are undone only if
  /// nothing else does it.
  Undo rest;
  Strings binary;
};

Reversal reverse(const ProofContext& context, const Change& fix, const Claims& claims) {
  const Workspace& tree = context.tree;
  Reversal reversal;
  ChangedFiles changed(context.history, fix);
  for (const auto& file : context.history.files_of(fix)) {
    const Role role = role_of(tree.config, file);
    if (role == Role::test || role == Role::pawl || file == config_file) continue;
    const auto versions = changed.product_in(context.tools, file);
    const auto is_bound_by = [&](const Claim* claim) { return claim->test.binding.files.contains(file); };
    if (!versions.holds_tests && std::ranges::any_of(claims, is_bound_by)) continue;
    // Both runs of a proof have today's runner settings, or a setting that hides the bug would count as its fix.
    const auto steers = [&](const Claim* claim) {
      const TestReader& reader = context.reader(*claim);
      return is_in(file, reader.runner_files(claim->test.test)) &&
             reader.runner_settings(versions.before.bytes) != reader.runner_settings(versions.after.bytes);
    };
    if (role == Role::other && std::ranges::any_of(claims, steers)) continue;
    const bool is_code =
        role != Role::prose && !context.framework(*claims.front()).is_build_file(tree, claims.front()->test, file);
    const ChangedFiles::Reversal own = changed.reverse(context.tools, file);
    append(is_code ? reversal.code : reversal.rest, own.code);
    append(reversal.rest, own.idle);
    if (own.is_binary && is_code) reversal.binary.push_back(file);
  }
  return reversal;
}

/// Says what a run without the fix means that did not show the bug.
void explain_miss(const ProofContext& context, const Reversal& reversal, const Placement& placement, Attempt& attempt) {
  // Where the fix changed code, lines that are lost in other files are most likely a changelog's.
  const auto is_code = [&](const std::string& file) { return context.tools.language_of(file) != nullptr; };
  Strings doubts = placement.lost;
  append(doubts, reversal.binary);
  for (const auto& placed : placement.placed) {
    if (!placed.is_exact) doubts.push_back(placed.hunk.file);
  }
  if (std::ranges::any_of(reversal.code, is_code, &Hunk::file)) doubts = where(doubts, is_code);
  const TestRun& run = attempt.red;
  if (!doubts.empty()) {
    attempt.obstacle = fmt::format("the fix cannot be undone, because its lines in {} were rewritten", doubts.front());
  } else if (placement.placed.empty()) {
    attempt.obstacle = "the fix changed no file of the product, so there is nothing to undo";
  } else if (run.ended_green()) {
    const bool is_reverted = std::ranges::all_of(placement.placed, &PlacedHunk::is_undone);
    attempt.outcome = is_reverted ? Outcome::fix_reverted : Outcome::passes_without_fix;
    attempt.proof.undo = is_reverted ? reversal.code : undo_of(placement.placed);
  } else {
    attempt.obstacle = with_refused_write(run.failure ? "it fails with " + run.failure->headline() : run.reason, run)
                           .within("with the fix undone: ");
  }
}

/// The recorded fix, else the first change after the buggy commit to the file in which the bug showed.
std::optional<Change> likely_fix(const ProofContext& context, const Claim& claim) {
  auto recorded = recorded_change(context.history, claim.proof);
  if (!recorded || !recorded->after.empty()) return recorded;
  Strings line = context.history.line_from(recorded->before);
  line.emplace_back();
  const bool has_place = !claim.bug.file.empty() && role_of(context.tree.config, claim.bug.file) == Role::product;
  for (std::size_t i = 1; i < line.size(); ++i) {
    const Change change{line[i - 1], line[i]};
    const bool fits = has_place ? context.history.state(change.before, claim.bug.file) !=
                                      context.history.state(change.after, claim.bug.file)
                                : !reverse(context, change, {&claim}).code.empty();
    if (fits) return change;
  }
  return std::nullopt;
}

/// The versions of the undo's files in which the bug was last seen, youngest first.
std::vector<Overlay> buggy_versions(const ProofContext& context, const Claim& claim) {
  Undo undo = undo_of(place_undo(context.tree, claim.proof.undo).placed);
  append(undo, where(claim.proof.undo, [&](const Hunk& hunk) { return context.tree.state(hunk.file).is_file(); }));
  const auto files_at = [&](const std::string& commit) {
    Overlay files;
    ChangedFiles since(context.history, {commit, ""});
    for (const auto& hunk : undo) files[hunk.file] = since.before(hunk.file);
    std::erase_if(files, [](const auto& file) { return !file.second.is_file(); });
    return files;
  };
  std::vector<Overlay> versions;
  if (!claim.accepted.empty()) {
    const Workspace then = context.tree.trial(files_at(claim.accepted));
    const Placement placement = place_undo(then, claim.proof.undo);
    if (placement.is_exact()) versions.push_back(apply_undo(then, placement.placed));
  }
  if (const auto recorded = recorded_change(context.history, claim.proof))
    versions.push_back(files_at(recorded->before));
  return versions;
}

}  // namespace

Attempts try_undoing(const ProofContext& context, const Change& fix, const Claims& claims) {
  const Reversal reversal = reverse(context, fix, claims);
  Undo all = reversal.code;
  append(all, reversal.rest);
  Attempts attempts(claims.size());
  std::vector<Undo> tried;
  for (const auto& [undo, later] :
       {std::pair{reversal.code, LaterEdits::keep}, {reversal.code, LaterEdits::undo}, {all, LaterEdits::keep}}) {
    const Placement placement = place_undo(context.tree, undo, later);
    if (is_in(undo_of(placement.placed), tried)) continue;
    const bool is_first = tried.empty() || (tried.size() == 1 && reversal.code.empty());
    tried.push_back(undo_of(placement.placed));
    const Positions open = where(all_positions(claims.size()), [&](std::size_t i) { return !attempts[i].holds(); });
    Attempts made =
        search_undo(context, placement.placed, likely_sets(context, placement.placed, claims), pick(claims, open));
    for (std::size_t k = 0; k < open.size(); ++k) {
      if (!made[k].holds()) explain_miss(context, reversal, placement, made[k]);
      if (made[k].holds() || is_first) attempts[open[k]] = std::move(made[k]);
    }
  }
  for (Attempt& attempt : attempts)
    std::tie(attempt.proof.commit, attempt.proof.on_commit, attempt.proof.fix) =
        std::tuple(fix.before, true, fix.after);
  return attempts;
}

Attempts derive_undo(const ProofContext& context, const Claims& claims) {
  const auto recorded = recorded_change(context.history, claims.front()->proof);
  if (recorded && !recorded->after.empty()) return try_undoing(context, *recorded, claims);
  // The fix may be in a file of unknown role, such as a script. Today's tree has the last word, so it can stay old.
  std::vector<Claim> own;
  for (const Claim* claim : claims) {
    std::erase_if(own.emplace_back(*claim).changed,
                  [&](const std::string& file) { return role_of(context.tree.config, file) == Role::other; });
  }
  Claims loose;
  loose.reserve(own.size());
  for (const Claim& claim : own) loose.push_back(&claim);
  Attempts attempts = try_commits(context, loose);
  const Positions located = where(all_positions(claims.size()), [&](std::size_t i) { return attempts[i].holds(); });
  // What the commits show is not this strategy's to say.
  for (Attempt& attempt : attempts) attempt.outcome = Outcome::cannot_tell;
  for (const auto& [change, members] : group_by(located, [&](std::size_t i) {
         return Change{attempts[i].proof.commit, attempts[i].proof.fix};
       })) {
    const Positions group = pick(located, members);
    const std::vector<Change> fixes = change.after.empty() ? find_fixes(context, change.before, pick(loose, group))
                                                           : std::vector(group.size(), change);
    for (const auto& [fix, sharing] : group_by(fixes, [](const Change& one) { return one; })) {
      Attempts made = try_undoing(context, fix, pick(claims, pick(group, sharing)));
      for (std::size_t k = 0; k < sharing.size(); ++k) attempts[group[sharing[k]]] = std::move(made[k]);
    }
  }
  return attempts;
}

Attempts try_likely_fixes(const ProofContext& context, const Claims& claims) {
  std::vector<UndoneRun> runs;
  Positions owners;
  for (const auto& [key, members] :
       group_by(claims, [](const Claim* claim) { return std::pair(same_fix(*claim), claim->bug.file); })) {
    try {
      const auto fix = likely_fix(context, *claims[members.front()]);
      Hunks hunks = fix ? place_undo(context.tree, reverse(context, *fix, pick(claims, members)).code).placed : Hunks();
      std::erase_if(hunks, [](const PlacedHunk& placed) { return placed.is_undone(); });
      if (hunks.empty()) continue;
      const auto shared = std::make_shared<Hunks>(std::move(hunks));
      for (const std::size_t i : members)
        runs.push_back({claims[i], shared, symptoms_of(context, claims[i]->test, claims[i]->proof)});
      append(owners, members);
    } catch (const Error&) {
      continue;  // The next strategy meets the same obstacle, and reports it.
    }
  }
  Attempts attempts(claims.size());
  std::vector<TestRun> results = run_undone(context, runs);
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const Claim& claim = *runs[k].claim;
    if (context.shows_bug(claim, results[k], Likeness::same_statement))
      attempts[owners[k]] =
          proved_by(claim, Attempt::Pair::undo, {claim.proof.commit, claim.proof.on_commit, claim.proof.fix},
                    std::move(results[k]));
  }
  return attempts;
}

Attempts try_carrying_fix(const ProofContext& context, const Change& fix, const Claims& claims) {
  ProofContext then = context;
  then.commit = fix.after;
  then.tree = OldTrees(context, fix).after(claims, FromToday::isolated);
  const std::vector<TestRun> at_fix = then.run(then.tree, claims);
  const Positions able = where(all_positions(claims.size()), [&](std::size_t i) { return at_fix[i].ended_green(); });
  const Attempts narrowed = able.empty() ? Attempts() : try_undoing(then, fix, pick(claims, able));
  // A test that needs newer code cannot pick among the hunks there, so it gets them all.
  std::vector<Proof> proofs(claims.size(), {fix.before, true, fix.after, reverse(then, fix, claims).code});
  for (std::size_t k = 0; k < able.size(); ++k) proofs[able[k]] = narrowed[k].holds() ? narrowed[k].proof : Proof();
  Attempts attempts(claims.size());
  for (std::size_t i = 0; i < claims.size(); ++i) {
    const Claim carried{.test = claims[i]->test,
                        .bug = claims[i]->bug,
                        .proof = proofs[i],
                        .green = claims[i]->green,
                        .of_later_fixes = at_fix[i].symptoms};
    if (!carried.proof.undo.empty()) attempts[i] = proof_from(carried, try_parts(context, {&carried}).front());
  }
  return attempts;
}

Attempts try_wider_undo(const ProofContext& context, const Claims& claims) {
  const Claim& first = *claims.front();
  const Hunks own = place_undo(context.tree, first.proof.undo).placed;
  std::vector<Undo> tried{undo_of(own)};
  Attempts attempts(claims.size());
  for (const Overlay& version :
       context.history.git() == nullptr ? std::vector<Overlay>() : buggy_versions(context, first)) {
    Undo wider;
    for (const auto& [file, buggy] : version) {
      const FileState today = context.tree.state(file);
      const std::string text =
          context.reader(first).with_tests_of(file, buggy.bytes, today.bytes).value_or(buggy.bytes);
      append(wider, today.is_file() ? hunks_between(file, {text}, today).value_or(Undo()) : Undo());
    }
    const Hunks hunks = place_undo(context.tree, wider).placed;
    if (hunks.empty() || is_in(undo_of(hunks), tried)) continue;
    tried.push_back(undo_of(hunks));
    // The whole of an old file may not fit today's others, so each later change is also tried alone with the undo.
    std::vector<Positions> starts{all_positions(hunks.size())};
    for (std::size_t later = 0; later < hunks.size(); ++later) {
      const Positions set = where(starts.front(), [&](std::size_t i) {
        return i == later ||
               std::ranges::any_of(own, [&](const PlacedHunk& placed) { return placed.overlaps(hunks[i]); });
      });
      if (!is_in(set, starts)) starts.push_back(set);
    }
    const Positions open = where(all_positions(claims.size()), [&](std::size_t i) { return !attempts[i].holds(); });
    Attempts made = search_undo(context, hunks, starts, pick(claims, open));
    for (std::size_t k = 0; k < open.size(); ++k) attempts[open[k]] = std::move(made[k]);
  }
  return attempts;
}

}  // namespace pawl
