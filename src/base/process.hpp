#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

/// Changes to the inherited environment. No value removes the name; a name ending in `*` removes a whole prefix.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
  Strings argv;
  fs::path cwd = ".";
  Environment env = {};
  fs::path stdin_file = "/dev/null";
  Seconds limit = 3600;
  std::size_t memory_mb = 0;  ///< For the resident memory of the whole process group; 0 is no limit.
  /// Gets each line of the output as it comes, however much there is. A line is cut off after 1 MiB.
  std::function<void(const std::string&)> each_line = {};
  bool only_compiles = false;  ///< So it holds no port or lock that a test could want. A makefile may run the tests.
};

struct Termination {
  enum class Kind { exited, signaled, timed_out, out_of_memory };
  Kind kind = Kind::exited;
  int code = 0;  ///< The exit code or the signal.

  static Termination from_wait_status(int status);
  [[nodiscard]] bool clean() const { return kind == Kind::exited && code == 0; }
  [[nodiscard]] std::string describe() const;
};

/// Output is kept up to 1 MiB from each end.
struct Completed {
  Termination end;
  std::string out;
  std::string err;
  Seconds seconds = 0;
};

/// Runs without a shell, and all that it started is gone when this returns. Failing to start is an Error.
Completed run(const Command& command);

/// The same for a build. Threads that take turns go on beside it.
Completed run_aside(const Command& build);

/// Grows whenever a child is set to work while another is. One that only compiles does not count.
std::size_t count_overlaps();

std::optional<fs::path> find_program(const std::string& name, const fs::path& cwd = ".",
                                     const std::optional<std::string>& search_path = std::nullopt);

/// The variable's value, or "" if it is not set.
std::string env_value(const char* name);

class Child;

/// Warm children that each answer one line per request line on descriptor 3. Safe to share between threads.
class WorkerPool {
 public:
  struct Answer {
    std::optional<std::string> line;  ///< Nothing if the worker died or was stopped; `process.end` says which.
    Completed process;                ///< What it printed since the request.
  };

  /// `command.limit` bounds the start-up, which ends when the worker sends a first line.
  explicit WorkerPool(Command command);
  ~WorkerPool();

  /// Starts workers, and does not wait for them.
  void start(std::size_t count);

  /// Starts a worker if none is idle, and returns its first line.
  Answer greet();
  /// What becomes of the processes that a request starts and leaves running.
  enum class Leftovers { stay, end };
  Answer ask(const std::string& request, Seconds limit, Leftovers leftovers = Leftovers::stay);

 private:
  std::unique_ptr<Child> take(Answer& greeting);
  void give_back(std::unique_ptr<Child> child);

  Command command_;
  std::mutex mutex_;
  std::string greeting_;
  std::vector<std::unique_ptr<Child>> idle_;
  std::vector<std::unique_ptr<Child>> starting_;
};

}  // namespace pawl
