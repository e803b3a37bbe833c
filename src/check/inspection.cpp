#include "check/inspection.hpp"

#include <future>

#include "base/grouping.hpp"
#include "check/edit_diff.hpp"
#include "check/history_check.hpp"
#include "check/integrity.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

const std::string& id_of_entry(const Inspected& entry) { return entry.row.id; }

void sort_by_id(std::vector<Inspected>& entries) {
  if (!std::ranges::is_sorted(entries, {}, id_of_entry)) std::ranges::stable_sort(entries, {}, id_of_entry);
}

/// A second manifest with the same ID puts both in doubt.
void merge_duplicates(std::vector<Inspected>& entries) {
  sort_by_id(entries);
  for (std::size_t i = 1; i < entries.size(); ++i) {
    if (entries[i].row.id != entries[i - 1].row.id) continue;
    entries[i - 1].judge(Verdict::invalid, Error(entries[i - 1].file + " and " + entries[i].file + " have the same ID",
                                                 "delete the duplicate"));
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(i--));
  }
}

}  // namespace

void Inspected::judge(Verdict verdict, const Reason& reason) {
  row.judgement = {verdict, reason};
  if (manifest) row.file = Row::of(verdict == Verdict::moved ? *manifest : current(), file, {verdict}).file;
}

std::vector<const Manifest*> Inspection::manifests() const {
  std::vector<const Manifest*> readable;
  for (const auto& one : entries) {
    if (one.manifest) readable.push_back(&*one.manifest);
  }
  return readable;
}

Inspected& Inspection::entry(const std::string& id) { return *std::ranges::lower_bound(entries, id, {}, id_of_entry); }

Report Inspection::finish(const Services& services, const std::string& command) {
  report.command = command;
  report.rows.reserve(entries.size());
  for (auto& one : entries) {
    Row& row = report.rows.emplace_back(std::move(one.row));
    if (row.judgement.verdict == Verdict::passed && one.manifest && !one.file.empty()) {
      const PassEvidence evidence = services.tools.evidence(services.config(), *one.manifest);
      row.evidence = pass_evidence_names.at(static_cast<std::size_t>(evidence));
    }
    if (exit_code(row.judgement.verdict) != 0 && row.file == row.test.file && row.line == 1)
      row.line = services.tools.line_of(services.workspace, row.test);
  }
  return std::move(report);
}

std::vector<Inspected> inspect_manifests(const Services& services, const Strings& files, const std::string& base) {
  std::vector<Inspected> entries = read_entries(services, files);
  check_bindings(services, base, entries);
  return entries;
}

Inspection inspect(const Services& services, const CheckOptions& options, bool will_run) {
  const Workspace& workspace = services.workspace;
  auto reading = std::async(std::launch::async, [&] { return Committed(services, options.base); });
  Inspection inspection{.entries = read_entries(services, manifest_paths(workspace.root, workspace.config)),
                        .strict = options.strict};
  if (will_run) {
    const auto in_force = where(inspection.manifests(), [](const Manifest* one) { return !one->retired; });
    services.tools.warm_up(workspace, {in_force.begin(), in_force.end()});
  }
  const Committed committed = reading.get();
  inspection.git = committed.git;
  inspection.base = committed.base.value_or(committed.head.value_or(""));
  inspection.report.base = committed.base.value_or("");
  check_bindings(services, inspection.base, inspection.entries);
  merge_duplicates(inspection.entries);
  compare_with_history(services, committed, inspection);
  show_edits(services, inspection);
  sort_by_id(inspection.entries);
  return inspection;
}

Strings manifests_named(const Workspace& workspace, const Strings& prefixes) {
  Strings ids = manifest_paths(workspace.root, workspace.config);
  for (auto& id : ids) id = fs::path(id).stem();
  Strings files;
  for (const auto& prefix : prefixes) {
    if (const std::string file = manifest_path(workspace.config, resolve_id(prefix, ids)); !is_in(file, files))
      files.push_back(file);
  }
  return files;
}

}  // namespace pawl
