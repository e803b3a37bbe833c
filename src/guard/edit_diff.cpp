#include "guard/edit_diff.hpp"

#include "base/diff.hpp"
#include "base/grouping.hpp"
#include "base/hash.hpp"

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

/// Finds the changes to one file that concern each of some tests: those whose reversal alters its binding.
class OwnChanges {
 public:
  OwnChanges(const Services& services, std::string file, const std::string& old, const std::vector<Inspected*>& entries)
      : services_(services),
        file_(std::move(file)),
        before_(split_lines(clean_text(old))),
        after_(split_lines(clean_text(services.workspace.read(file_).value_or("")))),
        own_(entries.size()) {
    for (const Inspected* entry : entries) tests_.emplace_back(entry->current()).binding.files.clear();
    narrow(diff_lines(before_, after_), all_positions(tests_.size()));
  }

  [[nodiscard]] std::string show(std::size_t test) const {
    return show_changes(before_, after_, own_[test], max_lines);
  }

 private:
  /// Halves `changes` for the tests that they concern. A half may not parse without the other; then both are kept.
  void narrow(const Changes& changes, const Positions& asked) {
    const Positions open = where(asked, [&](std::size_t i) { return own_[i].size() < max_lines; });
    if (changes.empty() || open.empty()) return;
    const std::vector<Manifest> tests = pick(tests_, open);
    const auto bound =
        services_.tools.bind(services_.workspace.trial({{file_, {without(changes)}}}), addresses_of(tests));
    Positions suspects;
    std::map<std::size_t, std::size_t> found_so_far;
    for (std::size_t k = 0; k < open.size(); ++k) {
      const bool is_read = bound[k].problem.empty();
      if (is_read && bound[k].binding.value_or(Binding()).parts == tests[k].binding.parts) continue;
      suspects.push_back(open[k]);
      if (is_read) found_so_far[open[k]] = own_[open[k]].size();
    }
    if (changes.size() > 1) {
      const auto middle = changes.begin() + std::ssize(changes) / 2;
      narrow({changes.begin(), middle}, suspects);
      narrow({middle, changes.end()}, suspects);
    }
    for (const auto& [i, count] : found_so_far) {
      if (own_[i].size() == count) append(own_[i], changes);
    }
  }

  [[nodiscard]] std::string without(const Changes& changes) const {
    const auto at = [](auto& lines, std::size_t i) { return lines.begin() + static_cast<std::ptrdiff_t>(i); };
    Strings lines = after_;
    for (std::size_t k = changes.size(); k-- > 0;) {
      const LineChange& change = changes[k];
      const auto gap = lines.erase(at(lines, change.new_start), at(lines, change.new_start + change.new_count));
      lines.insert(gap, at(before_, change.old_start), at(before_, change.old_start + change.old_count));
    }
    return join(lines, "\n") + "\n";
  }

  const Services& services_;
  std::string file_;
  Strings before_;
  Strings after_;
  std::vector<Manifest> tests_;
  std::vector<Changes> own_;
};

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
    const auto old = bound_version(*inspection.git, entries.front()->file, file, hash);
    if (!old) continue;
    const OwnChanges changes(services, file, *old, entries);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      std::string& diff = entries[i]->row.judgement.reason.diff;
      const std::string shown = changes.show(i);
      diff += (diff.empty() || shown.empty() ? "" : "\n") + shown;
    }
  }
}

}  // namespace pawl
