#include "base/interrupt.hpp"

#include <atomic>
#include <csignal>

#include "base/error.hpp"

namespace pawl {
namespace {

std::atomic<bool> interrupt_seen{false};
const Stopwatch since_start;
thread_local Seconds deadline = 0;

}  // namespace

void catch_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, [](int) { interrupt_seen = true; });
  // A closed pipe or a file size limit must be an error that unwinds, not sudden death.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
}

Deadline::Deadline(Seconds limit) { deadline = limit > 0 ? since_start.elapsed() + limit : 0; }
Deadline::~Deadline() { deadline = 0; }

std::function<void()> under_same_deadline(std::function<void()> work) {
  return [end = deadline, work = std::move(work)] {
    deadline = end;
    work();
  };
}

bool interrupted() { return interrupt_seen || (deadline > 0 && since_start.elapsed() > deadline); }

void throw_if_interrupted() {
  if (interrupted()) throw Interrupted();
}

}  // namespace pawl
