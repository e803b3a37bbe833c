#include "base/turns.hpp"

#include <mutex>

#include "base/parallel.hpp"

namespace pawl {
namespace {

thread_local std::unique_lock<std::mutex> turn;
thread_local bool keeps_turn = false;
std::shared_mutex disturbing_builds;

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

TurnPassed::TurnPassed(bool may_disturb) : has_passed_(turn.owns_lock() && !keeps_turn) {
  if (!has_passed_) return;
  if (may_disturb) disturbing_ = std::shared_lock(disturbing_builds);
  turn.unlock();
}

TurnPassed::~TurnPassed() {
  if (!has_passed_) return;
  disturbing_ = {};
  turn.lock();
}

TurnKept::TurnKept() {
  const std::unique_lock none_runs(disturbing_builds);
  keeps_turn = true;
}

TurnKept::~TurnKept() { keeps_turn = false; }

}  // namespace pawl
