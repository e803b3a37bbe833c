#include "verify/review.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "check/receipts.hpp"
#include "verify/claims.hpp"
#include "verify/ruling.hpp"
#include "verify/successors.hpp"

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
    for (std::size_t i = 0; i < entries_.size(); ++i) adjust(*entries_[i], claims_[i]);
    const bool has_rebind =
        std::ranges::any_of(entries_, [](const Inspected* entry) { return !entry->earlier.empty(); });
    const ProofOptions options{.observes = has_rebind};
    std::vector<Evidence> evidence = services_.prover.prove(services_.workspace, claims_, options);
    check_receipts(options, evidence);
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      excuse_proved_edit(*entries_[i], claims_[i], options, evidence[i]);
      apply(*entries_[i], claims_[i], evidence[i]);
    }
    point_out_dropped_symptoms();
    ask_for_undos(evidence);
  }

 private:
  void adjust(const Inspected& entry, Claim& claim) const {
    if (entry.is_new && inspection_.strict && claim.proof.on_commit) claim.may_stay_unproved = false;
    if (entry.earlier.empty()) return;
    claim.green = {};  // The receipt of a new run has to be compared with the manifest's.
    if (!only_swapped_in_original(services_, entry.manifest.value(), entry.earlier.front().test)) return;
    claim.earlier.clear();
    claim.is_touched = false;
    claim.may_stay_unproved = true;
  }

  /// Which functions a test enters is looked at only now, where its undo has not shown that it reaches its bug.
  void check_receipts(const ProofOptions& options, std::vector<Evidence>& evidence) {
    const Positions open = where(all_positions(entries_.size()), [&](std::size_t i) {
      const bool is_by_undo = evidence[i].holds() && evidence[i].pair == Evidence::Pair::undo;
      return !claims_[i].green.has_receipt && !entries_[i]->today && (!is_by_undo || evidence[i].recurring);
    });
    std::vector<TestJob> jobs;
    for (const std::size_t i : open)
      jobs.push_back({&claims_[i].test, first_seed, time_limit(services_.config(), claims_[i].test), true});
    if (jobs.empty()) return;
    const std::vector<TestRun> runs = services_.tools.run(services_.workspace, jobs, {});
    Positions must_be_proved;
    for (std::size_t k = 0; k < open.size(); ++k) {
      if (runs[k].outcome == TestRun::Outcome::passed) continue;
      entries_[open[k]]->row.worsen(verdict_with_advice(services_, *jobs[k].regression, runs[k]));
      if (std::exchange(claims_[open[k]].may_stay_unproved, false)) must_be_proved.push_back(open[k]);
    }
    if (must_be_proved.empty()) return;
    std::vector<Evidence> again = services_.prover.prove(services_.workspace, pick(claims_, must_be_proved), options);
    for (std::size_t k = 0; k < again.size(); ++k) evidence[must_be_proved[k]] = std::move(again[k]);
  }

  /// Where the undo can say nothing today, an edit that it proved when that was made counts as none.
  void excuse_proved_edit(const Inspected& entry, Claim& claim, const ProofOptions& options, Evidence& evidence) const {
    const bool has_undo_spoken =
        evidence.pair == Evidence::Pair::undo && evidence.outcome != Evidence::Outcome::cannot_tell;
    if (evidence.holds() || has_undo_spoken || !claim.is_touched || !was_proved_when_edited(services_, entry, claim))
      return;
    claim.is_touched = false;
    claim.may_stay_unproved = claim.changed.empty();
    evidence = services_.prover.prove(services_.workspace, {claim}, options).front();
  }

  void apply(Inspected& entry, const Claim& claim, const Evidence& evidence) {
    Ruling ruling = rule_on(claim, evidence, services_.layout());
    const bool is_by_undo = evidence.holds() && evidence.pair == Evidence::Pair::undo;
    const Receipt& receipt = entry.manifest.value().receipt;
    if (!entry.earlier.empty() && !ruling.refusal && receipt != entry.earlier.front().test.receipt &&
        is_laxer(receipt, entry.earlier.front().test.receipt, receipt_from(services_, claim.test, evidence)))
      ruling.refusal = {Verdict::weakened,
                        {"the receipt in " + entry.file + " asks for less than it did", "undo the change"}};
    entry.row.steps = evidence.steps;
    // Old code cannot say where today's test goes.
    if (entry.verdict() == Verdict::redirected && (!is_by_undo || ruling.refusal)) {
      entry.row.judgement.reason.text += ruling.refusal ? "\n" + ruling.refusal->reason.text : "";
      if (ruling.refusal)
        std::tie(entry.row.judgement.reason.next, entry.row.judgement.reason.cause) =
            std::tie(ruling.refusal->reason.next, ruling.refusal->reason.cause);
      return;
    }
    const Reason edit = entry.row.judgement.reason;
    const auto after_edit = [&](const Reason& reason) {
      return edit.empty() ? reason : reason.within(edit.text + (edit.diff.empty() ? "" : "\n" + edit.diff) + "\n");
    };
    if (ruling.refusal) return entry.judge(ruling.refusal->verdict, after_edit(ruling.refusal->reason));
    if (ruling.remark) inspection_.report.warnings.push_back(ruling.remark->describe());
    if (ruling.unsettled) inspection_.complain(*ruling.unsettled);
    if (ruling.unsettled && inspection_.strict) return entry.judge(Verdict::inconclusive, *ruling.unsettled);
    if (entry.is_new && inspection_.strict && !evidence.holds() && !claim.proof.on_commit)
      inspection_.report.warnings.push_back(
          claim.test.id +
          " cannot be proven: its bug was never committed, so the failure seen when it was saved has to do");
    entry.row.proof = is_by_undo ? "undo" : evidence.holds() ? "commits" : "none";
    entry.row.reproved =
        evidence.holds() && (claim.is_edited || !claim.changed.empty() || entry.verdict() == Verdict::redirected);
    if (entry.verdict() != Verdict::edited && entry.verdict() != Verdict::redirected) return;
    const bool is_news = entry.today || services_.config().on_edit == OnEdit::prove;
    entry.judge(
        Verdict::passed,
        !is_news
            ? Reason()
            : after_edit(evidence.holds()
                             ? explain(claim, evidence, services_.layout()).within("proved again: ")
                             : "not proved again: this edit could be proved when it was made, or only adds cases"));
  }

  /// `rebind ID` may give up a symptom, but never in silence.
  void point_out_dropped_symptoms() {
    std::vector<Claim> claims;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (entries_[i]->earlier.empty() || exit_code(entries_[i]->verdict()) != 0) continue;
      const Proof& old = entries_[i]->earlier.front().test.proof;
      if (!unmatched(old.symptoms, claims_[i].proof.symptoms).empty()) claims.emplace_back(claims_[i]).proof = old;
    }
    const std::vector<Evidence> evidence =
        claims.empty() ? std::vector<Evidence>() : services_.prover.prove(services_.workspace, claims, {});
    for (std::size_t k = 0; k < claims.size(); ++k) {
      const Symptoms& lost =
          evidence[k].outcome == Evidence::Outcome::passes_without_fix ? claims[k].proof.symptoms : evidence[k].lost;
      if (evidence[k].holds() || lost.empty()) continue;
      const Reason reason(
          fmt::format("{} was rebound, and no longer guards this: {}", claims[k].test.id, lost.front().describe()),
          inspection_.strict ? "have the change reviewed, and land it without --strict"
                             : "review whether that is wanted",
          Cause::symptom_lost);
      inspection_.strict ? inspection_.entry(claims[k].test.id).judge(Verdict::weakened, reason)
                         : inspection_.complain(reason);
    }
  }

  void ask_for_undos(const std::vector<Evidence>& evidence) {
    Strings unstored;
    Strings outdated;
    Strings without;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const Manifest& manifest = entries_[i]->manifest.value();
      if (entries_[i]->row.proof.empty()) continue;
      const bool is_incomplete = manifest.proof.undo.empty() ||
                                 (manifest.adopted() && manifest.proof.symptoms.empty()) ||
                                 !evidence[i].has_compared_symptoms;
      // Symptoms with no undo show that the search for one has failed before.
      if (entries_[i]->row.proof != "undo" || !evidence[i].stale_parts.empty())
        (manifest.proof.undo.empty() && !manifest.proof.symptoms.empty() ? without : outdated).push_back(manifest.id);
      if (entries_[i]->row.proof == "undo" && is_incomplete) unstored.push_back(manifest.id);
    }
    const auto note = [&](const Strings& ids, const char* problem, const std::string& step) {
      if (!ids.empty())
        inspection_.report.notes.push_back(
            Reason(fmt::format("{} {}: {}", count_of(ids.size(), "regression"), problem, shorten(join(ids, ", "), 100)),
                   step)
                .describe());
    };
    const std::string by_hand =
        "edit the code so that the bug is back, and give that `git diff` to `pawl rebind ID --undo PATCH`";
    note(unstored, "whose manifest lacks the undo or symptoms that proved it",
         "run `pawl rebind --all`, which stores them");
    note(outdated, "with no undo that fits today's code, or only a part of one",
         "run `pawl rebind --all`; for what that leaves, " + by_hand);
    note(without, "with no undo, since pawl could not revert the fix", by_hand);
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
    const bool is_in_doubt = verdict == Verdict::edited || (entry.intact() && was_rebound(entry));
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
  if (services.config().on_edit != OnEdit::prove) return;
  entries = follow_split_tests(services, inspection.entries);
  if (!entries.empty()) Review(services, inspection, entries).run();
}

}  // namespace pawl
