#include "guard/history_check.hpp"

#include <fmt/format.h>

#include <unordered_map>
#include <unordered_set>

#include "base/hash.hpp"
#include "base/paths.hpp"
#include "guard/base_commit.hpp"
#include "store/manifest_file.hpp"

namespace pawl {
namespace {

/// Where the commit kept its manifests. Only that one setting is read, so an old config need not be valid today.
std::string manifests_folder(const Git& git, const std::string& commit, const std::string& todays) {
  const auto text = git.read(commit, config_file);
  if (!text) return Config().manifests;
  try {
    const Json config = parse_json(*text, config_file);
    return parse_config(compact_json({{"manifests", config.value("manifests", Config().manifests)}})).manifests;
  } catch (const std::exception&) {
    return todays;
  }
}

GitFiles manifests_at(const Git& git, const std::string& commit, const std::string& todays) {
  const std::string folder = manifests_folder(git, commit, todays);
  GitFiles files = git.files(commit, folder);
  std::erase_if(files, [&](const auto& file) {
    return !file.first.ends_with(".json") || file.first.rfind('/') != folder.size();
  });
  return files;
}

class HistoryCheck {
 public:
  HistoryCheck(const Workspace& workspace, const Committed& committed, bool strict, Inspection& inspection)
      : workspace_(workspace),
        committed_(committed),
        strict_(strict),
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
    if (committed_.base) {
      for (auto& entry : entries_) entry.is_new = true;
      compare(committed_.base_manifests, true);
    }
    if (committed_.git) {
      compare(committed_.head_manifests, false);
      check_files_in_git();
    }
    for (auto& entry : entries_) check_exceptions(entry);
    find_orphans();
  }

 private:
  /// A warning, which --strict makes an error.
  void complain(const std::string& cause, const std::string& hint) {
    (strict_ ? report_.errors : report_.warnings).push_back(Error(cause, hint).describe());
  }

  void compare(const GitFiles& manifests, bool is_base) {
    for (const auto& [file, blob] : manifests) {
      const std::string id = file.substr(file.rfind('/') + 1, file.size() - file.rfind('/') - 6);
      const auto position = positions_.find(id);
      Inspected* entry = position == positions_.end() ? nullptr : &entries_[position->second];
      if (entry != nullptr && is_base) entry->is_new = false;
      const auto at_base = committed_.base_manifests.find(file);
      const bool seen_at_base = !is_base && at_base != committed_.base_manifests.end() && at_base->second == blob;
      if (seen_at_base || (entry != nullptr && entry->blob == blob)) continue;

      const std::optional<Manifest> old = read_old(file, blob);
      if (entry == nullptr) {
        if (is_finding_id(id) && !(old && old->retired)) add_missing(id, file, old, is_base);
      } else if (!old) {
        entry->is_new = true;
      } else if (const auto& today = entry->manifest; today && today->retired) {
        if (!old->retired) newly_retired_.insert(id);
      } else if (today && !today->same_guard(*old)) {
        entry->earlier.push_back(*old);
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

  void add_missing(const std::string& id, const std::string& file, const std::optional<Manifest>& old, bool is_base) {
    const std::string commit = short_commit((is_base ? committed_.base : committed_.head).value());
    const Judgement judgement{
        Verdict::missing,
        Error(fmt::format("{} ({}) has the manifest {}, and {}/ does not", is_base ? "the base" : "HEAD", commit, file,
                          workspace_.config.manifests),
              fmt::format("restore its files from {}; to remove a regression, run `pawl retire {} --reason ...`",
                          commit, id))
            .describe()};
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
      const Manifest& manifest = *entry.manifest;
      if (entry.row.judgement.verdict == Verdict::weakened) add_diff(entry);
      Strings files{entry.file};
      if (entry.intact()) files.push_back(manifest.test.file);
      if (entry.intact() && manifest.witness) files.push_back(manifest.witness->file);
      const bool is_new_manifest = blob_in_head(entry.file) != entry.blob;
      for (const auto& file : files) {
        const auto blob = blob_in_head(file);
        const bool may_differ = is_new_manifest || (file != entry.file && entry.is_reformatted);
        if (!blob && committed_.git->is_ignored(file)) {
          entry.judge(Verdict::invalid,
                      Error(file + " is git-ignored, so no clone has it", "change the ignore rule, and commit the file")
                          .describe());
        } else if (!blob || (may_differ && differs_from(*blob, file))) {
          uncommitted.insert(file);
        }
      }
    }
    if (uncommitted.empty()) return;
    complain(fmt::format("{} not committed: {}", count_of(uncommitted.size(), "regression file"),
                         shorten(join({uncommitted.begin(), uncommitted.end()}, ", "), 300)),
             "commit them, so that every clone has them");
  }

  /// Shows the edit, if git still has the version that was bound.
  void add_diff(Inspected& entry) const {
    std::string& reason = entry.row.judgement.reason;
    for (const auto& [file, hash] : entry.manifest.value().binding.files) {
      const std::string today = workspace_.read(file).value_or("");
      if (sha256(today) == hash || !contains(reason, file + ":")) continue;
      for (const auto& commit : {committed_.head, committed_.base}) {
        const auto old = commit ? committed_.git->read(*commit, file) : std::nullopt;
        if (!old || (sha256(*old) != hash && (commit != committed_.base || *old == today))) continue;
        reason.insert(reason.rfind("\nnext: "), "\n" + short_diff(clean_text(*old), clean_text(today), 8));
        break;
      }
    }
  }

  /// Retirements and unproven rebinds are allowed, but never silently.
  void check_exceptions(Inspected& entry) {
    if (!entry.manifest) return;
    const Manifest& manifest = *entry.manifest;
    if (manifest.retired && strict_ && (entry.is_new || newly_retired_.contains(manifest.id))) {
      complain(fmt::format("{} was retired since the base ({}), which --strict refuses", manifest.id,
                           manifest.retired->reason),
               "have the retirement reviewed, and land it without --strict");
    }
    if (entry.row.unproven.empty()) return;
    const std::string cause = fmt::format("{} was rebound without proof: {}", manifest.id, entry.row.unproven);
    if (strict_ && (entry.is_new || !entry.earlier.empty())) {
      entry.judge(Verdict::weakened,
                  Error(cause + "; --strict refuses that", "have the change reviewed, and land it without --strict")
                      .describe());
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
      named.insert({entry.manifest->test.file, entry.witness_moved_to});
      if (entry.manifest->witness) named.insert(entry.manifest->witness->file);
      if (entry.moved_to) named.insert(entry.moved_to->file);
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
  bool strict_;
  std::vector<Inspected>& entries_;
  Report& report_;
  std::unordered_map<std::string, std::size_t> positions_;
  std::set<std::string> newly_retired_;
};

}  // namespace

Committed::Committed(const Workspace& workspace, const std::string& requested_base) {
  try {
    git = Git::open(workspace.root);
    if (!git && !requested_base.empty())
      throw Error("--base needs a git repository, and this is none", "run pawl in a clone");
    if (!git) {
      no_base = "this is not a git repository";
      return;
    }
    head = git->resolve("HEAD");
    if (head) {
      head_files = git->files(*head, workspace.config.tests);
      head_manifests = manifests_at(*git, *head, workspace.config.manifests);
      head_files.insert(head_manifests.begin(), head_manifests.end());
    }
    const BaseCommit found = find_base(*git, requested_base);
    no_base = found.problem;
    if (found.commit) base_manifests = manifests_at(*git, *found.commit, workspace.config.manifests);
    base = found.commit;
  } catch (const Error& problem) {
    error = problem.describe();
  }
}

void compare_with_history(const Workspace& workspace, const Committed& committed, bool strict, Inspection& inspection) {
  inspection.base = committed.base.value_or(committed.head.value_or(""));
  HistoryCheck(workspace, committed, strict, inspection).run();
}

}  // namespace pawl
