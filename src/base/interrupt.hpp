#pragma once

#include <functional>

#include "base/clock.hpp"

namespace pawl {

/// Turns SIGINT, SIGTERM and SIGHUP into a flag that every wait and loop polls.
void catch_interrupts();
bool interrupted();
void throw_if_interrupted();

/// While this lives, running out of its time counts as an interrupt. A thread has one at a time; 0 sets no limit.
class Deadline {
 public:
  explicit Deadline(Seconds limit);
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline();
};

/// `work` for a new thread, with the deadline of this one.
std::function<void()> under_same_deadline(std::function<void()> work);

}  // namespace pawl
