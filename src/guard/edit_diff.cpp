#include "guard/edit_diff.hpp"

#include "base/diff.hpp"
#include "base/hash.hpp"

namespace pawl {
namespace {

constexpr std::size_t max_lines = 8;

std::optional<std::string> bound_version(const Inspection& inspection, const std::string& file, const std::string& hash,
                                         const std::string& today) {
  const auto head = inspection.git->resolve("HEAD");
  std::optional<std::string> nearest;
  for (const auto& commit : {head.value_or(""), inspection.base}) {
    auto old = commit.empty() ? std::nullopt : inspection.git->read(commit, file);
    if (old && sha256(*old) == hash) return old;
    if (old && old != today) nearest = old;
  }
  return nearest;
}

/// Adds the changes to one file that concern each entry: those whose reversal alone alters its binding.
void show_changes_to(const Services& services, const std::string& file, const std::string& old,
                     const std::vector<Inspected*>& entries) {
  constexpr std::size_t max_tried = 60;
  const Strings before = split_lines(clean_text(old));
  const Strings after = split_lines(clean_text(services.workspace.read(file).value_or("")));
  const std::vector<LineChange> changes = diff_lines(before, after);
  std::vector<Manifest> tests;
  for (const Inspected* entry : entries) tests.emplace_back(entry->current()).binding.files.clear();
  std::vector<std::vector<LineChange>> own(entries.size());
  const auto at = [](const Strings& lines, std::size_t i) { return lines.begin() + static_cast<std::ptrdiff_t>(i); };
  for (std::size_t k = 0; changes.size() > 1 && k < std::min(changes.size(), max_tried); ++k) {
    const LineChange& change = changes[k];
    Strings lines(after.begin(), at(after, change.new_start));
    lines.insert(lines.end(), at(before, change.old_start), at(before, change.old_start + change.old_count));
    lines.insert(lines.end(), at(after, change.new_start + change.new_count), after.end());
    const auto bound =
        services.tools.bind(services.workspace.trial({{file, {join(lines, "\n") + "\n"}}}), addresses_of(tests));
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (bound[i].problem.empty() && bound[i].binding.value_or(Binding()).parts != tests[i].binding.parts)
        own[i].push_back(change);
    }
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    std::string& diff = entries[i]->row.judgement.reason.diff;
    const std::string shown = show_changes(before, after, own[i].empty() ? changes : own[i], max_lines);
    diff += (diff.empty() || shown.empty() ? "" : "\n") + shown;
  }
}

}  // namespace

void show_edits(const Services& services, Inspection& inspection) {
  if (inspection.git == nullptr) return;
  std::map<std::pair<std::string, std::string>, std::vector<Inspected*>> by_version;
  for (auto& entry : inspection.entries) {
    if (!entry.today || (entry.verdict() != Verdict::weakened && entry.verdict() != Verdict::edited)) continue;
    const Manifest& manifest = entry.manifest.value();
    std::set<std::string> files;
    for (const auto& change : manifest.binding.differences(entry.today->binding)) {
      if (!change.is_setting()) files.insert(change.file().empty() ? manifest.test.file : change.file());
    }
    if (entry.today->test.file != manifest.test.file) files.erase(manifest.test.file);
    for (const auto& [file, hash] : manifest.binding.files) {
      if (files.contains(file)) by_version[{file, hash}].push_back(&entry);
    }
  }
  for (const auto& [version, entries] : by_version) {
    const auto& [file, hash] = version;
    if (const auto old = bound_version(inspection, file, hash, services.workspace.read(file).value_or("")))
      show_changes_to(services, file, *old, entries);
  }
}

}  // namespace pawl
