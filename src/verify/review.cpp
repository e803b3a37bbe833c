#include "verify/review.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "check/receipts.hpp"
#include "tree/role.hpp"
#include "undo/undo.hpp"
#include "verify/claims.hpp"
#include "verify/ruling.hpp"

namespace pawl {
namespace {

/// Names are left out, since a search and replace over the whole repository reaches manifests too.
bool guards_same_bug(const Manifest& today, const Manifest& old) {
  const auto bug = [](const Manifest& m) {
    return std::tie(m.kind, m.framework, m.target, m.call.property, m.signature.key, m.signature.kind,
                    m.receipt.detector);
  };
  return bug(today) == bug(old) && today.adopted() == old.adopted();
}

/// Whether the only change is that of `rebind --original`, whose input was seen to fail when it was saved.
bool only_swapped_in_original(const Services& services, const Manifest& today, const Manifest& old) {
  const Workspace& workspace = services.workspace;
  if (!today.witness || !old.original || today.witness->sha256 != old.original->sha256 ||
      today.receipt != old.receipt || today.test != old.test)
    return false;
  const auto target = workspace.target_of(today.kind, today.target);
  if (!target) return false;
  Workspace staged = workspace;
  try {
    staged.staged[today.test.file] = {services.tools.kind(today.kind)
                                          .open(workspace, *target)
                                          ->render(today, workspace.read(today.witness->file).value_or(""), false)};
  } catch (const Error&) {
    return false;
  }
  TestSpec unbound = today;
  unbound.binding = {};
  const Binding rendered = services.tools.bind(staged, {&unbound}).front().binding.value_or(Binding());
  const Binding actual = services.tools.bind(workspace, {&unbound}).front().binding.value_or(Binding());
  const auto changes = old.binding.differences(actual);
  return rendered.parts == actual.parts && std::ranges::none_of(changes, [](const PartChange& change) {
           return !change.file().empty() || change.is_setting();
         });
}

class Review {
 public:
  Review(const Services& services, Inspection& inspection, std::vector<Inspected*> entries)
      : services_(services),
        inspection_(inspection),
        entries_(std::move(entries)),
        claims_(claims_for(services, {entries_.begin(), entries_.end()})) {}

  void run() {
    ProofOptions options{.observes = false};
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      adjust(*entries_[i], claims_[i]);
      options.observes = options.observes || !entries_[i]->earlier.empty();
    }
    for (const Manifest* manifest : inspection_.manifests()) {
      if (!manifest->retired) options.all_regressions.push_back(manifest);
    }
    const std::vector<Evidence> evidence = services_.prover.prove(services_.workspace, claims_, options);
    check_receipts(evidence);
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      claims_[i].is_gone ? settle_gone(*entries_[i], claims_[i], evidence[i])
                         : settle(*entries_[i], claims_[i], evidence[i]);
    }
    ask_for_undos(evidence);
  }

 private:
  void adjust(const Inspected& entry, Claim& claim) const {
    if (entry.is_new && inspection_.strict && claim.proof.on_commit) claim.is_worth_old_commits = true;
    if (entry.earlier.empty() || claim.is_gone) return;
    claim.green = {};  // The receipt of a new run has to be compared with the manifest's.
    if (!only_swapped_in_original(services_, entry.manifest.value(), entry.earlier.front().test)) return;
    claim.earlier.clear();
    claim.is_edited = claim.is_newly_edited = claim.is_worth_old_commits = false;
  }

  /// Which functions a test enters is looked at only now, where its undo has not shown that it reaches its bug.
  void check_receipts(const std::vector<Evidence>& evidence) {
    const Positions open = where(all_positions(entries_.size()), [&](std::size_t i) {
      return !claims_[i].green.has_receipt && !entries_[i]->today &&
             evidence[i].decision.proof != Decision::Proof::undo;
    });
    std::vector<TestJob> jobs;
    for (const std::size_t i : open)
      jobs.push_back({&claims_[i].test, first_seed, time_limit(services_.config(), claims_[i].test), true});
    if (jobs.empty()) return;
    const std::vector<TestRun> runs = services_.tools.run(services_.workspace, jobs, {});
    for (std::size_t k = 0; k < open.size(); ++k)
      entries_[open[k]]->row.worsen(verdict_with_advice(services_, *jobs[k].regression, runs[k]));
  }

  [[nodiscard]] bool is_unchanged(const Claim& claim, const Evidence& evidence) const {
    return evidence.decision.cause == Cause::passes_without_fix && !claim.is_edited && !claim.accepted.empty() &&
           !services_.history.git()->is_shallow() &&
           std::ranges::all_of(services_.history.files_of({claim.accepted, ""}), [&](const std::string& file) {
             return is_in(role_of(services_.config(), file), std::array{Role::prose, Role::pawl});
           });
  }

  /// Whether the base could still put the bug back, so that this is the change that loses the proof.
  [[nodiscard]] bool had_undo_at_base(const Inspected& entry, const Claim& claim) const {
    try {
      return !entry.since.empty() && !claim.proof.undo.empty() &&
             services_.prover.can_undo_on(services_.workspace, entry.since, claim);
    } catch (const Error&) {
      return false;  // This clone cannot make the base, which is reported.
    }
  }

  static std::string about_successors(const Claim& claim, const Evidence& evidence) {
    Strings labels;
    for (const TestSpec& test : evidence.successors) labels.push_back(test.test.label());
    return join(labels, " and ") + (claim.is_gone
                                        ? (labels.size() > 1 ? " catch" : " catches") + std::string(" the same bug")
                                        : " now has checks that see its bug");
  }

  void settle_gone(Inspected& entry, const Claim& claim, const Evidence& evidence) const {
    Reason& reason = entry.row.judgement.reason;
    if (evidence.recurring) reason.text += "\n" + explain(claim, evidence, services_.layout()).text;
    if (!evidence.holds()) return;
    const TestSpec& successor = evidence.successors.front();
    reason.text += "\n" + about_successors(claim, evidence);
    if (!claim.test.adopted()) {
      entry.row.successor = successor.test;
      reason.next = fmt::format("run `pawl retire {} --superseded-by {} --reason ...`", claim.test.id,
                                shell_quote(successor.test.label()));
      return;
    }
    hand_over(entry, successor);
    entry.row.proof = evidence.decision.proof == Decision::Proof::undo ? "undo" : "commits";
    entry.row.reproved = true;
    entry.judge(Verdict::passed, reason.text);
  }

  /// `rebind ID` may give up checks, but never in silence. Returns the stop that --strict makes of that.
  std::optional<Judgement> point_out_lost_checks(const Inspected& entry, const Claim& claim, const Evidence& evidence) {
    if (!claim.may_lose_checks || entry.earlier.empty()) return std::nullopt;
    Symptoms lost;
    for (const PartTrial& part : evidence.parts) {
      if (count_checks(part.failing) < count_checks(part.failed_before))
        append(lost, unmatched(part.failed_before, part.failing));
    }
    const Proof& old = entry.earlier.front().test.proof;
    if (parts_of(old.undo).size() > parts_of(claim.proof.undo).size())
      append(lost, unmatched(old.symptoms, claim.proof.symptoms));
    if (lost.empty()) return std::nullopt;
    const Reason reason(
        fmt::format("{} was rebound, and no longer guards this: {}", claim.test.id, lost.front().describe()),
        inspection_.strict ? "have the change reviewed, and land it without --strict" : "review whether that is wanted",
        Cause::symptom_lost);
    if (inspection_.strict) return Judgement{Verdict::weakened, reason};
    inspection_.complain(reason);
    return std::nullopt;
  }

  /// Warns of what leaves a pass in doubt. Returns the stop that --strict makes of that.
  std::optional<Judgement> point_out_doubts(const Inspected& entry, const Claim& claim, const Evidence& evidence,
                                            const Reason& shown) {
    const std::string& id = claim.test.id;
    Strings& warnings = inspection_.report.warnings;
    if (const auto& failure = evidence.earlier_failure) {
      warnings.push_back(
          Reason(fmt::format("{}: as it was at the base, its test fails on today's code: {}", id, failure->headline()),
                 "review whether the code was meant to change")
              .describe());
    }
    if (entry.is_new && inspection_.strict && !evidence.holds() && !claim.proof.on_commit)
      warnings.push_back(
          id + " cannot be proven: its bug was never committed, so the failure seen when it was saved has to do");
    Reason doubt;
    if (!evidence.unchecked.empty())
      doubt = evidence.unchecked.within(id + ": the base's version of its test was not run: ");
    if (!evidence.holds() && (claim.is_worth_old_commits || had_undo_at_base(entry, claim))) {
      doubt = shown.within(claim.changed.empty()
                               ? id + " is not proved: "
                               : fmt::format("{}: cannot tell whether the change to {} hides its bug: ", id,
                                             shorten(join(claim.changed, ", "), 300)));
      doubt.cause = Cause::cannot_prove;
    }
    if (!doubt.empty()) inspection_.complain(doubt);
    return !doubt.empty() && inspection_.strict ? std::optional(Judgement{Verdict::inconclusive, doubt}) : std::nullopt;
  }

  void settle(Inspected& entry, const Claim& claim, const Evidence& evidence) {
    Judgement ruling = word_decision(claim, evidence, services_.layout(), is_unchanged(claim, evidence));
    const Receipt& receipt = entry.manifest.value().receipt;
    if (!entry.earlier.empty() && ruling.verdict == Verdict::passed && receipt != entry.earlier.front().test.receipt &&
        is_laxer(receipt, entry.earlier.front().test.receipt, receipt_from(services_, claim.test, evidence)))
      ruling = {Verdict::weakened, {"the receipt in " + entry.file + " asks for less than it did", "undo the change"}};
    entry.row.steps = evidence.steps;
    const bool is_refused = ruling.verdict != Verdict::passed;
    const Decision::Proof proof = evidence.decision.proof;

    // Old code cannot say where today's test goes.
    Reason& edit = entry.row.judgement.reason;
    if (entry.verdict() == Verdict::redirected && (proof != Decision::Proof::undo || is_refused)) {
      if (is_refused) edit = ruling.reason.within(edit.text + "\n");
      return;
    }
    if (exit_code(entry.verdict()) != 0 && entry.verdict() != Verdict::redirected) return;
    const auto after_edit = [&](const Reason& reason) {
      return edit.empty() ? reason : reason.within(edit.text + (edit.diff.empty() ? "" : "\n" + edit.diff) + "\n");
    };
    if (is_refused) return entry.judge(ruling.verdict, after_edit(ruling.reason));
    auto stop = point_out_lost_checks(entry, claim, evidence);
    if (!stop) stop = point_out_doubts(entry, claim, evidence, ruling.reason);
    if (stop) return entry.judge(stop->verdict, stop->reason);
    entry.row.proof = std::array{"undo", "commits", "none"}.at(static_cast<std::size_t>(proof));
    entry.row.reproved = evidence.holds() && (entry.today || claim.is_worth_old_commits);
    Reason shown =
        evidence.holds() ? ruling.reason.within("proved again: ") : "not proved again: it only follows a rename";
    if (!evidence.successors.empty()) {
      entry.row.successor = evidence.successors.front().test;
      shown = about_successors(claim, evidence);
    } else if (entry.verdict() != Verdict::edited && entry.verdict() != Verdict::redirected) {
      return;
    }
    const bool is_news = entry.today || services_.config().on_edit == OnEdit::prove;
    entry.judge(Verdict::passed, is_news ? after_edit(shown) : Reason());
  }

  void ask_for_undos(const std::vector<Evidence>& evidence) {
    Strings unstored;
    Strings without;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const Manifest& manifest = entries_[i]->manifest.value();
      const bool is_incomplete = (manifest.adopted() && manifest.proof.symptoms.empty()) ||
                                 std::ranges::any_of(evidence[i].parts, &PartTrial::is_remade);
      const std::string& proof = entries_[i]->row.proof;
      if (proof == "undo" ? is_incomplete : !proof.empty())
        (proof == "undo" ? unstored : without).push_back(manifest.id);
    }
    const auto note = [&](const Strings& ids, const char* problem, const std::string& step) {
      if (!ids.empty())
        inspection_.report.notes.push_back(
            Reason(fmt::format("{} {}: {}", count_of(ids.size(), "regression"), problem, shorten(join(ids, ", "), 100)),
                   step)
                .describe());
    };
    note(unstored, "whose manifest lacks the undo or symptoms that proved it",
         "run `pawl rebind --all`, which stores them");
    note(without, "with no undo that fits today's code",
         "run `pawl rebind --all`; for what that leaves, edit the code so that the bug is back, and give that "
         "`git diff` to `pawl rebind ID --undo PATCH`");
  }

  const Services& services_;
  Inspection& inspection_;
  std::vector<Inspected*> entries_;
  std::vector<Claim> claims_;
};

}  // namespace

bool was_rebound(const Inspected& entry) {
  if (entry.earlier.empty() || !entry.manifest) return false;
  // An unproven rebind owns up to itself, in every report. It excuses only the change for which it was recorded.
  const Control* control = entry.manifest->current_control();
  const auto knows_control = [&](const Claim::Earlier& old) {
    return std::ranges::any_of(old.test.controls, [&](const Control& one) { return one.id == control->id; });
  };
  return control == nullptr || control->unproven.empty() || std::ranges::any_of(entry.earlier, knows_control);
}

void prove_passes(const Services& services, Inspection& inspection, const std::set<std::string>& elsewhere) {
  std::vector<Inspected*> entries;
  for (auto& entry : inspection.entries) {
    const Verdict verdict = entry.verdict();
    // Which functions a test entered matters only where no undo shows that it reaches its bug.
    const bool is_rerouted = verdict == Verdict::redirected &&
                             (entry.manifest.value().adopted() || services.config().on_edit == OnEdit::prove);
    // One that was left out of the run is proved only if it changed.
    const bool is_in_doubt = verdict == Verdict::edited || (entry.intact() && was_rebound(entry)) ||
                             (is_gone(entry) && services.config().on_edit == OnEdit::prove);
    if ((verdict != Verdict::passed && !is_rerouted && !is_in_doubt) || elsewhere.contains(entry.row.id)) continue;
    if (!entry.earlier.empty() && !guards_same_bug(entry.manifest.value(), entry.earlier.front().test)) {
      entry.judge(Verdict::weakened,
                  {entry.file + " now describes another bug or detector than it did at the base", "undo the change"});
    } else if (const bool is_excused = !entry.earlier.empty() && !was_rebound(entry);
               is_excused && verdict == Verdict::passed) {
      entry.row.proof = "none";
    } else {
      entries.push_back(&entry);
    }
  }
  if (!entries.empty()) Review(services, inspection, entries).run();
}

}  // namespace pawl
