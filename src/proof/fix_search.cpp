#include "proof/fix_search.hpp"

#include "proof/boundaries.hpp"
#include "proof/commit_pair.hpp"

namespace pawl {
namespace {

/// After a squash or a rebase the recorded commits are gone. The bug is then just before the commit that added the
/// hand-written test, or in or just before the one that added the manifest.
std::vector<Change> rewritten_changes(const ProofContext& context, const Claim& claim) {
  History& history = context.history;
  std::vector<Change> changes;
  if (history.git() == nullptr || !history.git()->resolve("HEAD")) return changes;
  const auto add_around = [&](const std::optional<std::string>& added) {
    const Strings parents = added ? history.git()->parents(*added) : Strings();
    if (parents.empty()) return;
    const Change change{parents.front(), claim.test.adopted() ? *added : ""};
    if (!is_in(change, changes)) changes.push_back(change);
  };
  const TestSpec& test = claim.earlier.empty() ? claim.test : claim.earlier.back().test;
  if (test.adopted()) {
    add_around(history.commit_that_added([&](const std::string& commit) {
      const std::string text = history.git()->read(commit, test.test.file).value_or("");
      return context.tools.reader(test).find_definition(text, test.test) != std::string::npos;
    }));
  }
  const auto added = history.commit_that_added(test);
  add_around(added);
  if (added && (!history.git()->parents(*added).empty() || !history.git()->is_shallow()))
    changes.push_back({*added, ""});
  return changes;
}

Reason why_no_commits(const Git* git, const Proof& proof) {
  if (git == nullptr) return "this is not a git repository";
  if (!proof.on_commit) return "the bug lived only in uncommitted work, so no commit is known to have it";
  return {
      "this clone lacks the buggy commit " + short_commit(proof.commit),
      git->is_shallow() ? "fetch the history: git fetch --unshallow" : "fetch the branch on which the bug was found"};
}

}  // namespace

std::optional<Change> recorded_change(History& history, const Proof& proof) {
  const Git* git = history.git();
  const auto commit = git != nullptr && proof.on_commit ? git->resolve(proof.commit) : std::nullopt;
  if (!commit) return std::nullopt;
  return Change{*commit, proof.fix.empty() ? "" : git->resolve(proof.fix).value_or("")};
}

Attempts try_commits(const ProofContext& context, const Claims& claims) {
  const Proof& proof = claims.front()->proof;
  if (const auto recorded = recorded_change(context.history, proof)) return try_commit_pair(context, *recorded, claims);
  // A guess that proves nothing disproves nothing either.
  Attempts attempts(claims.size(), {.obstacle = why_no_commits(context.history.git(), proof), .proof = proof});
  std::vector<std::vector<Change>> guesses;
  for (const Claim* claim : claims) guesses.push_back(rewritten_changes(context, *claim));
  for (std::size_t round = 0;; ++round) {
    const Positions open = where(all_positions(claims.size()),
                                 [&](std::size_t i) { return !attempts[i].holds() && round < guesses[i].size(); });
    if (open.empty()) return attempts;
    for (const auto& [change, members] : group_by(open, [&](std::size_t i) { return guesses[i][round]; })) {
      Attempts made = try_commit_pair(context, change, pick(claims, pick(open, members)));
      for (std::size_t k = 0; k < members.size(); ++k) {
        if (made[k].holds()) attempts[open[members[k]]] = std::move(made[k]);
      }
    }
  }
}

std::vector<Change> find_fixes(const ProofContext& context, const std::string& buggy, const Claims& claims) {
  Strings line = context.history.line_from(buggy);
  line.emplace_back();
  const auto look = [&](std::size_t position, const Positions& items) {
    const std::vector<TestRun> runs = run_on_commit(context, line[position], pick(claims, items));
    std::vector<Presence> presences;
    for (std::size_t i = 0; i < items.size(); ++i) {
      presences.push_back(context.shows_bug(*claims[items[i]], runs[i], Likeness::same_function) ? Presence::bug
                          : runs[i].outcome == TestRun::Outcome::not_run                         ? Presence::unknown
                                                                                                 : Presence::no_bug);
    }
    return presences;
  };
  std::vector<Change> fixes;
  for (const auto& [item, boundary] :
       find_boundaries(all_positions(claims.size()), {0, line.size() - 1}, Presence::bug, look))
    fixes.push_back({line[boundary.low], line[boundary.high]});
  return fixes;
}

}  // namespace pawl
