#include "tree/copy.hpp"

#include <sys/stat.h>

#include <array>
#include <random>
#include <set>

#include "base/confinement.hpp"
#include "base/paths.hpp"
#include "store/cache.hpp"
#include "store/manifest_file.hpp"
#include "tree/borrowed.hpp"
#include "tree/test_outputs.hpp"

namespace pawl {
namespace {

using Entry = CopyPlan::Entry;

void make_writable(const fs::directory_entry& folder) {
  if ((folder.status().permissions() & fs::perms::owner_all) != fs::perms::owner_all)
    fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add);
}

}  // namespace

/// One folder that shows one plan after another.
class CopyFolder {
 public:
  CopyFolder() : temporary_(std::in_place), folder_(temporary_->path()) {}
  explicit CopyFolder(fs::path cached) : folder_(std::move(cached)) {}

  [[nodiscard]] bool is_temporary() const { return temporary_.has_value(); }
  [[nodiscard]] const fs::path& folder() const { return folder_; }

  /// Also undoes whatever was written there. With `earlier`, files stay that neither plan has.
  /// Returns the paths of the project that changed.
  Strings show(const CopyPlan& plan, const std::set<std::string>* earlier) {
    const fs::path top = folder_ / "tree";
    fs::create_directories(top);
    Strings changed = remove_unplanned(top, plan, earlier);
    std::map<std::string, Placed> placed;
    for (const auto& [path, entry] : plan.entries()) {
      const auto last = placed_.find(path);
      Placed now{entry.kind, stamp_of(top, path)};
      if (entry.text || last == placed_.end() || last->second != now) {
        // What is borrowed is new in each command, and no build has read it.
        const bool is_news = entry.origin == Entry::Origin::project ||
                             (entry.origin != Entry::Origin::git && earlier != nullptr && !earlier->contains(path));
        if (plan.place(path, top) && is_news) changed.push_back(path);
        now.second = stamp_of(top, path);
      }
      placed.emplace_hint(placed.end(), path, now);
    }
    placed_ = std::move(placed);
    return changed;
  }

  void show_in_cache(const CopyPlan& plan, const Workspace& workspace) {
    note_cache_growth();
    remove_test_outputs(folder_);
    // The list of copied files ends in a mark. Without it, a copy was cut short or the cache is damaged: start over.
    const fs::path ledger = folder_ / "copied";
    const std::string separator(1, '\0');
    Strings earlier = split(try_read_file(ledger).value_or(""), separator);
    if (earlier.size() < 3 || earlier.back() != "complete") {
      for (const auto& entry : fs::directory_iterator(folder_)) remove_tree(entry.path());
      earlier = {"", "", ""};
    }
    fs::remove(ledger);
    const std::set<std::string> copied(earlier.begin() + 2, earlier.end() - 1);
    const Strings changed = show_borrowing(plan, &copied);
    const bool has_new_code = std::ranges::any_of(changed, [&](const std::string& path) {
      return !is_regression_file(workspace.config, relative_to(workspace.root, workspace.top / path).value_or(""));
    });
    const std::string fresh = std::to_string(std::random_device()()) + timestamp();
    generation = !changed.empty() || earlier[0].empty() ? fresh : earlier[0];
    code_generation = has_new_code || earlier[1].empty() ? fresh : earlier[1];
    write_file(ledger,
               join({generation, code_generation, join(keys_of(plan.entries()), separator), "complete"}, separator));
  }

  Strings show_borrowing(const CopyPlan& plan, const std::set<std::string>* earlier) {
    Strings borrowed;
    Strings watched;
    for (const auto& [path, entry] : plan.entries()) {
      if (entry.origin == Entry::Origin::ignored || entry.origin == Entry::Origin::dependency) borrowed.push_back(path);
      if (entry.origin == Entry::Origin::ignored && entry.kind != Entry::Kind::folder) watched.push_back(path);
    }
    note_reads_of_borrowed(folder_);
    borrow(folder_, borrowed, {});  // First, since pawl may be killed while it copies.
    Strings changed = show(plan, earlier);
    borrow(folder_, borrowed, watched);
    return changed;
  }

  std::string generation;
  std::string code_generation;

 private:
  using Stamp = std::array<long, 4>;
  using Placed = std::pair<Entry::Kind, Stamp>;

  static Stamp stamp_of(const fs::path& top, const std::string& path) {
    struct stat status {};
    if (::lstat((top.native() + "/" + path).c_str(), &status) != 0) return {};
    return {static_cast<long>(status.st_ino), status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
  }

  static Strings remove_unplanned(const fs::path& top, const CopyPlan& plan, const std::set<std::string>* only) {
    Strings stale;
    make_writable(fs::directory_entry(top));
    for (auto entry = fs::recursive_directory_iterator(top); entry != fs::recursive_directory_iterator(); ++entry) {
      const std::string path = entry->path().native().substr(top.native().size() + 1);
      const bool is_folder = !entry->is_symlink() && entry->is_directory();
      if (is_folder) make_writable(*entry);
      const bool wants_folder = plan.has_folder(path);
      const bool is_planned = wants_folder || plan.entries().contains(path);
      if (is_planned ? is_folder == wants_folder : only != nullptr && (is_folder || !only->contains(path))) continue;
      stale.push_back(path);
      entry.disable_recursion_pending();
    }
    for (const auto& path : stale) remove_tree(top / path);
    return stale;
  }

  std::optional<TempDir> temporary_;
  fs::path folder_;
  std::map<std::string, Placed> placed_;
};

/// The plans and folders that all overlays of one checkout share.
class Copies {
 public:
  static const std::shared_ptr<Copies>& of(const Workspace& workspace) {
    Workspace::Shared& shared = *workspace.shared;
    std::call_once(shared.copies_made, [&] { shared.copies = std::make_shared<Copies>(); });
    return shared.copies;
  }

  CopyPlan plan(const Workspace& workspace, Ignored ignored, bool is_temporary) {
    // Build tools resolve links, and would find the checkout's files beside those.
    const Links links = workspace.copies_all || enforcement() == Enforcement::none ? Links::none
                        : is_temporary                                             ? Links::large_folders
                                                                                   : Links::ignored;
    std::unique_lock lock(mutex_);
    const CopyPlan& plain = plans_.try_emplace({ignored, links}, workspace, ignored, links).first->second;
    lock.unlock();
    return plain.with_overlay(workspace);
  }

  std::shared_ptr<CopyFolder> take(const fs::path& cached) {
    const std::scoped_lock lock(mutex_);
    if (!cached.empty()) return cached_.try_emplace(cached, std::make_shared<CopyFolder>(cached)).first->second;
    if (idle_.empty()) return std::make_shared<CopyFolder>();
    auto folder = std::move(idle_.back());
    idle_.pop_back();
    return folder;
  }

  void give_back(std::shared_ptr<CopyFolder> folder) {
    const std::scoped_lock lock(mutex_);
    if (folder->is_temporary()) idle_.push_back(std::move(folder));
  }

 private:
  std::mutex mutex_;
  std::map<std::pair<Ignored, Links>, CopyPlan> plans_;
  std::map<fs::path, std::shared_ptr<CopyFolder>> cached_;
  std::vector<std::shared_ptr<CopyFolder>> idle_;
};

Copy::Copy(const Workspace& workspace, Ignored ignored, const std::string& purpose)
    : pool_(Copies::of(workspace)),
      plan_(pool_->plan(workspace, ignored, purpose.empty())),
      folder_(pool_->take(purpose.empty() ? fs::path() : workspace.cache() / (purpose + "-" + workspace.slot))),
      root_(workspace.root == workspace.top ? top() : top() / workspace.root.lexically_relative(workspace.top)) {
  if (folder_->is_temporary()) {
    folder_->show(plan_, nullptr);
  } else {
    lock_.emplace(folder());
    folder_->show_in_cache(plan_, workspace);
  }
  fs::create_directories(root_);
}

Copy::~Copy() { pool_->give_back(std::move(folder_)); }

const fs::path& Copy::folder() const { return folder_->folder(); }

const std::string& Copy::generation() const { return folder_->generation; }

const std::string& Copy::code_generation() const { return folder_->code_generation; }

void Copy::start_tests() const {
  if (!folder_->is_temporary()) note_start_of_tests(folder());
}

void Copy::discard_outputs() const {
  remove_test_outputs(folder());
  folder_->is_temporary() ? folder_->show(plan_, nullptr) : folder_->show_borrowing(plan_, nullptr);
  fs::create_directories(root_);
}

bool has_links(const Workspace& workspace) {
  const CopyPlan plan = Copies::of(workspace)->plan(workspace, Ignored::keep, true);
  return std::ranges::any_of(plan.entries(), [&](const auto& entry) {
    return entry.second.kind == Entry::Kind::link ||
           (entry.second.origin == Entry::Origin::ignored && fs::is_symlink(workspace.top / entry.first));
  });
}

}  // namespace pawl
