#include "base/descendants.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <random>

#include "base/files.hpp"

namespace pawl {
namespace {

constexpr ProcessMark marks_per_run = ProcessMark{1} << 30U;
const ProcessMark first_mark = (ProcessMark{std::random_device()()} + 1) * marks_per_run;

std::set<pid_t> processes_marked(ProcessMark lowest, ProcessMark highest) {
  std::set<pid_t> found;
  std::error_code no_proc;
  for (const auto& entry : fs::directory_iterator("/proc", no_proc)) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    rlimit limit{};
    if (pid > 0 && ::prlimit(pid, RLIMIT_LOCKS, nullptr, &limit) == 0 && limit.rlim_cur >= lowest &&
        limit.rlim_cur <= highest)
      found.insert(pid);
  }
  return found;
}

void kill_marked(ProcessMark lowest, ProcessMark highest, std::set<pid_t> settled) {
  constexpr int patience_ms = 1000;
  // One may fork while the list is read.
  for (std::size_t known = SIZE_MAX; std::exchange(known, settled.size()) != settled.size();) {
    for (const pid_t pid : processes_marked(lowest, highest)) {
      if (!settled.insert(pid).second) continue;
      const Descriptor process(static_cast<int>(::syscall(SYS_pidfd_open, pid, 0)));
      pollfd end{process.get(), POLLIN, 0};
      if (::kill(pid, SIGKILL) == 0 && process) ::poll(&end, 1, patience_ms);  // The next test may need its port.
    }
  }
}

}  // namespace

ProcessMark new_process_mark() {
  static std::atomic<ProcessMark> next{first_mark};
  return next++;
}

void mark_this_process(ProcessMark mark) noexcept {
  const rlimit limit{mark, RLIM_INFINITY};
  ::setrlimit(RLIMIT_LOCKS, &limit);
}

void unmark_this_process() { mark_this_process(RLIM_INFINITY); }

std::set<pid_t> processes_with(ProcessMark mark) { return processes_marked(mark, mark); }

void kill_processes_with(ProcessMark mark, const std::set<pid_t>& spared) { kill_marked(mark, mark, spared); }

void kill_all_marked_processes() { kill_marked(first_mark, first_mark + marks_per_run - 1, {}); }

}  // namespace pawl
