#include "base/interrupt.hpp"

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace pawl {
namespace {

std::atomic<bool> interrupt_seen{false};
const Stopwatch since_start;
std::atomic<Seconds> deadline{0};

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, [](int) { interrupt_seen = true; });
  // A closed pipe or a file size limit must be an error that unwinds, not sudden death.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

Deadline::Deadline(Seconds limit) { deadline = limit > 0 ? since_start.elapsed() + limit : 0; }
Deadline::~Deadline() { deadline = 0; }

bool interrupted() {
  const Seconds end = deadline;
  return interrupt_seen || (end > 0 && since_start.elapsed() > end);
}

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace pawl
