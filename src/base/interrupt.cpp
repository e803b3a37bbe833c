#include "base/interrupt.hpp"

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace pawl {
namespace {

std::atomic<bool> interrupt_seen{false};

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, [](int) { interrupt_seen = true; });
  // A closed pipe or a file size limit must be an error that unwinds, not sudden death.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

bool interrupted() { return interrupt_seen; }

void throw_if_interrupted() {
  if (interrupt_seen) throw Interrupted();
}

}  // namespace pawl
