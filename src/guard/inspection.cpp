#include "guard/inspection.hpp"

#include <future>

#include "base/parallel.hpp"
#include "guard/history_check.hpp"
#include "guard/integrity.hpp"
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
                                                 "delete the duplicate")
                                               .describe());
    entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(i--));
  }
}

}  // namespace

int line_of_test(const Workspace& workspace, const TestRef& test) {
  const std::string text = workspace.read(test.file).value_or("");
  const auto at =
      text.find(test.file.ends_with(".py") ? "def " + test.short_name() + "(" : " " + test.short_name() + ")");
  return at == std::string::npos
             ? 1
             : 1 + static_cast<int>(std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(at), '\n'));
}

void Inspected::judge(Verdict verdict, const std::string& reason) {
  row.judgement = {verdict, reason};
  if (manifest) row.file = Row::of(*manifest, file, {verdict}).file;
}

std::vector<const Manifest*> Inspection::manifests() const {
  std::vector<const Manifest*> readable;
  for (const auto& one : entries) {
    if (one.manifest) readable.push_back(&*one.manifest);
  }
  return readable;
}

Inspected& Inspection::entry(const std::string& id) { return *std::ranges::lower_bound(entries, id, {}, id_of_entry); }

Report Inspection::finish(const Workspace& workspace, const std::string& command) {
  report.command = command;
  report.rows.reserve(entries.size());
  for (auto& one : entries) {
    Row& row = report.rows.emplace_back(std::move(one.row));
    if (exit_code(row.judgement.verdict) != 0 && row.file == row.test.file && row.line == 1)
      row.line = line_of_test(workspace, row.test);
  }
  return std::move(report);
}

std::vector<Inspected> inspect_manifests(const Workspace& workspace, const Strings& files) {
  std::vector<Inspected> entries(files.size());
  parallel_for(files.size(), workspace.threads, [&](std::size_t i) { entries[i] = read_entry(workspace, files[i]); });
  check_bindings(workspace, entries);
  return entries;
}

Inspection inspect(const Workspace& workspace, const CheckOptions& options) {
  auto reading = std::async(std::launch::async, [&] { return Committed(workspace, options.base); });
  Inspection inspection;
  inspection.entries = inspect_manifests(workspace, manifest_paths(workspace.root, workspace.config));
  merge_duplicates(inspection.entries);
  Committed committed = reading.get();
  compare_with_history(workspace, committed, options.strict, inspection);
  sort_by_id(inspection.entries);
  inspection.report.base = committed.base.value_or("");
  inspection.git = std::move(committed.git);
  return inspection;
}

}  // namespace pawl
