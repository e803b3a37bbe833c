#include "base/keeper.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <mutex>
#include <set>
#include <vector>

#include "base/descendants.hpp"
#include "base/text.hpp"

namespace pawl {
namespace {

/// The keeper is a fork, so the address of a function means the same there.
struct Order {
  enum class Kind { watch, forget, chore };
  Kind kind;
  pid_t group = 0;
  Keeper::Chore chore = nullptr;
  std::size_t path_size = 0;
};

int orders_pipe = -1;

void give(const Order& order, const std::string& path = "") {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::string bytes = std::string(reinterpret_cast<const char*>(&order), sizeof order) + path;
  if (orders_pipe >= 0) std::ignore = ::write(orders_pipe, bytes.data(), bytes.size());
}

[[noreturn]] void keep(int pipe) {
  ::setsid();
  unmark_this_process();
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_IGN);
  // Whoever reads pawl's output must see it end with pawl.
  ::dup2(pipe, STDIN_FILENO);
  ::closefrom(STDOUT_FILENO);
  std::FILE* orders = ::fdopen(STDIN_FILENO, "r");
  std::set<pid_t> groups;
  std::vector<std::pair<Keeper::Chore, std::string>> chores;
  bool has_children = false;
  for (Order order{}; std::fread(&order, sizeof order, 1, orders) == 1;) {
    std::string path(order.path_size, '\0');
    if (std::fread(path.data(), 1, path.size(), orders) < path.size()) break;
    has_children = has_children || order.kind == Order::Kind::watch;
    if (order.kind == Order::Kind::watch) groups.insert(order.group);
    if (order.kind == Order::Kind::forget) groups.erase(order.group);
    if (order.chore != nullptr && !is_in(std::pair(order.chore, path), chores)) chores.emplace_back(order.chore, path);
  }
  for (const pid_t group : groups) ::kill(-group, SIGKILL);
  if (has_children || !chores.empty()) kill_all_marked_processes();
  int failed = 0;
  for (auto one = chores.rbegin(); one != chores.rend(); ++one) {
    try {
      one->first(one->second);
    } catch (const std::exception&) {
      ++failed;
    }
  }
  ::_exit(failed);
}

}  // namespace

Keeper::Keeper() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return;
  pid_ = ::fork();
  if (pid_ == 0) keep(ends[0]);
  ::close(ends[0]);
  orders_pipe = ends[1];
}

Keeper::~Keeper() {
  ::close(std::exchange(orders_pipe, -1));
  if (pid_ > 0) ::waitpid(pid_, nullptr, 0);
}

void Keeper::watch_group(pid_t group) { give({Order::Kind::watch, group}); }

void Keeper::forget_group(pid_t group) { give({Order::Kind::forget, group}); }

void Keeper::at_end(Chore chore, const fs::path& path) {
  give({Order::Kind::chore, 0, chore, path.native().size()}, path);
}

}  // namespace pawl
