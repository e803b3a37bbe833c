#include "upkeep/rebind.hpp"

#include <fmt/format.h>

#include "check/base_commit.hpp"
#include "check/hand_written.hpp"
#include "check/integrity.hpp"
#include "check/receipts.hpp"
#include "git/diff.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"
#include "toolbox/companion_files.hpp"
#include "undo/patch.hpp"
#include "undo/undo.hpp"
#include "upkeep/rewriting.hpp"
#include "verify/claims.hpp"
#include "verify/drift.hpp"
#include "verify/ruling.hpp"

namespace pawl {
namespace {

/// One regression on its way to a new control.
struct Update {
  Inspected* entry;
  Manifest before;
  Manifest after;
  FileTexts files = {};
  Overlay as_read = {};  ///< Each file that may be written, so that an edit made meanwhile is noticed.
  std::string unproven = {};
  bool is_red_today = false;
};

class Rebinder {
 public:
  Rebinder(const Services& services, const RebindOptions& options, Inspection& inspection)
      : services_(services),
        workspace_(services.workspace),
        staged_(workspace_),
        options_(options),
        inspection_(inspection) {}

  void add(Inspected& entry) {
    if (!entry.manifest || entry.verdict() == Verdict::invalid || (options_.all && is_up_to_date(entry))) return;
    if (entry.manifest->retired)
      throw Error(entry.row.id + " is retired", "to guard it again, revert the commit that retired it");
    const FileState manifest_as_read = workspace_.state(entry.file);
    const Manifest whole = load_manifest(workspace_.root, workspace_.config, entry.row.id).value();
    Update update{&entry, whole, whole};
    update.as_read[entry.file] = manifest_as_read;
    try {
      if (!locate(update)) return;
      if (const auto& witness = update.after.witness) {
        for (const auto& file : {update.after.test.file, witness->file}) update.as_read[file] = workspace_.state(file);
      }
      update.files = rewrite_generated_test(services_, staged_, update.before, update.after, options_);
    } catch (const Error& error) {
      if (!options_.all) throw;
      return entry.judge(entry.verdict() == Verdict::edited ? Verdict::weakened : entry.verdict(),
                         Reason(error).within("not rebound: "));
    }
    updates_.push_back(std::move(update));
  }

  void prove() {
    for (auto& update : updates_) update.unproven = options_.unproven;
    if (options_.original) return;
    std::vector<Inspected> after;
    after.reserve(updates_.size());
    std::vector<const Inspected*> entries;
    for (const auto& update : updates_) {
      Inspected& entry = after.emplace_back(*update.entry);
      entry.today = update.after.same_guard(update.before) ? std::nullopt : std::optional(update.after);
      const bool is_at_base =
          !inspection_.base.empty() && services_.history.git()->blob_at(inspection_.base, entry.file);
      entry.since = is_at_base ? inspection_.base : "";
      entries.push_back(&entry);
    }
    std::vector<Claim> claims = claims_for({staged_, services_.tools, services_.history, services_.prover}, entries);
    for (Claim& claim : claims) {
      claim.is_worth_old_commits = !options_.all || claim.is_edited;
      claim.may_lose_checks = !options_.all;
      if (!options_.all) claim.newer_tests = nullptr;
      if (options_.undo.empty()) continue;
      claim.proof.undo = read_patch(staged_, read_file(options_.undo), options_.undo);
      claim.proof.on_commit = false;  // Only the patch is in question.
      for (auto& symptom : claim.proof.symptoms) symptom.part = 0;
      if (!can_be_stored(claim.proof.undo))
        throw Error(options_.undo + " is too large for a manifest", "keep only the lines that bring the bug back");
    }
    const bool needs_proof = options_.unproven.empty();
    const auto evidence = services_.prover.prove(staged_, claims,
                                                 {.by_undo = needs_proof,
                                                  .by_commits = needs_proof && options_.undo.empty(),
                                                  .wants_undo = true,
                                                  .widens_undo = !options_.all,
                                                  .has_given_undo = !options_.undo.empty()});
    for (std::size_t i = 0; i < claims.size(); ++i) weigh(updates_[i], claims[i], evidence[i]);
    drop_refused();
    check_receipts();
  }

  void write() {
    Report& report = inspection_.report;
    if (updates_.empty()) return;
    Transaction transaction(workspace_.root);
    FindingStore store(workspace_.root);
    for (auto& update : updates_) {
      Manifest& after = update.after;
      for (const auto& [file, state] : update.as_read) {
        if (workspace_.state(file) != state)
          throw Error(file + " changed while pawl was working, so nothing was written", "run the command again");
      }
      const bool was_unproven = !update.entry->row.unproven.empty();
      const bool is_news = !after.same_guard(update.before) ||
                           (update.unproven.empty() ? was_unproven && !options_.original : !was_unproven);
      if (is_news)
        after.record_control(options_.pin ? "pin" : options_.original ? "original" : "rebind", update.unproven);
      const std::string summary = (is_news ? "its manifest is updated" : "nothing changed") + describe_rewrite(update) +
                                  (update.is_red_today ? "\nit still fails today" : "");
      for (const auto& [file, text] : update.files) transaction.write(file, text);
      if (is_news) transaction.write(update.entry->file, manifest_text(after));
      const bool proven = update.unproven.empty() && !options_.original && !update.is_red_today;
      update.entry->row = Row::of(after, update.entry->file, {proven ? Verdict::proven : Verdict::intact, summary});
      if (!update.unproven.empty())
        report.warnings.push_back(after.id + " was rebound without proof: " + update.unproven);
      store.record(transaction, after.id, "rebind", update.entry->row.judgement);
    }
    for (const auto& [file, text] : outdated_companions(workspace_, services_.tools)) transaction.write(file, text);
    store.flush_index(transaction);
    transaction.commit();
    append(report.warnings, store.warnings());
  }

 private:
  [[nodiscard]] bool is_up_to_date(const Inspected& entry) const {
    const Manifest& manifest = entry.manifest.value();
    if (manifest.retired || !entry.intact()) return manifest.retired.has_value();
    const Placement placement = place_undo(workspace_, manifest.proof.undo);
    const auto is_in_place = [&](const PlacedHunk& now) {
      return std::ranges::any_of(manifest.proof.undo, [&](const Hunk& was) {
        return was.file == now.hunk.file && was.fixed == now.hunk.fixed;
      });
    };
    // Only a run can tell whether the wrong values of a hand-written test have moved on.
    return !manifest.adopted() && !manifest.proof.undo.empty() && placement.is_exact() &&
           std::ranges::all_of(placement.placed, is_in_place);
  }

  /// Shows what pawl writes into the test, since a pin takes today's behaviour on trust.
  [[nodiscard]] std::string describe_rewrite(const Update& update) const {
    const std::string& file = update.after.test.file;
    if (!update.files.contains(file)) return "";
    const std::string diff = short_diff(workspace_.read(file).value_or(""), update.files.at(file), 8);
    return diff.empty() ? "" : fmt::format("\nrewrote {}:\n{}", file, diff);
  }

  /// Follows a move. Returns false if the test, its witness or its target is gone; the entry says so already.
  bool locate(Update& update) const {
    const Inspected& entry = *update.entry;
    Manifest& after = update.after;
    after.test = options_.test.empty() ? entry.current().test : parse_test_name(services_, options_.test);
    after.framework = entry.current().framework;
    after.witness = entry.current().witness;
    if (after.witness && (!workspace_.read(after.witness->file) || !workspace_.target_of(after.kind, after.target)))
      return false;
    const auto binding = bind_anew(services_, staged_, after);
    if (!binding && !options_.test.empty())
      throw Error("there is no test " + after.test.label(), "correct the value of --test");
    after.binding = binding.value_or(after.binding);
    return binding.has_value();
  }

  void weigh(Update& update, const Claim& claim, Evidence evidence) {
    Manifest& after = update.after;
    // Until the bug is fixed there is no green to see, and the red on today's code is all that a saved test ever had.
    const bool is_unfixed = services_.prover.shows(staged_, claim, evidence.green);
    if (is_unfixed) evidence.red = evidence.green;
    if (is_unfixed && !after.proof.on_commit && update.unproven.empty())
      update.unproven = "the bug was never committed; the test was seen to fail in the working tree";
    const Judgement ruling = word_decision(claim, evidence, services_.layout());
    const bool is_refuted = ruling.verdict == Verdict::weakened && ruling.reason.cause != Cause::cannot_prove;
    if (evidence.holds() && !evidence.successors.empty()) return share_with_successors(update, evidence);
    if (options_.all && update.entry->intact() && !is_refuted) return refresh(update, evidence);
    // A patch that only breaks the code in some other way is not this bug's undo.
    const bool has_bug = options_.undo.empty() || claim.is_edited ||
                         unmatched(claim.proof.symptoms, evidence.proof.symptoms).size() <
                             std::max<std::size_t>(claim.proof.symptoms.size(), 1);
    const bool follows_rename = options_.all && ruling.verdict == Verdict::passed;
    if ((has_bug && evidence.holds()) || follows_rename || is_unfixed || !options_.unproven.empty()) {
      const bool has_fewer = evidence.holds() && evidence.proof.symptoms.size() < claim.proof.symptoms.size();
      for (const auto& symptom : has_fewer ? unmatched(claim.proof.symptoms, evidence.proof.symptoms) : Symptoms())
        inspection_.report.warnings.push_back(after.id + " no longer guards this: " + symptom.describe());
      take_evidence(services_, evidence, after);
    } else if (!has_bug && evidence.red.failure) {
      refuse(update,
             {Verdict::not_proven,
              {fmt::format("with {} the test fails, but not with its bug\nexpected: {}\nseen: {}", options_.undo,
                           claim.proof.symptoms.front().describe(), evidence.red.symptoms.front().describe()),
               "make the patch bring that symptom back"}});
    } else if (!options_.undo.empty() && evidence.outcome == Evidence::Outcome::passes_without_fix) {
      refuse(update, {Verdict::not_proven,
                      {"the test passes with " + options_.undo, "make the patch bring the bug back",
                       Cause::passes_without_fix}});
    } else {
      Judgement refusal =
          is_refuted ? Judgement{Verdict::not_proven, ruling.reason} : verdict_of(claim, evidence, services_.layout());
      if (!options_.all && !claim.is_edited && refusal.reason.cause == Cause::passes_without_fix)
        refusal.reason.next = fmt::format(
            "make the test reach its bug, or put the bug back in a patch, and run `pawl rebind {} --undo PATCH`",
            after.id);
      refuse(update, refusal);
    }
  }

  /// A manifest names one test. Where it takes several, it stays as it is, and each `verify --ci` asks them all.
  static void share_with_successors(Update& update, const Evidence& evidence) {
    update.entry->judge(Verdict::edited, fmt::format("left as it is: {} has some of its checks now",
                                                     evidence.successors.front().test.label()));
    update.entry = nullptr;
  }

  /// For a test that is as it was accepted, takes only what its manifest lacks or has out of date.
  void refresh(Update& update, const Evidence& evidence) const {
    Manifest fresh = update.before;
    if (evidence.holds()) take_evidence(services_, evidence, fresh);
    const Proof& old = update.before.proof;
    const auto lines = [](const Hunk& hunk) { return std::tie(hunk.file, hunk.fixed, hunk.buggy); };
    const bool has_same_undo = std::ranges::equal(old.undo, fresh.proof.undo, {}, lines, lines);
    const bool has_same_symptoms = old.symptoms.empty() == fresh.proof.symptoms.empty() &&
                                   unmatched(old.symptoms, fresh.proof.symptoms, Match::certain).empty();
    update.after = update.before;
    update.after.proof = fresh.proof;
    update.after.subject = fresh.subject;
    if (has_same_undo && has_same_symptoms) update.entry = nullptr;
  }

  /// What was accepted has to hold up in a run like that of `verify --ci`.
  void check_receipts() {
    TestSpecs manifests;
    manifests.reserve(updates_.size());
    for (const auto& update : updates_) manifests.push_back(&update.after);
    const std::vector<TestRun> today = services_.tools.run(staged_, single_jobs(staged_.config, manifests), {});
    for (std::size_t i = 0; i < today.size(); ++i) {
      const Judgement judgement = verdict_of(*manifests[i], today[i], services_.layout());
      updates_[i].is_red_today = today[i].failure.has_value();
      const bool is_sound = options_.pin ? judgement.verdict == Verdict::passed : exit_code(judgement.verdict) < 2;
      if (!is_sound && options_.unproven.empty())
        refuse(updates_[i], {judgement.verdict, judgement.reason.within("on today's code: ")});
    }
    drop_refused();
  }

  static void refuse(Update& update, const Judgement& judgement) {
    const std::string& id = update.after.id;
    const std::string hint = judgement.verdict == Verdict::not_proven
                                 ? "make the test fail without the fix, or `pawl retire` it if this is no bug any more"
                                 : fmt::format(
                                       "put the bug back in a patch, and run `pawl rebind {} --undo PATCH`; if no "
                                       "patch can, add --unproven --reason ...",
                                       id);
    update.entry->judge(judgement.verdict, judgement.reason.within("not rebound: ", hint));
    update.entry = nullptr;
  }

  void drop_refused() {
    std::erase_if(updates_, [](const Update& update) { return update.entry == nullptr; });
  }

  const Services& services_;
  const Workspace& workspace_;
  Workspace staged_;
  const RebindOptions& options_;
  Inspection& inspection_;
  std::vector<Update> updates_;
};

/// Hands a regression over where one newer test can answer for it alone, since its own is gone or sees nothing.
void follow_successors(const Services& services, Inspection& inspection, bool only_if_gone) {
  std::vector<const Inspected*> entries;
  for (Inspected& entry : inspection.entries) {
    const bool is_changed = is_gone(entry) || (entry.today && !only_if_gone);
    if (!is_changed || !entry.manifest.value().adopted()) continue;
    if (!inspection.base.empty() && services.history.git()->blob_at(inspection.base, entry.file))
      entry.since = inspection.base;
    entries.push_back(&entry);
  }
  std::vector<Claim> claims = claims_for(services, entries);
  for (Claim& claim : claims) claim.is_newly_edited = claim.is_worth_old_commits = false;
  const std::vector<Evidence> evidence = services.prover.prove(services.workspace, claims, {.observes = false});
  for (std::size_t i = 0; i < entries.size(); ++i) {
    Inspected& entry = inspection.entries[entries[i] - inspection.entries.data()];
    if (!evidence[i].holds() || evidence[i].successors.empty()) continue;
    if (evidence[i].has_one_successor) {
      hand_over(entry, evidence[i].successors.front());
    } else if (is_gone(entry)) {
      entry.judge(Verdict::edited, "left as it is: several tests have its checks now");
    }
  }
}

/// A changed harness or setting touches every regression of a target, so its name stands for them all.
Strings with_targets_as_ids(const Services& services, const Strings& names) {
  if (std::ranges::all_of(names, [](const std::string& name) { return name.starts_with("fnd_"); })) return names;
  const Workspace& workspace = services.workspace;
  const std::vector<Inspected> entries = read_entries(services, manifest_paths(workspace.root, workspace.config));
  Strings ids;
  for (const auto& name : names) {
    const std::size_t known = ids.size();
    for (const auto& entry : entries) {
      if (entry.manifest && !entry.manifest->retired && entry.manifest->target == name) ids.push_back(entry.row.id);
    }
    if (ids.size() == known && !workspace.config.targets.contains(name)) ids.push_back(name);
  }
  if (ids.empty()) throw Error(join(names, ", ") + " has no regression to rebind", "`pawl list` shows what there is");
  return ids;
}

}  // namespace

Report rebind_regressions(const Services& services, const Strings& names, const RebindOptions& options) {
  const Workspace& workspace = services.workspace;
  finish_interrupted_write(workspace.root);
  Inspection inspection;
  if (const Git* git = services.history.git())
    inspection.base = find_base(*git, options.base).commit.value_or(git->resolve("HEAD").value_or(""));
  const Strings files = options.all ? manifest_paths(workspace.root, workspace.config)
                                    : manifests_named(workspace, with_targets_as_ids(services, names));
  inspection.entries = inspect_manifests(services, files, inspection.base);
  if (!options.undo.empty() && inspection.entries.size() > 1) throw Error("--undo puts one bug back", "name one ID");
  if (!options.test.empty() && inspection.entries.size() > 1)
    throw Error("--test says where one test went", "name one ID");
  if (options.all || (options.test.empty() && options.unproven.empty() && workspace.config.on_edit == OnEdit::prove))
    follow_successors(services, inspection, !options.all);
  Rebinder rebinder(services, options, inspection);
  for (auto& entry : inspection.entries) rebinder.add(entry);
  rebinder.prove();
  rebinder.write();
  return inspection.finish(services, "rebind");
}

}  // namespace pawl
