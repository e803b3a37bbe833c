#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "base/clock.hpp"

namespace pawl {

/// Shows what pawl is doing on one self-replacing line of stderr, if that is a terminal. "" clears the line.
/// Anywhere else it is a line twice a minute, since CI services end a job that stays silent.
void show_progress(std::string_view activity);

/// For a long wait: gives a log its line, with the last activity, if one is due.
void keep_progress_going();

/// While this lives, the line shows a bar for a long task, and the activities of its parts after that.
class ProgressBar {
 public:
  ProgressBar(std::size_t total, std::string unit) : total_(total), unit_(std::move(unit)) { advance(0); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// `subject` is what the task is at now.
  void advance(std::size_t steps, std::string_view subject = "");

 private:
  std::size_t total_;
  std::string unit_;
  std::atomic<std::size_t> done_{0};
  Stopwatch watch_;
};

}  // namespace pawl
