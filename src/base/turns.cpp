#include "base/turns.hpp"

#include <mutex>

#include "base/parallel.hpp"

namespace pawl {
namespace {

thread_local std::unique_lock<std::mutex> turn;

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

TurnPassed::TurnPassed() {
  if (turn.owns_lock()) turn.unlock();
}

TurnPassed::~TurnPassed() {
  if (has_passed_turn()) turn.lock();
}

bool has_passed_turn() { return turn.mutex() != nullptr && !turn.owns_lock(); }

}  // namespace pawl
