#include "check/edit_diff.hpp"

#include "base/hash.hpp"
#include "git/diff.hpp"

namespace pawl {
namespace {

constexpr std::size_t max_lines = 8;

using Changes = std::vector<LineChange>;

/// The file as it was bound or, where no commit has that version, as it was when the manifest was last written.
std::optional<std::string> bound_version(const Git& git, const std::string& manifest, const std::string& file,
                                         const std::string& hash) {
  std::optional<std::string> text;
  std::optional<std::string> seen;
  Strings line = {git.resolve("HEAD").value_or("")};
  if (line.front().empty()) return text;
  const auto written = git.blob_at(line.front(), manifest);
  for (; !line.empty(); line = git.parents(line.front())) {
    if (seen && (!written || git.blob_at(line.front(), manifest) != written)) break;
    const auto blob = git.blob_at(line.front(), file);
    if (!blob || blob == seen) continue;
    seen = blob;
    text = git.read_blob(*blob);
    if (text && sha256(*text) == hash) break;
  }
  return text;
}

/// The lines of one version of a file that make up the changed parts of one test.
class OwnLines {
 public:
  /// `own_file` is the test's, to which the parts belong that name no other.
  OwnLines(const BoundTest& bound, const std::string& file, const std::string& own_file,
           const std::vector<PartChange>& changes) {
    for (const Span& span : bound.spans) {
      const std::string home = PartChange{span.part}.file();
      if ((home.empty() ? own_file : home) != file) continue;
      has_file_ = true;
      if (std::ranges::count(changes, span.part, &PartChange::part) > 0) spans_.push_back(span);
    }
  }

  [[nodiscard]] bool has_file() const { return has_file_; }

  [[nodiscard]] bool holds(std::size_t position) const {
    const int line = static_cast<int>(position) + 1;
    return std::ranges::any_of(spans_, [&](const Span& span) { return span.first <= line && line <= span.last; });
  }

 private:
  std::vector<Span> spans_;
  bool has_file_ = false;
};

Changes clip(const Changes& changes, const OwnLines& before, const OwnLines& after) {
  if (!before.has_file() && !after.has_file()) return changes;
  Changes own;
  for (const LineChange& change : changes) {
    for (std::size_t i = change.old_start; i < change.old_start + change.old_count; ++i) {
      if (before.holds(i)) own.push_back({.old_start = i, .old_count = 1});
    }
    for (std::size_t i = change.new_start; i < change.new_start + change.new_count; ++i) {
      if (after.holds(i)) own.push_back({.new_start = i, .new_count = 1});
    }
  }
  return own;
}

void show_edits_in(const Services& services, const std::string& file, const std::string& old,
                   const std::vector<Inspected*>& entries) {
  std::vector<TestSpec> recorded;
  std::vector<TestSpec> current;
  for (const Inspected* entry : entries) {
    // Without the hashes of its files, a test is really read.
    recorded.emplace_back(entry->manifest.value()).binding.files.clear();
    current.emplace_back(entry->current()).binding.files.clear();
  }
  const auto then = services.tools.bind(services.workspace.trial({{file, {old}}}), addresses_of(recorded));
  const auto now = services.tools.bind(services.workspace, addresses_of(current));
  const Strings before = split_lines(clean_text(old));
  const Strings after = split_lines(clean_text(services.workspace.read(file).value_or("")));
  const Changes changes = diff_lines(before, after);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const auto parts = recorded[i].binding.differences(current[i].binding);
    const Changes own =
        clip(changes, {then[i], file, recorded[i].test.file, parts}, {now[i], file, current[i].test.file, parts});
    const std::string shown = show_changes(before, after, own, max_lines);
    std::string& diff = entries[i]->row.judgement.reason.diff;
    diff += (diff.empty() || shown.empty() ? "" : "\n") + shown;
  }
}

}  // namespace

void show_edits(const Services& services, Inspection& inspection) {
  if (inspection.git == nullptr) return;
  std::map<std::pair<std::string, std::string>, std::vector<Inspected*>> by_version;
  for (auto& entry : inspection.entries) {
    if (!entry.today || (entry.verdict() != Verdict::weakened && entry.verdict() != Verdict::edited)) continue;
    const TestSpec& manifest = entry.manifest.value();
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
    if (const auto old = bound_version(*inspection.git, entries.front()->file, file, hash))
      show_edits_in(services, file, *old, entries);
  }
}

}  // namespace pawl
