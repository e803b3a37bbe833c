#include "base/turns.hpp"

#include <mutex>
#include <shared_mutex>

#include "base/parallel.hpp"

namespace pawl {
namespace {

thread_local std::unique_lock<std::mutex> turn;
thread_local bool keeps_turn = false;
std::shared_mutex waiting_for_builds;

}  // namespace

void take_turns(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count == 1) return work(0);
  std::mutex mutex;
  parallel_for(count, static_cast<int>(count), [&](std::size_t i) {
    turn = std::unique_lock(mutex);
    try {
      work(i);
    } catch (...) {
      turn = {};
      throw;
    }
    turn = {};
  });
}

TurnPassed::TurnPassed() : has_passed_(turn.owns_lock() && !keeps_turn) {
  if (!has_passed_) return;
  waiting_for_builds.lock_shared();
  turn.unlock();
}

TurnPassed::~TurnPassed() {
  if (!has_passed_) return;
  waiting_for_builds.unlock_shared();
  turn.lock();
}

TurnKept::TurnKept() {
  const std::unique_lock none_waits(waiting_for_builds);
  keeps_turn = true;
}

TurnKept::~TurnKept() { keeps_turn = false; }

}  // namespace pawl
