#pragma once

#include <cstddef>
#include <functional>

namespace pawl {

/// Calls `work(i)` for each i below `count`, each on a thread of its own. Only one goes on at a time, so they may share
/// data, and their tests never run side by side. The turn passes while one waits for a build.
void take_turns(std::size_t count, const std::function<void(std::size_t)>& work);

/// While this lives, the thread has given up its turn, if it had one.
class TurnPassed {
 public:
  TurnPassed();
  TurnPassed(const TurnPassed&) = delete;
  TurnPassed& operator=(const TurnPassed&) = delete;
  ~TurnPassed();
};

/// Whether this thread is one that takes turns, and has given up its own.
bool has_passed_turn();

}  // namespace pawl
