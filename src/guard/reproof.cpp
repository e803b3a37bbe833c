#include "guard/reproof.hpp"

#include <fmt/format.h>

#include "guard/proof.hpp"
#include "store/manifest_file.hpp"
#include "targets/all/backends.hpp"

namespace pawl {
namespace {

bool guards_same_bug(const Manifest& today, const Manifest& old) {
  const auto bug = [](const Manifest& m) {
    return std::tie(m.kind, m.target, m.call, m.signature.key, m.signature.kind, m.signature.type, m.signature.file,
                    m.signature.function, m.receipt.detector);
  };
  return bug(today) == bug(old) && today.adopted() == old.adopted();
}

/// Whether a receipt asks for less than both the earlier one and one taken afresh.
bool is_laxer(const Receipt& today, const Receipt& old, const Receipt& fresh) {
  const auto covers = [&](const Receipt& other) {
    return std::ranges::all_of(other.entries, [&](const Site& site) { return is_in(site, today.entries); });
  };
  const bool known_entries = std::ranges::all_of(
      today.entries, [&](const Site& site) { return is_in(site, old.entries) || is_in(site, fresh.entries); });
  const bool known_stubs = std::ranges::all_of(
      today.allowed, [&](const std::string& name) { return is_in(name, old.allowed) || is_in(name, fresh.allowed); });
  return !(covers(old) || covers(fresh)) || !known_entries || !known_stubs ||
         today.cases < std::min(old.cases, fresh.cases) || (today.check != old.check && today.check != fresh.check);
}

/// Whether the only change is that of `rebind --original`, whose input was seen to fail when it was saved.
bool only_swapped_in_original(const Workspace& workspace, const Manifest& today, const Manifest& old) {
  if (!today.witness || !old.original || today.witness->sha256 != old.original->sha256 ||
      today.receipt != old.receipt || today.test != old.test)
    return false;
  const auto target = workspace.target_of(today.kind, today.target);
  if (!target) return false;
  Workspace staged = workspace;
  try {
    staged.staged[today.test.file] = Backends(workspace)[today.kind].open(*target)->render(
        today, workspace.read(today.witness->file).value_or(""), false);
  } catch (const Error&) {
    return false;
  }
  Manifest unbound = today;
  unbound.binding = {};
  const Binding rendered = Backends(staged).bind({&unbound}).front().binding.value_or(Binding());
  const Binding actual = Backends(workspace).bind({&unbound}).front().binding.value_or(Binding());
  const Strings changes = old.binding.differences(actual);
  return rendered.parts == actual.parts && std::ranges::none_of(changes, [](const std::string& change) {
           return contains(change, ": ") || change.starts_with("setting ");
         });
}

void refuse(Inspected& entry, Verdict verdict, const std::string& cause) {
  const std::string hint = fmt::format(
      "undo the change; if it is right and cannot be proven, `pawl rebind {} --unproven --reason ...`", entry.row.id);
  entry.judge(verdict, with_next_step(cause, hint));
}

bool is_green(const Inspected& entry) { return entry.intact() || entry.row.judgement.verdict == Verdict::passed; }

void reprove_edited(const Workspace& workspace, Inspection& inspection) {
  std::vector<Inspected*> entries;
  std::vector<Manifest> trials;
  for (auto& entry : inspection.entries) {
    if (!is_green(entry) || !needs_reproof(entry)) continue;
    const Manifest& today = entry.manifest.value();
    const Manifest& old = entry.earlier.front();
    if (!guards_same_bug(today, old)) {
      refuse(entry, Verdict::weakened, entry.file + " now describes another bug or detector than it did at the base");
    } else if (!only_swapped_in_original(workspace, today, old)) {
      entries.push_back(&entry);
      // What to look for, and where, comes from the version that the change cannot have touched.
      Manifest& trial = trials.emplace_back(today);
      trial.signature = old.signature;
      trial.proof = old.proof;
    }
  }
  const std::vector<Proven> proofs = fail_on_buggy_commits(workspace, inspection.git.get(), addresses_of(trials));
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Receipt& claimed = entries[i]->manifest.value().receipt;
    const Receipt& old = entries[i]->earlier.front().receipt;
    if (!proofs[i].holds()) {
      const bool disproven = proofs[i].judgement.verdict == Verdict::not_proven || proofs[i].red.run.failure;
      refuse(*entries[i], disproven ? Verdict::weakened : Verdict::inconclusive,
             "its binding differs from the base's, and " + proofs[i].judgement.reason);
      continue;
    }
    if (const Signature& seen = proofs[i].red.run.failure.value(); seen.key != trials[i].signature.key) {
      inspection.report.warnings.push_back(
          Error(fmt::format("{} was edited, and another assertion now fails on the buggy commit: {}", trials[i].id,
                            seen.headline()),
                "review whether it still checks the same bug")
              .describe());
    }
    if (claimed != old) {
      settle_receipts(workspace, {&trials[i]}, {proofs[i].red});
      if (is_laxer(claimed, old, trials[i].receipt))
        refuse(*entries[i], Verdict::weakened, "the receipt in " + entries[i]->file + " asks for less than it did");
    }
  }
}

void prove_new(const Workspace& workspace, Inspection& inspection) {
  std::vector<Inspected*> entries;
  std::vector<const Manifest*> manifests;
  for (auto& entry : inspection.entries) {
    if (!entry.is_new || !is_green(entry)) continue;
    if (const Manifest& manifest = entry.manifest.value(); manifest.proof.on_commit) {
      entries.push_back(&entry);
      manifests.push_back(&manifest);
    } else {
      inspection.report.warnings.push_back(
          manifest.id +
          " cannot be proven: its bug was never committed, so the failure seen when it was saved has to do");
    }
  }
  const std::vector<Proven> proofs = fail_on_buggy_commits(workspace, inspection.git.get(), manifests);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (!proofs[i].holds())
      entries[i]->judge(proofs[i].judgement.verdict, "it is new since the base, and " + proofs[i].judgement.reason);
  }
}

}  // namespace

bool needs_reproof(const Inspected& entry) {
  if (entry.earlier.empty() || !entry.manifest) return false;
  // An unproven rebind owns up to itself, in every report. It excuses only the change for which it was recorded.
  const Control* control = entry.manifest->current_control();
  const auto knows_control = [&](const Manifest& old) {
    return std::ranges::any_of(old.controls, [&](const Control& one) { return one.id == control->id; });
  };
  return control == nullptr || control->unproven.empty() || std::ranges::any_of(entry.earlier, knows_control);
}

void reprove_changes(const Workspace& workspace, bool strict, Inspection& inspection) {
  reprove_edited(workspace, inspection);
  if (strict) prove_new(workspace, inspection);
}

}  // namespace pawl
