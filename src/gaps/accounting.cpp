#include "gaps/accounting.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <limits>

#include "adopt/adopt_history.hpp"
#include "adopt/change_list.hpp"
#include "base/grouping.hpp"
#include "base/interrupt.hpp"
#include "base/progress.hpp"
#include "check/base_commit.hpp"
#include "gaps/fix_messages.hpp"
#include "store/manifest_file.hpp"
#include "tree/role.hpp"

namespace pawl {
namespace {

using State = Account::State;
using Guard = Account::Guard;

std::vector<Manifest> regressions_in_force(const Services& services) {
  std::vector<Manifest> found;
  for (const auto& file : manifest_paths(services.workspace.root, services.config())) {
    try {
      auto manifest = load_manifest(services.workspace.root, services.config(), fs::path(file).stem());
      if (manifest && !manifest->retired && services.workspace.read(manifest->test.file))
        found.push_back(std::move(*manifest));
    } catch (const Error&) {
      continue;  // It guards nothing, and `check` names it.
    }
  }
  return found;
}

/// Whether the change is work that is not merged yet.
bool is_under_way(const Git& git, const Change& change, const std::string& since) {
  if (change.after.empty()) return true;
  const auto fork = change.after == git.resolve("HEAD") ? find_branch_point(git) : std::nullopt;
  return fork && (fork == change.before || (!git.branch_named(since).empty() &&
                                            git.merge_base(git.resolve(since).value(), change.after) == change.before));
}

/// A branch often ends with the test or a tidying, so it goes by the first of its commits that calls itself a fix.
std::string title_of(const Git& git, const Change& change) {
  if (change.after.empty()) return "the uncommitted work";
  std::string title = git.subject(change.after);
  for (std::string commit = change.after; !git.is_ancestor(commit, change.before);) {
    const Strings parents = git.parents(commit);
    if (parents.size() == 1 && reads_as_fix(git.subject(commit), "")) title = git.subject(commit);
    if (parents.empty() || parents.front() == change.before) break;
    commit = parents.front();
  }
  return title;
}

Account open_account(const Git& git, const Change& change, const std::string& since, const std::string& grep) {
  Account account{change.after, title_of(git, change)};
  const std::string message = change.after.empty() ? "" : git.message(change.after);
  account.is_fix = is_under_way(git, change, since) || (grep.empty() ? reads_as_fix(account.subject, message)
                                                                     : RE2::PartialMatch(message, RE2("(?m)" + grep)));
  return account;
}

}  // namespace

void require_pattern(const std::string& grep) {
  if (const RE2 pattern(grep, RE2::Quiet); !pattern.ok())
    throw Error("--grep is no regular expression: " + pattern.error(), "write one such as '^(Fix|BUG)'");
}

Accounting::Accounting(const Services& services, const Strings& paths, const AdoptOptions& options,
                       const std::string& grep, Findings& result)
    : services_(services),
      options_(options),
      result_(result),
      changes_(changes_since(services.history, options.since)),
      known_(regressions_in_force(services)),
      suite_(services, paths, where(known_, std::not_fn(&Manifest::adopted))) {
  require_pattern(grep);
  for (const auto& finding : result.findings) {
    if (!finding.manifest || finding.manifest->retired) continue;
    own_.insert(finding.id);
    if (finding.regression == Regression::none) known_.push_back(*finding.manifest);
  }
  Ledger& ledger = result.ledger.emplace();
  for (const auto& change : changes_) {
    Account& account = ledger.accounts.emplace_back(open_account(*services.history.git(), change, options.since, grep));
    if (!account.is_fix) continue;
    account.state = State::inconclusive;
    account.reason = "the run ended before its turn";
  }
  if (std::ranges::none_of(ledger.accounts, &Account::is_fix)) {
    const Reason none(
        fmt::format("none of the {} since {} calls itself a fix", count_of(changes_.size(), "change"), options.since),
        "name an older revision, or say which messages are those of fixes: --grep REGEX");
    result.notes.push_back(none.describe());
  }
}

bool Accounting::was_made_for(const Manifest& regression, const Change& change, const FixUndo& fix) const {
  const Git& git = *services_.history.git();
  const Proof& proof = regression.proof;
  if (proof.fix.empty() ? proof.commit == change.before && (regression.adopted() || !proof.undo.empty())
                        : proof.fix == change.after)
    return true;
  // A branch or a merge holds several commits.
  const Strings parents = change.after.empty() ? Strings() : git.parents(change.after);
  const auto commit = proof.fix.empty() || parents == Strings{change.before} ? std::nullopt : git.resolve(proof.fix);
  const std::string last = change.after.empty() ? git.resolve("HEAD").value() : change.after;
  if (commit && git.is_ancestor(*commit, last) && !git.is_ancestor(*commit, change.before)) return true;
  // After a squash or a rebase the commits differ, but the lines are the same.
  return !proof.undo.empty() && std::ranges::all_of(proof.undo, [&](const Hunk& stored) {
    return std::ranges::any_of(fix.hunks, [&](const PlacedHunk& one) {
      return std::tie(one.hunk.file, one.hunk.fixed, one.hunk.buggy, one.hunk.above) ==
             std::tie(stored.file, stored.fixed, stored.buggy, stored.above);
    });
  });
}

void Accounting::credit(Account& account, const Manifest& regression, Guard guard) {
  account.guard = account.guard == Guard::none ? guard : std::min(account.guard, guard);
  account.state = State::guarded;
  account.reason.clear();
  account.regressions.push_back(regression.id);
  account.tests.push_back(regression.adopted() ? regression.test.label() : regression.test.file);
  // The newest change may be a pull request, whose gate counts the findings.
  const bool is_newest = &account == result_.ledger.value().accounts.data();
  if ((is_newest || !regression.adopted()) && std::ranges::count(result_.findings, regression.id, &Finding::id) == 0)
    result_.findings.push_back(finding_of(regression));
}

void Accounting::credit_known(Account& account, const Change& change, const FixUndo& fix) {
  std::optional<std::set<std::string>> files;
  for (const auto& regression : known_) {
    if (!was_made_for(regression, change, fix)) continue;
    if (!files) files = services_.history.files_of(change);
    // Its file may have moved since, or the change may have brought only its data.
    const auto is_test = [&](const std::string& file) { return role_of(services_.config(), file) == Role::test; };
    const bool is_own =
        files->contains(regression.test.file) || (own_.contains(regression.id) && std::ranges::any_of(*files, is_test));
    credit(account, regression,
           !regression.adopted() ? Guard::generated_test
           : is_own              ? Guard::own_test
                                 : Guard::other_test);
  }
}

void Accounting::try_other_tests(Account& account, const Change& change, const FixUndo& fix) {
  const TodaysSuite::Trial trial = suite_.run_without(fix);
  Reason doubt = trial.doubt;
  constexpr std::size_t enough = 3;
  for (std::size_t i = 0; i < std::min(trial.red.size(), enough); ++i) {
    const auto& [test, failure] = trial.red[i];
    const Claim claim{test, failure, {change.before, true, change.after, fix.undo()}};
    // Half a fix may break what the whole bug never did.
    if (!fix.is_whole() && !services_.prover.prove(services_.workspace, {claim}, {.by_undo = false}).front().holds())
      continue;
    Findings adopted;
    Adoption adoption(services_, options_, adopted);
    std::vector<Candidate> candidates{{claim}};
    adoption.prove(candidates, true);
    if (!candidates.front().evidence.holds()) {
      doubt = explain(claim, candidates.front().evidence, services_.layout())
                  .within(test.test.label() + " failed once with the fix undone, but ");
      continue;
    }
    if (!test.adopted())
      return credit(account, *std::ranges::find(known_, test.id, &Manifest::id), Guard::generated_test);
    adoption.keep(candidates);
    append(result_.findings, where(adopted.findings, [&](const Finding& one) {
             return one.regression != Regression::known ||
                    std::ranges::count(result_.findings, one.id, &Finding::id) == 0;
           }));
    append(result_.notes, adopted.notes);
    append(result_.warnings, adopted.warnings);
    if (const auto& regression = adopted.findings.front().manifest) {
      const bool is_own = !result_.survey && services_.history.files_of(change).contains(test.test.file);
      return credit(account, *regression, is_own ? Guard::own_test : Guard::other_test);
    }
  }
  if (!fix.is_whole()) return;
  account.state = doubt.empty() ? State::unguarded : State::inconclusive;
  account.reason = !doubt.empty()     ? doubt.describe()
                   : trial.tried == 0 ? "no test that pawl can run reaches its lines"
                   : trial.tried == 1
                       ? "the one test that could reach its lines passes without it"
                       : fmt::format("the {} tests that could reach its lines pass without it", trial.tried);
}

void Accounting::run(Seconds time) {
  std::vector<Account>& accounts = result_.ledger.value().accounts;
  for (std::size_t i = 0; i < changes_.size(); ++i) credit_known(accounts[i], changes_[i], {});

  const Positions open =
      where(all_positions(changes_.size()), [&](std::size_t i) { return accounts[i].state == State::inconclusive; });
  ProgressBar bar(open.size(), "change");
  const Stopwatch watch;
  for (const std::size_t i : open) {
    throw_if_interrupted();
    if (watch.elapsed() >= time) break;
    Account& account = accounts[i];
    try {
      const FixUndo fix = undo_on_todays_code(services_, changes_[i]);
      credit_known(account, changes_[i], fix);
      if (account.state != State::guarded && fix.is_worth_trying()) try_other_tests(account, changes_[i], fix);
      if (account.state != State::guarded && fix.parts == 0) {
        account.state = State::not_tried;
        account.reason = "it changes no existing product code that pawl can read";
      } else if (account.state != State::guarded && !fix.is_whole()) {
        account.state = State::rewritten;
        account.reason = fix.is_reverted ? "it was reverted"
                         : fix.lost == fix.parts
                             ? "its lines are gone"
                             : fmt::format("{} of its {} {} gone", fix.lost, count_of(fix.parts, "hunk"),
                                           fix.lost == 1 ? "is" : "are");
      }
      if (account.state != State::guarded && fix.is_worth_trying()) gaps_.push_back({changes_[i], fix, i});
    } catch (const Error& error) {
      account.reason = error.describe();
    }
    bar.advance(1);
  }
}

Findings adopt_and_account(const Services& services, const Strings& paths, const AdoptOptions& options,
                           const std::string& grep) {
  require_pattern(grep);
  const Stopwatch watch;
  Findings result = adopt_history(services, paths, options);
  Accounting accounting(services, paths, options, grep, result);
  try {
    accounting.run(options.time > 0 ? options.time - watch.elapsed() : std::numeric_limits<Seconds>::max());
  } catch (const Interrupted&) {
    if (result.errors.empty())
      result.errors.push_back(Error(options.dry_run ? "interrupted" : "interrupted; what was adopted so far is kept",
                                    "run the same command again to go on")
                                  .describe());
  }
  Ledger& ledger = result.ledger.value();
  if (std::ranges::any_of(accounting.gaps(), [](const Gap& gap) { return gap.fix.is_whole(); })) {
    ledger.next = fmt::format("to have the missing tests written: pawl scan --since {}{} --save-artifacts",
                              shell_quote(options.since), grep.empty() ? "" : " --grep " + shell_quote(grep));
  }
  return result;
}

}  // namespace pawl
