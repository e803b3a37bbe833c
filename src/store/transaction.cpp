#include "store/transaction.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <vector>

#include "base/paths.hpp"

namespace pawl {
namespace {

/// A rename, or with no `from`, a removal.
struct Move {
  fs::path from;
  fs::path to;
  bool creates = false;
};

/// Returns the move that failed. Safe to repeat, and to call after fork().
const Move* apply_moves(const std::vector<Move>& moves) {
  for (const auto& move : moves) {
    if (!move.from.empty() && ::access(move.from.c_str(), F_OK) != 0) continue;
    const int failed = move.from.empty() ? ::unlink(move.to.c_str()) : ::rename(move.from.c_str(), move.to.c_str());
    if (failed != 0 && !(move.from.empty() && errno == ENOENT)) return &move;
  }
  return nullptr;
}

}  // namespace

Transaction::Transaction(fs::path root) : root_(std::move(root)), lock_(root_), store_(resolve_inside(root_, ".pawl")) {
  write_if_changed(store_ / ".gitignore", "*\n");
  fs::remove_all(store_ / "draft");
  finish_journal();
}

Transaction::~Transaction() {
  std::error_code ignored;
  fs::remove_all(store_ / "draft", ignored);
}

void Transaction::write(const std::string& path, std::string_view bytes) {
  const fs::path target = resolve_inside(root_, path);
  if (try_read_file(target) == bytes) return;
  const fs::path draft = store_ / "draft" / std::to_string(steps_.size());
  write_durably(draft, bytes);
  if (bytes.starts_with("#!") && path.ends_with(".sh")) {
    fs::permissions(draft, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                    fs::perm_options::add);
  }
  fs::create_directories(target.parent_path());
  steps_.push_back({{fs::exists(target) ? "write" : "create", path}});
}

void Transaction::remove(const std::string& path) {
  resolve_inside(root_, path);
  steps_.push_back({{"remove", path}});
}

void Transaction::commit() {
  if (steps_.empty()) return;
  write_durably(store_ / "draft/steps.json", pretty_json({{"schema", "pawl.journal/v1"}, {"steps", steps_}}));
  if (::rename((store_ / "draft").c_str(), (store_ / "journal").c_str()) != 0)
    throw system_error("write", store_ / "journal");
  steps_ = Json::array();
  finish_journal();
}

void finish_interrupted_write(const fs::path& root) {
  if (fs::exists(root / ".pawl/journal")) Transaction(root).commit();
}

void Transaction::finish_journal() const {
  const fs::path journal = resolve_inside(root_, ".pawl/journal");
  if (const auto text = try_read_file(journal / "steps.json")) {
    std::vector<Move> moves;
    const Json plan = parse_json(*text, ".pawl/journal/steps.json");
    for (const Json& step : plan.at("steps")) {
      const fs::path draft = resolve_inside(root_, ".pawl/journal/" + std::to_string(moves.size()));
      moves.push_back({step.contains("remove") ? fs::path() : draft,
                       resolve_inside(root_, step.front().get<std::string>()), step.contains("create")});
    }
    // Only a new name can need space, so those come first, while everything can still be taken back.
    std::stable_partition(moves.begin(), moves.end(), [](const Move& move) { return move.creates; });
    // A helper outside our process group does the renames, so that killing pawl cannot stop them half way.
    if (const pid_t helper = ::fork(); helper == 0) {
      ::setsid();
      apply_moves(moves);
      ::_exit(0);
    } else if (helper > 0) {
      ::waitpid(helper, nullptr, 0);
    }
    if (const Move* failed = apply_moves(moves)) {
      const int code = errno;
      if (failed->creates) {
        fs::remove(journal / "steps.json");
        for (const Move* done = failed; done != moves.data();) fs::remove((--done)->to);
        fs::remove_all(journal);
      }
      errno = code;
      throw system_error("write", failed->to);
    }
  }
  fs::remove_all(journal);
}

}  // namespace pawl
