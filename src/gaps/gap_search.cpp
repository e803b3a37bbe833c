#include "gaps/gap_search.hpp"

#include <fmt/format.h>

#include "adopt/adopt_history.hpp"
#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "base/progress.hpp"
#include "capture/inputs.hpp"
#include "capture/minimize.hpp"
#include "capture/saving.hpp"
#include "capture/triage.hpp"
#include "frameworks/judge.hpp"
#include "gaps/closest_tests.hpp"
#include "gaps/seeds.hpp"
#include "store/target_config.hpp"
#include "store/transaction.hpp"

namespace pawl {
namespace {

using State = Account::State;

/// How far the searches for one fix came.
struct Effort {
  Strings targets;
  std::size_t tried = 0;
  std::optional<bool> reached;
  Reason problem;

  [[nodiscard]] std::string describe() const {
    if (!problem.empty()) return problem.describe();
    if (targets.empty())
      return Reason("no target runs its files",
                    fmt::format("add a harness or a command that does to {}, or write the test by hand", config_file))
          .describe();
    if (tried == 0)
      return Reason("no input for " + join(targets, ", ") + " was run in the time",
                    "raise --time, or write the test by hand")
          .describe();
    return fmt::format("{} for {} showed no difference{}", count_of(tried, "input"), join(targets, ", "),
                       !reached   ? ""
                       : *reached ? ", though some ran its lines"
                                  : ", and none was seen to run its lines");
  }
};

class GapSearch {
 public:
  GapSearch(const Services& services, const Strings& names, const ScanOptions& scan, const CaptureOptions& options,
            Findings& result)
      : services_(services),
        workspace_(services.workspace),
        scan_(scan),
        options_(options),
        result_(result),
        closest_(services, scan.time) {
    const Config& config = services.config();
    for (const auto& name : names.empty() ? keys_of(config.targets) : names) {
      const bool is_module = !config.targets.contains(name) && is_module_name(name);
      if (is_module) {
        try {
          services.tools.kind(implicit_target(name).kind).open(workspace_, implicit_target(name))->prepare();
        } catch (const NoSuchTarget&) {
          throw Error(fmt::format("{} has no target '{}', and it is no Python module either", config_file, name),
                      suggest(name, keys_of(config.targets)));
        }
      }
      targets_.push_back(is_module ? implicit_target(name) : config.target(name));
    }
    takes_implied_ = names.empty();
  }

  /// A test may notice only a part of its fix, so the rest gets a search of its own.
  void close(Gap gap) {
    constexpr int most_parts = 3;
    for (int part = 0; part < most_parts && !gap.fix.hunks.empty(); ++part) {
      const Undo guarded = close_part(gap);
      const std::size_t all = gap.fix.beyond({}).size();
      gap.fix.hunks = guarded.empty() ? std::vector<PlacedHunk>() : gap.fix.beyond(guarded);
      Account& account = result_.ledger.value().accounts[gap.account];
      if (gap.fix.hunks.size() == all) return;
      if (!guarded.empty())
        account.reason =
            gap.fix.hunks.empty() ? "" : "in part (no test sees " + count_of(gap.fix.hunks.size(), "hunk") + ")";
    }
  }

  [[nodiscard]] bool ran_out_of_time() const { return ran_out_of_time_; }

 private:
  /// Those without which the test would not fail, as far as a few runs tell.
  [[nodiscard]] Undo hunks_seen_by(const Manifest& regression, const FixUndo& fix) const {
    constexpr std::size_t most_runs = 8;
    // The workspace listed its files before these were saved.
    Overlay saved{{regression.test.file, workspace_.state(regression.test.file)}};
    if (regression.witness) saved[regression.witness->file] = workspace_.state(regression.witness->file);
    std::vector<PlacedHunk> needed = fix.hunks;
    const std::vector<PlacedHunk> parts = fix.beyond({});
    for (std::size_t i = 0; parts.size() > 1 && i < std::min(parts.size(), most_runs); ++i) {
      const auto fewer = where(needed, [&](const PlacedHunk& one) { return one.hunk != parts[i].hunk; });
      const Workspace tree = workspace_.trial(saved).trial(apply_undo(workspace_, fewer));
      const TestRun run = services_.tools.run(tree, single_jobs(tree.config, {&regression}), {}).front();
      if (run.failure) needed = fewer;
    }
    return undo_of(needed);
  }

  /// Returns the hunks that the regression which it saved has seen, if any.
  Undo close_part(const Gap& gap) {
    Aim aim = gap.fix.aim();
    aim.message = gap.change.after.empty() ? "" : services_.history.git()->message(gap.change.after);
    aim.tests = closest_.to(gap.fix);
    std::vector<TargetConfig> targets = targets_;
    for (const auto& kind : takes_implied_ ? services_.tools.kind_names() : Strings())
      append(targets, services_.tools.kind(kind).implied_by(workspace_, gap.fix.files()));

    Effort effort;
    for (const auto& target : targets) {
      if (!search(gap, aim, target, effort)) continue;
      const std::optional<Manifest>& saved = result_.findings.back().manifest;
      return saved && !saved->retired ? hunks_seen_by(*saved, gap.fix) : Undo();
    }
    Account& account = result_.ledger.value().accounts[gap.account];
    if (!gap.fix.is_whole() || account.state == State::guarded) return {};
    account.reason = effort.describe() + (account.state == State::inconclusive ? "\n" + account.reason : "");
    account.gap.value().was_searched = true;
    if (!effort.problem.empty()) account.state = State::inconclusive;
    ran_out_of_time_ = ran_out_of_time_ || (effort.problem.empty() && !effort.targets.empty());
    return {};
  }

  /// Null if the target does not run today, which is said once.
  std::unique_ptr<Subject> open_today(const TargetConfig& target, Effort& effort) {
    try {
      if (!broken_.contains(target.name)) {
        auto subject = services_.tools.kind(target.kind).open(workspace_, target);
        subject->prepare();
        return subject;
      }
    } catch (const NoSuchTarget&) {
      if (!workspace_.config.targets.contains(target.name)) return nullptr;
      throw;
    } catch (const Error& error) {
      broken_.insert(target.name);
      result_.errors.push_back(error.describe());
    }
    effort.problem = fmt::format("the target '{}' does not run today", target.name);
    return nullptr;
  }

  std::vector<Input>& corpus_of(const TargetConfig& target) {
    const auto [entry, is_new] = corpora_.try_emplace(target.name);
    const TargetKind& kind = services_.tools.kind(target.kind);
    if (!is_new || !kind.takes_corpus()) return entry->second;
    Strings folders = scan_.inputs;
    for (const auto& folder : target.corpus) folders.push_back(resolve_inside(workspace_.root, folder));
    entry->second =
        target.takes_folder ? read_folder_inputs(folders, true, result_.errors) : read_inputs(folders, result_.errors);
    if (!target.takes_folder && (entry->second.empty() || !kind.needs_corpus()))
      append(entry->second, test_data_of(services_));
    return entry->second;
  }

  /// Returns whether it found an input.
  bool search(const Gap& gap, const Aim& aim, TargetConfig target, Effort& effort) {
    // Today's code answers each of these inputs at once, so a hang is plain sooner than usual.
    target.timeout = target.timeout.value_or(2);
    Workspace undone_tree = workspace_.trial(apply_undo(workspace_, gap.fix.hunks));
    undone_tree.slot = "buggy";
    try {
      std::unique_ptr<Subject> today = open_today(target, effort);
      if (!today || !today->may_reach(gap.fix.files())) return false;
      std::unique_ptr<Subject> undone = services_.tools.kind(target.kind).open(undone_tree, target);
      undone->prepare();
      std::vector<Input>& corpus = corpus_of(target);
      for (const auto& example : services_.tools.kind(target.kind).takes_corpus() && !target.takes_folder
                                     ? examples_in(services_, gap.change)
                                     : Strings())
        corpus.insert(corpus.begin(), {example, {}, "the history"});
      Contrast found = undone->contrast(
          *today, aim, {.time = scan_.time, .seed = scan_.seed, .corpus = corpus, .exclude = scan_.exclude});
      if (!found.corpus.empty()) corpus = std::move(found.corpus);
      effort.targets.push_back(target.name);
      effort.tried += found.tried;
      if (found.reached) effort.reached = *found.reached || effort.reached.value_or(false);
      if (found.inputs.empty()) return false;

      std::vector<Finding> findings =
          found.results ? std::vector{pinned(gap, target, found)} : failures(target, *today, *undone, found);
      if (findings.empty()) return false;
      Finding& finding = findings.front();
      finding.fixed = {gap.change.before, true, gap.change.after, gap.fix.undo()};
      finding.is_partly_undone = !gap.fix.is_whole();
      taken_.insert(finding.id);
      // Only one side can stay, since each may hold a build that the proof needs.
      (finding.pins ? undone : today).reset();
      if (scan_.save)
        save_findings(services_, target, std::move(finding.pins ? today : undone), options_, findings, result_);
      return record(gap, findings.front(), effort);
    } catch (const Error& error) {
      effort.problem = Reason(error).within("with the fix undone: ");
      return false;
    }
  }

  /// At most one finding: a test for each fix is enough.
  std::vector<Finding> failures(const TargetConfig& target, Subject& today, Subject& undone,
                                const Contrast& found) const {
    const auto is_cured = [&](const Input& input) { return !today.probe(input, {target.input_limit()}).failure; };
    std::vector<Finding> findings = triage(workspace_, target, undone, found.inputs,
                                           {found.is_minimal ? 0 : options_.minimize_time, is_cured, taken_})
                                        .findings;
    std::erase_if(findings, [&](const Finding& finding) {
      // A hang is no more than time if today's code is slow too.
      const Seconds limit = target.input_limit() / (finding.signature.kind == FailureKind::timeout ? 4 : 1);
      return finding.status != Status::supported || today.probe({finding.witness, finding.call}, {limit}).failure;
    });
    findings.resize(std::min<std::size_t>(findings.size(), 1));
    for (auto& finding : findings) {
      if (finding.reason.empty()) finding.reason = found.inputs.front().origin;
      if (found.is_minimal) finding.minimization.stopped = "the search had minimized it";
    }
    return findings;
  }

  [[nodiscard]] Finding pinned(const Gap& gap, const TargetConfig& target, const Contrast& found) const {
    const Input& input = found.inputs.front();
    Finding finding{.id = finding_id(target.name, gap.fix.patch(workspace_)),
                    .kind = target.kind,
                    .target = target.name,
                    .call = input.call,
                    .signature = {FailureKind::assertion, "other output"},
                    .inputs = 1,
                    .originals = {input.bytes},
                    .pins = true};
    // The test is named after this, and a command's output comes from no known function.
    finding.signature.function = result_.ledger.value().accounts[gap.account].subject;
    const StillFails differs = [&](const std::string& bytes) { return !found.results({bytes, input.call}).empty(); };
    finding.witness = target.takes_folder
                          ? minimize_folder(input.bytes, differs, options_.minimize_time, finding.minimization)
                          : minimize(input.bytes, differs, false, options_.minimize_time, finding.minimization);
    finding.reason = found.results({finding.witness, input.call});
    return finding;
  }

  bool record(const Gap& gap, const Finding& finding, Effort& effort) {
    Account& account = result_.ledger.value().accounts[gap.account];
    if (finding.regression == Regression::not_ready) {
      effort.problem = finding.reason;
      return false;
    }
    result_.findings.push_back(finding);
    if (!finding.manifest || finding.manifest->retired) {
      if (account.state == State::guarded) return true;
      account.reason = finding.manifest ? "the regression for it was retired"
                                        : fmt::format("the input of {} shows its bug", finding.id);
      return true;
    }
    account.state = State::guarded;
    account.guard = Account::Guard::generated_test;
    account.reason.clear();
    account.gap.reset();
    account.regressions.push_back(finding.id);
    account.tests.push_back(finding.manifest->test.file);
    return true;
  }

  const Services& services_;
  const Workspace& workspace_;
  const ScanOptions& scan_;
  const CaptureOptions& options_;
  Findings& result_;
  ClosestTests closest_;
  std::vector<TargetConfig> targets_;
  bool takes_implied_ = true;
  bool ran_out_of_time_ = false;
  std::map<std::string, std::vector<Input>> corpora_;  ///< By target. Each search leaves a richer one for the next.
  std::set<std::string> broken_;
  std::set<std::string> taken_;
};

}  // namespace

Findings search_gaps(const Services& services, const Strings& targets, const std::string& since,
                     const std::string& grep, const ScanOptions& scan, const CaptureOptions& options) {
  services.history.require_git("--since");
  if (scan.save) finish_interrupted_write(services.workspace.root);
  Findings result;
  GapSearch search(services, targets, scan, options, result);
  GuardedHistory history =
      adopt_history(services, {}, {.since = since, .dry_run = true, .grep = grep, .only_finds_gaps = true});
  // The tests that were there already are not what a scan found, and only `adopt` makes regressions of them.
  bool can_adopt = false;
  for (const auto& finding : history.findings.findings) {
    if (finding.regression != Regression::none) continue;
    can_adopt = true;
    for (auto& account : history.findings.ledger.value().accounts) std::erase(account.regressions, finding.id);
  }
  result = std::move(history.findings);
  result.findings.clear();
  result.survey.reset();
  try {
    ProgressBar bar(history.gaps.size(), "change");
    for (const auto& gap : history.gaps) {
      search.close(gap);
      bar.advance(1);
    }
  } catch (const Interrupted&) {
    result.errors.push_back(Error(scan.save ? "interrupted; what was saved so far is kept" : "interrupted",
                                  "run the same command again to go on")
                                .describe());
  }
  Strings steps;
  if (can_adopt)
    steps.push_back("to guard the tests that notice a fix already: pawl adopt --since " + shell_quote(since));
  if (search.ran_out_of_time()) steps.emplace_back("to search for longer, raise --time or give another --seed");
  result.ledger.value().next = join(steps, "\n");
  return result;
}

}  // namespace pawl
