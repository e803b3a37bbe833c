#include "base/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "base/confinement.hpp"
#include "base/interrupt.hpp"
#include "base/keeper.hpp"
#include "base/progress.hpp"

namespace pawl {
namespace {

Strings environment_with(const Environment& changes) {
  Strings entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('='));
    const bool changed = std::ranges::any_of(changes, [&](const auto& change) {
      const std::string_view key = change.first;
      return key.ends_with('*') ? name.starts_with(key.substr(0, key.size() - 1)) : name == key;
    });
    if (!changed) entries.emplace_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (value) entries.push_back(name + "=" + *value);
  }
  return entries;
}

std::vector<char*> pointers_to(Strings& words) {
  std::vector<char*> pointers;
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// What a new child needs, made ready so that it only has to call the kernel.
struct Launch {
  const Cell& cell;
  ProcessMark mark;
  const char* program;
  const char* cwd;
  char* const* argv;
  char* const* env;
  std::array<int, 4> streams;  ///< What become its first descriptors; -1 for none.
  int errors;                  ///< Takes errno if it cannot start.
};

[[noreturn]] void become_child(const Launch& launch) noexcept {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  // Each first goes out of the way, since it may have the number that another is to get.
  std::array<int, 4> moved{};
  for (std::size_t i = 0; i < moved.size(); ++i) moved[i] = ::fcntl(launch.streams[i], F_DUPFD_CLOEXEC, 10);
  const int errors = ::fcntl(launch.errors, F_DUPFD_CLOEXEC, 10);
  for (std::size_t i = 0; i < moved.size(); ++i) ::dup2(moved[i], static_cast<int>(i));
  mark_this_process(launch.mark);
  sigset_t none;
  sigemptyset(&none);
  if (::setsid() >= 0 && launch.cell.enter() && ::chdir(launch.cwd) == 0 &&
      ::sigprocmask(SIG_SETMASK, &none, nullptr) == 0)
    ::execve(launch.program, launch.argv, launch.env);
  const int code = errno;
  std::ignore = ::write(errors, &code, sizeof code);
  ::_exit(127);
}

/// posix_spawn() cannot confine, and fork() would copy the page tables of all of pawl.
pid_t spawn(const Launch& launch) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = ::vfork();
  if (pid == 0) become_child(launch);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return pid;
}

std::size_t resident_mb(pid_t group) {
  constexpr std::size_t group_field = 2;  // Counted from the field after the name; see proc(5).
  constexpr std::size_t resident_field = 21;
  std::size_t pages = 0;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const std::string name = entry.path().filename();
    if (name[0] < '1' || name[0] > '9' || ::getpgid(std::stoi(name)) != group) continue;
    std::string line;
    std::getline(std::ifstream(entry.path() / "stat"), line);
    const Strings fields = split(trim(line.substr(line.rfind(')') + 1)), " ");
    if (fields.size() > resident_field && std::stoi(fields[group_field]) == group) {
      pages += std::stoul(fields[resident_field]);
    }
  }
  return pages * ::getpagesize() / mebibyte;
}

std::atomic<int> busy_children{0};
std::atomic<std::size_t> overlaps{0};

/// Counts a child as busy while it lives.
struct Busy {
  Busy() {
    if (busy_children++ > 0) ++overlaps;
  }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() { --busy_children; }
};

}  // namespace

std::size_t count_overlaps() { return overlaps; }

void BoundedOutput::add(std::string_view bytes) {
  total_ += bytes.size();
  const std::size_t room = std::min(bytes.size(), mebibyte - head_.size());
  head_ += bytes.substr(0, room);
  tail_ += bytes.substr(room);
  if (tail_.size() > 2 * mebibyte) tail_.erase(0, tail_.size() - mebibyte);
}

std::string BoundedOutput::take() {
  if (total_ > 2 * mebibyte) {
    tail_.replace(0, tail_.size() - mebibyte, fmt::format("\n[{} bytes left out]\n", total_ - 2 * mebibyte));
  }
  total_ = 0;
  return std::exchange(head_, "") + std::exchange(tail_, "");
}

Child::Child(const Command& command, bool with_channel)
    : memory_mb_(command.memory_mb), each_line_(command.each_line), only_compiles_(command.only_compiles) {
  const auto own_path = command.env.find("PATH");
  const auto program =
      find_program(command.argv.at(0), command.cwd, own_path == command.env.end() ? std::nullopt : own_path->second);
  if (!program) {
    throw Error(fmt::format("cannot run '{}': there is no such program", command.argv[0]),
                contains(command.argv[0], " ") && !contains(command.argv[0], "/")
                    ? "give each word of the command as a string of its own"
                    : "install or build it, or correct its name; `pawl doctor` lists what is missing");
  }

  std::array<Descriptor, 3> far_ends;
  for (int stream = out; stream <= (with_channel ? channel : err); ++stream) {
    std::array<int, 2> ends{};
    const int failed = stream == channel ? ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data())
                                         : ::pipe2(ends.data(), O_CLOEXEC);
    if (failed != 0) throw system_error("connect to", *program);
    streams_.at(stream) = Descriptor(ends[0]);
    far_ends.at(stream) = Descriptor(ends[1]);
  }

  const Descriptor input(::open(command.stdin_file.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<int, 2> ends{};
  if (!input || ::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) throw system_error("connect to", *program);
  const std::array errors{Descriptor(ends[0]), Descriptor(ends[1])};
  const Cell& cell = Cell::current();
  Environment changes = command.env;
  changes.insert(cell.env().begin(), cell.env().end());
  Strings argv = command.argv;
  Strings env = environment_with(changes);
  pid_ = spawn({cell,
                mark_,
                program->c_str(),
                command.cwd.c_str(),
                pointers_to(argv).data(),
                pointers_to(env).data(),
                {input.get(), far_ends[out].get(), far_ends[err].get(), far_ends[channel].get()},
                errors[1].get()});
  if (pid_ < 0) throw system_error("run", *program);
  Keeper::watch_group(pid_);
  if (int code = 0; ::read(errors[0].get(), &code, sizeof code) > 0) {
    stop();
    errno = code;
    throw system_error("run", *program);
  }
}

Child::~Child() {
  if (pid_ > 0) stop();
}

void Child::send(std::string_view line) {
  while (!line.empty()) {
    const ssize_t sent = ::send(streams_[channel].get(), line.data(), line.size(), MSG_NOSIGNAL);
    if (sent < 0) return;  // It died; `wait` reports how.
    line.remove_prefix(sent);
  }
}

WorkerPool::Answer Child::wait(Seconds limit) {
  std::optional<Busy> busy;
  if (!only_compiles_) busy.emplace();
  const Stopwatch watch;
  constexpr Seconds memory_interval = 0.1;
  Seconds next_memory_check = memory_interval;
  WorkerPool::Answer answer;
  while (true) {
    throw_if_interrupted();
    keep_progress_going();
    if (received_.ends_with('\n')) {
      received_.pop_back();
      answer.line = std::exchange(received_, "");
      break;
    }
    if (has_exited()) {
      answer.process.end = stop();
      break;
    }
    const Seconds now = watch.elapsed();
    const bool check_memory = memory_mb_ > 0 && now > next_memory_check;
    if (check_memory) next_memory_check = now + memory_interval;
    if (now > limit || (check_memory && resident_mb(pid_) > memory_mb_)) {
      stop();
      answer.process.end.kind = now > limit ? Termination::Kind::timed_out : Termination::Kind::out_of_memory;
      break;
    }
    read_streams(20);
  }
  // Bounded, because a process that left the group could write forever.
  for (int round = 0; round < 64 && read_streams(0); ++round) {
  }
  if (!open_line_.empty()) pass_on_lines("\n");
  answer.process.out = output_[out].take();
  answer.process.err = output_[err].take();
  answer.process.seconds = watch.elapsed();
  return answer;
}

bool Child::read_streams(int wait_ms) {
  if (!streams_[out] && !streams_[err] && !streams_[channel]) {
    if (wait_ms > 0) std::this_thread::sleep_for(std::chrono::microseconds(200));  // It is about to exit.
    return false;
  }
  std::array<pollfd, 3> polled{};
  for (std::size_t i = 0; i < polled.size(); ++i) polled.at(i) = {streams_.at(i).get(), POLLIN, 0};
  if (::poll(polled.data(), polled.size(), wait_ms) <= 0) return false;
  thread_local std::array<char, 65536> buffer;
  for (std::size_t i = 0; i < polled.size(); ++i) {
    if (polled.at(i).revents == 0) continue;
    const ssize_t count = ::read(polled.at(i).fd, buffer.data(), buffer.size());
    if (count <= 0) {
      streams_.at(i) = Descriptor();
    } else if (i == channel) {
      received_.append(buffer.data(), count);
    } else {
      output_.at(i).add({buffer.data(), static_cast<std::size_t>(count)});
      if (i == out && each_line_) pass_on_lines({buffer.data(), static_cast<std::size_t>(count)});
    }
  }
  return true;
}

void Child::pass_on_lines(std::string_view bytes) {
  while (true) {
    const std::size_t end = bytes.find('\n');
    open_line_ += bytes.substr(0, std::min(end, mebibyte - open_line_.size()));
    if (end == std::string_view::npos) return;
    each_line_(std::exchange(open_line_, ""));
    bytes.remove_prefix(end + 1);
  }
}

bool Child::has_exited() const {
  // WNOWAIT keeps the process ID taken until the rest of its group has been killed.
  siginfo_t info{};
  return ::waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

Termination Child::stop() {
  if (pid_ <= 0) return {Termination::Kind::signaled, SIGKILL};  // Stopped before; the signal would go astray.
  ::kill(-pid_, SIGKILL);
  Keeper::forget_group(pid_);
  int status = 0;
  const bool has_status = ::waitpid(std::exchange(pid_, -1), &status, 0) >= 0;
  kill_processes_with(mark_);
  return has_status ? Termination::from_wait_status(status) : Termination{Termination::Kind::signaled, SIGKILL};
}

}  // namespace pawl
