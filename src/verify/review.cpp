#include "verify/review.hpp"

#include <fmt/format.h>

#include "base/grouping.hpp"
#include "check/receipts.hpp"
#include "verify/ruling.hpp"
#include "verify/surroundings.hpp"

namespace pawl {
namespace {

bool guards_same_bug(const Manifest& today, const Manifest& old) {
  const auto bug = [](const Manifest& m) {
    return std::tie(m.kind, m.framework, m.target, m.call, m.signature.key, m.signature.kind, m.signature.type,
                    m.signature.file, m.signature.function, m.receipt.detector);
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
  Manifest unbound = today;
  unbound.binding = {};
  const Binding rendered = services.tools.bind(staged, {&unbound}).front().binding.value_or(Binding());
  const Binding actual = services.tools.bind(workspace, {&unbound}).front().binding.value_or(Binding());
  const auto changes = old.binding.differences(actual);
  return rendered.parts == actual.parts && std::ranges::none_of(changes, [](const PartChange& change) {
           return !change.file().empty() || change.is_setting();
         });
}

bool only_undo_differs(Manifest today, const Manifest& old) {
  today.proof.undo = old.proof.undo;
  return today.same_guard(old);
}

class Review {
 public:
  Review(const Services& services, Inspection& inspection)
      : services_(services), inspection_(inspection), surroundings_(services) {}

  void consider(Inspected& entry) {
    const Manifest& manifest = entry.manifest.value();
    bool rebound = was_rebound(entry);
    // What to look for, and where, comes from the version that the change cannot have touched.
    const Manifest& recorded = rebound ? entry.earlier.front().test : manifest;
    if (!guards_same_bug(manifest, recorded)) {
      return entry.judge(
          Verdict::weakened,
          {entry.file + " now describes another bug or detector than it did at the base", "undo the change"});
    }
    const bool has_new_undo = rebound && manifest.proof.undo != recorded.proof.undo && !manifest.proof.undo.empty();
    if (has_new_undo) ask(entry, Doubt::new_undo, {entry.current(), recorded.signature, manifest.proof});
    rebound = rebound && !(has_new_undo && only_undo_differs(manifest, recorded)) &&
              !only_swapped_in_original(services_, manifest, recorded);

    Claim claim{entry.current(), recorded.signature, recorded.proof};
    const std::string since = rebound ? entry.earlier.front().commit : accepted_at(entry);
    if (!since.empty()) claim.earlier = {since, recorded};
    if (!since.empty() && entry.loaded)
      claim.surroundings = surroundings_.changed_for(claim.test, *entry.loaded, since);
    claim.is_edited = entry.today || rebound;
    if (entry.today) {
      ask(entry, Doubt::edited, claim);
    } else if (rebound) {
      ask(entry, Doubt::rebound, claim);
    } else if (entry.verdict() == Verdict::redirected) {
      claim.earlier.reset();
      ask(entry, Doubt::rerouted, claim);
    } else if (entry.is_new && inspection_.strict) {
      ask(entry, Doubt::is_new, claim);
    } else if (!claim.surroundings.empty() && entry.row.unproven.empty()) {
      ask(entry, Doubt::surroundings, claim);
    }
  }

  void decide() {
    // Old code cannot say where today's test goes, nor whether an undo is sound.
    const auto needs_undo = [](const Question& one) {
      return one.doubt == Doubt::rerouted || one.doubt == Doubt::new_undo;
    };
    for (const auto& [only_undo, positions] : group_by(questions_, needs_undo)) {
      const auto evidence =
          services_.prover.prove(services_.workspace, pick(claims_, positions), {.by_commits = !only_undo});
      for (std::size_t i = 0; i < positions.size(); ++i)
        apply(questions_[positions[i]], claims_[positions[i]], evidence[i]);
    }
  }

 private:
  struct Question {
    Inspected* entry;
    Doubt doubt;
    Reason edit;  ///< What the static check said.
  };

  void ask(Inspected& entry, Doubt doubt, const Claim& claim) {
    questions_.push_back({&entry, doubt, entry.row.judgement.reason});
    claims_.push_back(claim);
  }

  /// The commit since which changes are in question: the base, or for a new regression the one that brought it.
  std::string accepted_at(const Inspected& entry) {
    if (!entry.is_new || inspection_.base.empty()) return inspection_.base;
    return services_.history.commit_that_added(entry.manifest.value()).value_or("");
  }

  void apply(const Question& question, const Claim& claim, const Evidence& evidence) {
    Inspected& entry = *question.entry;
    if (exit_code(entry.verdict()) != 0 && question.doubt != Doubt::rerouted) return;
    Ruling ruling = rule_on(question.doubt, claim, evidence, services_.layout());
    if (evidence.holds() && question.doubt != Doubt::new_undo && was_rebound(entry) &&
        is_laxer(entry.manifest.value().receipt, entry.earlier.front().test.receipt,
                 receipt_from(services_, claim.test, evidence)))
      ruling.refusal = {Verdict::weakened,
                        {"the receipt in " + entry.file + " asks for less than it did", "undo the change"}};
    if (ruling.remark) inspection_.report.warnings.push_back(ruling.remark->describe());
    // Where the proof is the only receipt, a test that cannot be proved has none.
    const bool has_no_receipt =
        question.doubt == Doubt::surroundings &&
        services_.tools.framework(claim.test).evidence(services_.config(), claim.test) == PassEvidence::proof;
    if (ruling.unsettled && !has_no_receipt) inspection_.complain(*ruling.unsettled);
    if (ruling.unsettled && (inspection_.strict || has_no_receipt))
      entry.judge(Verdict::inconclusive, *ruling.unsettled);
    const auto after_edit = [&](Reason reason) {
      if (question.edit.empty() || question.doubt == Doubt::new_undo) return reason;
      return reason.within(question.edit.text + (question.edit.diff.empty() ? "" : "\n" + question.edit.diff) + "\n");
    };
    if (ruling.refusal) return entry.judge(ruling.refusal->verdict, after_edit(ruling.refusal->reason));
    if (!evidence.holds() || question.doubt == Doubt::is_new || question.doubt == Doubt::new_undo) return;
    entry.row.reproved = true;
    if (question.doubt == Doubt::edited || question.doubt == Doubt::rerouted)
      entry.judge(Verdict::passed, after_edit(explain(claim, evidence, services_.layout()).within("proved again: ")));
  }

  const Services& services_;
  Inspection& inspection_;
  Surroundings surroundings_;
  std::vector<Question> questions_;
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

void review_changes(const Services& services, Inspection& inspection, const std::set<std::string>& elsewhere) {
  Review review(services, inspection);
  for (auto& entry : inspection.entries) {
    const bool is_rerouted = entry.verdict() == Verdict::redirected && services.config().on_edit == OnEdit::prove;
    const bool is_green = entry.can_run() || entry.verdict() == Verdict::passed;
    if ((is_green || is_rerouted) && !elsewhere.contains(entry.row.id)) review.consider(entry);
  }
  review.decide();
}

}  // namespace pawl
