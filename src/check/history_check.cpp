#include "check/history_check.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "base/grouping.hpp"
#include "base/paths.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

class HistoryCheck {
 public:
  HistoryCheck(const Workspace& workspace, const Committed& committed, Inspection& inspection)
      : workspace_(workspace),
        committed_(committed),
        inspection_(inspection),
        entries_(inspection.entries),
        report_(inspection.report) {
    for (std::size_t i = 0; i < entries_.size(); ++i) positions_[entries_[i].row.id] = i;
  }

  void run() {
    if (!committed_.error.empty()) report_.errors.push_back(committed_.error);
    if (!committed_.no_base.empty()) {
      complain(committed_.no_base + ", so a regression that was deleted with its manifest may go unseen",
               "in CI, fetch the history (fetch-depth: 0); in a new repository, the second commit brings a base");
    }
    for (auto& entry : entries_) entry.is_new = committed_.base.has_value();
    for (const auto& version : committed_.versions) compare(version);
    for (const auto& [id, lost] : committed_.lost) {
      const auto old = positions_.contains(id) ? std::nullopt : read_old(lost.file, lost.blob);
      if (old && !old->retired) add_missing(id, lost.file, old, {lost.commit, "an earlier commit"});
    }
    if (committed_.git != nullptr) check_files_in_git();
    for (auto& entry : entries_) check_exceptions(entry);
    find_orphans();
  }

 private:
  void complain(const std::string& cause, const std::string& hint) { inspection_.complain({cause, hint}); }

  void compare(const Committed::Version& version) {
    const bool is_base = version.commit == committed_.base;
    for (const auto& manifest : version.manifests) {
      const std::string& file = manifest.first;
      const std::string& blob = manifest.second;
      const std::string id = fs::path(file).stem();
      const auto position = positions_.find(id);
      Inspected* entry = position == positions_.end() ? nullptr : &entries_[position->second];
      if (entry != nullptr && is_base) entry->is_new = false;
      // On a branch that is built push by push, what an earlier push did is still in question.
      if (entry != nullptr && entry->since.empty() &&
          (is_base || (entry->blob == blob && version.commit != committed_.head)))
        entry->since = version.commit;
      if ((entry != nullptr && entry->blob == blob) || !compared_.insert(blob).second) continue;

      const std::optional<Manifest> old = read_old(file, blob);
      // What became of a regression before the base was judged then.
      const auto is_at_base = [&](const Committed::Version& other) {
        return other.commit == committed_.base && other.manifests.contains(file);
      };
      if (&version == committed_.versions.data() && !is_base && std::ranges::any_of(committed_.versions, is_at_base)) {
        compared_.erase(blob);
      } else if (entry == nullptr) {
        if (is_finding_id(id) && !(old && old->retired)) add_missing(id, file, old, version);
      } else if (!old) {
        entry->is_new = true;
      } else if (const auto& today = entry->manifest; today && today->retired) {
        if (!old->retired) newly_retired_.insert(id);
      } else if (today && !today->same_guard(*old)) {
        entry->earlier.push_back({version.commit, *old});
      }
    }
  }

  std::optional<Manifest> read_old(const std::string& file, const std::string& blob) {
    const auto text = committed_.git->read_blob(blob);
    if (!text)
      report_.errors.push_back(
          Error("this clone lacks an earlier version of " + file, "clone without --filter").describe());
    try {
      Manifest old = parse_manifest(text.value_or(""), file);
      if (old.original) old.original->base64 = std::string();
      return old;
    } catch (const Error&) {
      return std::nullopt;  // It was damaged then, and was reported then.
    }
  }

  void add_missing(const std::string& id, const std::string& file, const std::optional<Manifest>& old,
                   const Committed::Version& version) {
    const std::string commit = short_commit(version.commit);
    const Strings moved =
        where(workspace_.files(), [&](const std::string& one) { return one.ends_with("/" + id + ".json"); });
    const std::string next =
        moved.empty()
            ? fmt::format("restore its files from {}; if it was removed on purpose, run `pawl retire {} --reason ...`",
                          commit, id)
            : fmt::format(R"(it is in {0}/ now; move it back, or set "manifests": "{0}" in {1})",
                          fs::path(moved.front()).parent_path().native(), config_file);
    const Judgement judgement{
        Verdict::missing, Error(fmt::format("{} ({}) has the manifest {}, and {}/ does not", version.name, commit, file,
                                            workspace_.config.manifests),
                                next)};
    positions_[id] = entries_.size();
    entries_.push_back({file, std::nullopt,
                        old ? Row::of(*old, file, judgement) : Row{.id = id, .judgement = judgement, .file = file}});
  }

  [[nodiscard]] std::optional<std::string> blob_in_head(const std::string& file) const {
    if (const auto found = committed_.head_files.find(file); found != committed_.head_files.end()) return found->second;
    return committed_.head && !is_below(file, workspace_.config.tests) ? committed_.git->blob_at(*committed_.head, file)
                                                                       : std::nullopt;
  }

  [[nodiscard]] bool differs_from(const std::string& blob, const std::string& file) const {
    return clean_text(committed_.git->read_blob(blob).value_or("")) != clean_text(workspace_.read(file).value_or(""));
  }

  void check_files_in_git() {
    std::set<std::string> uncommitted;
    for (auto& entry : entries_) {
      if (!entry.manifest || entry.row.judgement.verdict == Verdict::invalid) continue;
      const Manifest& manifest = entry.current();
      Strings files{entry.file};
      if (entry.can_run()) files.push_back(manifest.test.file);
      if (entry.can_run() && manifest.witness) files.push_back(manifest.witness->file);
      const bool is_new_manifest = blob_in_head(entry.file) != entry.blob;
      for (const auto& file : files) {
        const auto blob = blob_in_head(file);
        const bool may_differ = is_new_manifest || (file != entry.file && entry.is_reformatted && entry.intact());
        if (!blob && committed_.git->is_ignored(file)) {
          entry.judge(Verdict::invalid, Error(file + " is git-ignored, so no clone has it",
                                              "change the ignore rule, and commit the file"));
        } else if (!blob || (may_differ && differs_from(*blob, file))) {
          uncommitted.insert(file);
        }
      }
    }
    if (uncommitted.empty() || committed_.expects_uncommitted) return;
    complain(fmt::format("{} not committed: {}", count_of(uncommitted.size(), "regression file"),
                         shorten(join({uncommitted.begin(), uncommitted.end()}, ", "), 300)),
             "commit them, so that every clone has them");
  }

  /// Retirements and unproven rebinds are allowed, but never silently.
  void check_exceptions(Inspected& entry) {
    if (!entry.manifest) return;
    const Manifest& manifest = *entry.manifest;
    if (manifest.retired && inspection_.strict && (entry.is_new || newly_retired_.contains(manifest.id))) {
      complain(fmt::format("{} was retired since the base ({}), which --strict refuses", manifest.id,
                           manifest.retired->reason),
               "have the retirement reviewed, and land it without --strict");
    }
    if (entry.row.unproven.empty()) return;
    const std::string cause = fmt::format("{} was rebound without proof: {}", manifest.id, entry.row.unproven);
    if (inspection_.strict && (entry.is_new || !entry.earlier.empty())) {
      entry.judge(Verdict::weakened,
                  Error(cause + "; --strict refuses that", "have the change reviewed, and land it without --strict"));
    } else {
      report_.warnings.push_back(cause);
    }
  }

  void find_orphans() {
    const fs::path folder = resolve_inside(workspace_.root, workspace_.config.tests);
    if (!fs::is_directory(folder)) return;
    std::unordered_set<std::string_view> named;
    for (const auto& entry : entries_) {
      if (!entry.manifest || entry.manifest->retired) continue;
      for (const Manifest* version : {&*entry.manifest, &entry.current()}) {
        named.insert(version->test.file);
        if (version->witness) named.insert(version->witness->file);
      }
    }
    Strings orphans;
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::recursive_directory_iterator(); ++entry) {
      const std::string file = entry->path().native().substr(workspace_.root.native().size() + 1);
      if (file == workspace_.config.manifests) entry.disable_recursion_pending();
      if (!named.contains(file) && looks_generated(workspace_.config, file)) orphans.push_back(file);
    }
    std::ranges::sort(orphans);
    if (!orphans.empty())
      complain("no manifest names " + shorten(join(orphans, ", "), 300), "restore the manifest, or delete these files");
  }

  const Workspace& workspace_;
  const Committed& committed_;
  Inspection& inspection_;
  std::vector<Inspected>& entries_;
  Report& report_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::set<std::string> newly_retired_;
  std::set<std::string> compared_;
};

}  // namespace

void compare_with_history(const Services& services, const Committed& committed, Inspection& inspection) {
  HistoryCheck(services.workspace, committed, inspection).run();
}

}  // namespace pawl
