#include "guard/rebind.hpp"

#include <fmt/format.h>

#include "base/hash.hpp"
#include "guard/drift.hpp"
#include "guard/hand_written.hpp"
#include "guard/integrity.hpp"
#include "guard/judging.hpp"
#include "guard/proof.hpp"
#include "guard/prove.hpp"
#include "store/bundles.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

/// One regression on its way to a new control.
struct Change {
  Inspected* entry;
  Manifest before;
  Manifest after;
  FileTexts files = {};
  std::string unproven = {};
  OldRun red = {};
  bool is_red_today = false;
};

class Rebinder {
 public:
  Rebinder(const Workspace& workspace, const RebindOptions& options)
      : workspace_(workspace), staged_(workspace), options_(options) {}

  void add(Inspected& entry) {
    if (!entry.manifest || entry.row.judgement.verdict == Verdict::invalid) return;
    if (entry.manifest->retired)
      throw Error(entry.row.id + " is retired", "to guard it again, revert the commit that retired it");
    const Manifest whole = load_manifest(workspace_.root, workspace_.config, entry.row.id).value();
    Change change{&entry, whole, whole};
    if (locate(change)) {
      rewrite(change);
      changes_.push_back(std::move(change));
    }
  }

  void prove() {
    for (auto& change : changes_) change.unproven = options_.unproven;
    if (options_.unproven.empty() && !options_.original) {
      std::vector<const Manifest*> manifests;
      manifests.reserve(changes_.size());
      for (const auto& change : changes_) manifests.push_back(&change.after);
      const std::vector<Proven> proofs = fail_on_buggy_commits(staged_, Git::open(workspace_.root).get(), manifests);
      for (std::size_t i = 0; i < proofs.size(); ++i) take_proof(changes_[i], proofs[i]);
      drop_refused();
    }
    if (!options_.original) take_receipts();
  }

  void write(Report& report) {
    if (changes_.empty()) return;
    Transaction transaction(workspace_.root);
    FindingStore store(workspace_.root);
    for (auto& change : changes_) {
      Manifest& after = change.after;
      if (!load_manifest(workspace_.root, workspace_.config, after.id).value().same_guard(change.before)) {
        throw Error(change.entry->file + " changed while pawl was working", "run the command again");
      }
      const bool was_unproven = !change.entry->row.unproven.empty();
      const bool is_news = !after.same_guard(change.before) ||
                           (change.unproven.empty() ? was_unproven && !options_.original : !was_unproven);
      if (is_news)
        after.record_control(options_.pin ? "pin" : options_.original ? "original" : "rebind", change.unproven);
      const std::string summary = (is_news ? "rebound as " + after.controls.back().id : "nothing changed") +
                                  describe_rewrite(change) + (change.is_red_today ? "\nit still fails today" : "");
      for (const auto& [file, text] : change.files) transaction.write(file, text);
      if (is_news) transaction.write(change.entry->file, manifest_text(after));
      const bool proven = change.unproven.empty() && !options_.original && !change.is_red_today;
      change.entry->row = Row::of(after, change.entry->file, {proven ? Verdict::proven : Verdict::intact, summary});
      if (!change.unproven.empty())
        report.warnings.push_back(after.id + " was rebound without proof: " + change.unproven);
      store.record(transaction, after.id, "rebind", change.entry->row.judgement);
    }
    store.flush_index(transaction);
    transaction.commit();
    append(report.warnings, store.warnings());
  }

 private:
  [[nodiscard]] std::optional<Binding> bind(Manifest manifest) const {
    manifest.binding.files.clear();
    return Backends(staged_).bind({&manifest}).front().binding;
  }

  /// Shows what pawl writes into the test, since a pin takes today's behaviour on trust.
  [[nodiscard]] std::string describe_rewrite(const Change& change) const {
    const std::string& file = change.after.test.file;
    if (!change.files.contains(file)) return "";
    const std::string diff = short_diff(clean_text(workspace_.read(file).value_or("")), change.files.at(file), 8);
    return diff.empty() ? "" : fmt::format("\nrewrote {}:\n{}", file, diff);
  }

  /// Follows a move. Returns false if the test, its witness or its target is gone; the entry says so already.
  bool locate(Change& change) const {
    Manifest& after = change.after;
    after.test = options_.test.empty() ? change.entry->moved_to.value_or(after.test)
                                       : parse_test_name(workspace_, options_.test);
    if (after.witness) {
      if (!change.entry->witness_moved_to.empty()) after.witness->file = change.entry->witness_moved_to;
      const auto bytes = workspace_.read(after.witness->file);
      if (!bytes || !workspace_.target_of(after.kind, after.target)) return false;
      after.witness->sha256 = sha256(after.kind == "python" ? clean_text(*bytes) : *bytes);
    }
    const auto binding = bind(after);
    if (!binding && !options_.test.empty())
      throw Error("there is no test " + after.test.label(), "correct the value of --test");
    after.binding = binding.value_or(after.binding);
    return binding.has_value();
  }

  /// Writes the test anew where its witness, place or settings changed, but never over a person's edit.
  void rewrite(Change& change) {
    Manifest& after = change.after;
    const bool is_pawls = !after.adopted() && after.binding.test_digest() == after.generated;
    if ((options_.pin || options_.original) && !is_pawls) {
      throw Error(fmt::format("{} was written or edited by hand, and pawl will not overwrite it", after.test.file),
                  "make the change yourself, then run `pawl rebind`");
    }
    const Strings differences = change.before.binding.differences(after.binding);
    const bool is_outdated =
        after.witness != change.before.witness ||
        std::ranges::count(after.test.file, '/') != std::ranges::count(change.before.test.file, '/') ||
        std::ranges::any_of(differences, [](const std::string& one) { return one.starts_with("setting "); });
    if (!is_pawls || !(options_.pin || options_.original || (is_outdated && !needs_no_path(change)))) return;
    if (options_.original && !differences.empty())
      throw Error(after.id + " has other changes, which --original cannot vouch for",
                  "run `pawl rebind` without it first");

    WitnessRef& witness = after.witness.value();
    std::string bytes = workspace_.read(witness.file).value();
    if (options_.original) {
      const auto original = find_original(workspace_, after);
      if (!original)
        throw Error("no original input of " + after.id + " was kept",
                    "put it in " + witness.file + " and run `pawl rebind`");
      change.files[witness.file] = bytes = *original;
      witness.sha256 = sha256(bytes);
    }
    const bool was_pinned =
        std::ranges::any_of(after.controls, [](const Control& control) { return control.action == "pin"; });
    const TargetConfig target = workspace_.target_of(after.kind, after.target).value();
    change.files[after.test.file] =
        Backends(workspace_)[after.kind].open(target)->render(after, bytes, options_.pin || was_pinned);
    staged_.staged.insert(change.files.begin(), change.files.end());
    after.generated.clear();
    after.binding = bind(after).value();
    after.generated = after.binding.test_digest();
  }

  /// A C++ test names no path from its own folder, so a move alone leaves its text right.
  static bool needs_no_path(const Change& change) {
    return change.after.kind == "native" && change.after.witness == change.before.witness &&
           change.before.binding.differences(change.after.binding).empty();
  }

  void take_proof(Change& change, const Proven& proof) const {
    change.red = proof.red;
    if (proof.holds()) return;
    if (!change.after.proof.on_commit) {
      change.red = {Backends(staged_).run(single_jobs(staged_, {&change.after}), {.observe = true}).front(), true};
      change.unproven = "the bug was never committed; the test was seen to fail in the working tree";
      if (shows_bug(change.after, change.red.run)) return;
    }
    refuse(change, proof.judgement);
  }

  void take_receipts() {
    std::vector<Manifest*> manifests;
    std::vector<OldRun> red;
    for (auto& change : changes_) {
      manifests.push_back(&change.after);
      red.push_back(change.red);
    }
    const std::vector<TestRun> today = settle_receipts(staged_, manifests, red);
    for (std::size_t i = 0; i < today.size(); ++i) {
      const Judgement judgement = judge_run(*manifests[i], today[i]);
      changes_[i].is_red_today = today[i].failure.has_value();
      const bool is_sound = options_.pin ? judgement.verdict == Verdict::passed : exit_code(judgement.verdict) < 2;
      if (!is_sound && options_.unproven.empty())
        refuse(changes_[i], {judgement.verdict, "on today's code: " + judgement.reason});
    }
    drop_refused();
  }

  static void refuse(Change& change, const Judgement& judgement) {
    const std::string cause = "not rebound: " + judgement.reason;
    const std::string hint =
        std::string(judgement.verdict == Verdict::not_proven
                        ? "make the test fail without the fix, or `pawl retire` it if this is no bug any more"
                        : "mend that") +
        "; or accept it anyway with --unproven --reason ...";
    change.entry->judge(judgement.verdict, with_next_step(cause, hint));
    change.entry = nullptr;
  }

  void drop_refused() {
    std::erase_if(changes_, [](const Change& change) { return change.entry == nullptr; });
  }

  const Workspace& workspace_;
  Workspace staged_;
  const RebindOptions& options_;
  std::vector<Change> changes_;
};

/// A changed harness or setting touches every regression of a target, so its name stands for them all.
Strings with_targets_as_ids(const Workspace& workspace, const Strings& names) {
  const auto is_target = [&](const std::string& name) { return workspace.config.targets.contains(name); };
  if (std::ranges::none_of(names, is_target)) return names;
  Strings ids = names;
  std::erase_if(ids, is_target);
  for (const auto& file : manifest_paths(workspace.root, workspace.config)) {
    const Inspected entry = read_entry(workspace, file);
    if (entry.manifest && !entry.manifest->retired && is_in(entry.manifest->target, names)) ids.push_back(entry.row.id);
  }
  if (ids.empty()) throw Error(join(names, ", ") + " has no regression to rebind", "`pawl list` shows what there is");
  return ids;
}

}  // namespace

Report rebind_regressions(const Workspace& workspace, const Strings& names, const RebindOptions& options) {
  finish_interrupted_write(workspace.root);
  Inspection inspection;
  inspection.entries = inspect_manifests(workspace, manifests_named(workspace, with_targets_as_ids(workspace, names)));
  if (!options.test.empty() && inspection.entries.size() > 1)
    throw Error("--test says where one test went", "name one ID");
  Rebinder rebinder(workspace, options);
  for (auto& entry : inspection.entries) rebinder.add(entry);
  rebinder.prove();
  rebinder.write(inspection.report);
  return inspection.finish(workspace, "rebind");
}

}  // namespace pawl
