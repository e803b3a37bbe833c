#pragma once

#include <sys/types.h>

#include <array>

#include "base/descendants.hpp"
#include "base/process.hpp"

namespace pawl {

/// Keeps the first and the last MiB of a stream.
class BoundedOutput {
 public:
  void add(std::string_view bytes);
  std::string take();

 private:
  std::string head_;
  std::string tail_;
  std::size_t total_ = 0;
};

/// A running process, which is killed with this object, as is all that it started.
/// Every child starts here, and is confined.
class Child {
 public:
  Child(const Command& command, bool with_channel);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  void send(std::string_view line);

  /// Collects output until a line arrives on the channel, the child ends, or a limit is passed.
  WorkerPool::Answer wait(Seconds limit);

  [[nodiscard]] ProcessMark mark() const { return mark_; }

 private:
  enum Stream { out, err, channel };

  /// Returns whether anything was read.
  bool read_streams(int wait_ms);
  [[nodiscard]] bool has_exited() const;
  Termination stop();
  void pass_on_lines(std::string_view bytes);

  pid_t pid_ = -1;
  ProcessMark mark_ = new_process_mark();
  std::size_t memory_mb_;
  std::array<Descriptor, 3> streams_;
  std::array<BoundedOutput, 2> output_;
  std::string received_;
  std::function<void(const std::string&)> each_line_;
  bool only_compiles_;
  std::string open_line_;
};

}  // namespace pawl
