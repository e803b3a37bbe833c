#include "base/process.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "base/child.hpp"
#include "base/turns.hpp"

namespace pawl {

Termination Termination::from_wait_status(int status) {
  if (WIFSIGNALED(status)) return {Kind::signaled, WTERMSIG(status)};
  return {Kind::exited, WEXITSTATUS(status)};
}

std::string Termination::describe() const {
  switch (kind) {
    case Kind::exited: return fmt::format("exit {}", code);
    case Kind::timed_out: return "timeout";
    case Kind::out_of_memory: return "out-of-memory";
    case Kind::signaled: break;
  }
  const char* name = ::sigabbrev_np(code);
  return name == nullptr ? fmt::format("signal {}", code) : fmt::format("SIG{}", name);
}

Completed run(const Command& command) { return Child(command, false).wait(command.limit).process; }

Completed run_aside(const Command& build) {
  const TurnPassed passed(!build.only_compiles);
  return run(build);
}

std::optional<fs::path> find_program(const std::string& name, const fs::path& cwd,
                                     const std::optional<std::string>& search_path) {
  const Strings folders = contains(name, "/") ? Strings{""} : split(search_path.value_or(env_value("PATH")), ":");
  for (const auto& folder : folders) {
    const fs::path candidate = fs::absolute(cwd / folder / name);
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) return candidate;
  }
  return std::nullopt;
}

std::string env_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

WorkerPool::WorkerPool(Command command) : command_(std::move(command)) {}

WorkerPool::~WorkerPool() = default;

void WorkerPool::start(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  while (idle_.size() + starting_.size() < count) starting_.push_back(std::make_unique<Child>(command_, true));
}

WorkerPool::Answer WorkerPool::greet() {
  Answer greeting;
  if (auto child = take(greeting)) give_back(std::move(child));
  return greeting;
}

WorkerPool::Answer WorkerPool::ask(const std::string& request, Seconds limit, Leftovers leftovers) {
  Answer answer;
  auto child = take(answer);
  if (!child) return answer;
  const std::set<pid_t> worker = leftovers == Leftovers::end ? processes_with(child->mark()) : std::set<pid_t>();
  child->send(request + "\n");
  answer = child->wait(limit);
  if (leftovers == Leftovers::end) kill_processes_with(child->mark(), worker);
  if (answer.line) give_back(std::move(child));
  return answer;
}

std::unique_ptr<Child> WorkerPool::take(Answer& greeting) {
  std::unique_lock waiting(mutex_);
  const bool is_ready = !idle_.empty();
  auto& ready = is_ready ? idle_ : starting_;
  std::unique_ptr<Child> child;
  if (!ready.empty()) {
    child = std::move(ready.back());
    ready.pop_back();
  }
  if (is_ready) {
    greeting.line = greeting_;
    return child;
  }
  waiting.unlock();
  if (!child) child = std::make_unique<Child>(command_, true);
  greeting = child->wait(command_.limit);
  if (!greeting.line) return nullptr;
  const std::scoped_lock lock(mutex_);
  greeting_ = *greeting.line;
  return child;
}

void WorkerPool::give_back(std::unique_ptr<Child> child) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(child));
}

}  // namespace pawl
