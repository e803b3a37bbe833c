#pragma once

#include <cstddef>
#include <functional>

namespace pawl {

/// Calls `work(i)` for each i below `count`, each on a thread of its own. Only one goes on at a time, so they may share
/// data. The turn passes while one waits for a build.
void take_turns(std::size_t count, const std::function<void(std::size_t)>& work);

/// While this lives, the thread has given up its turn, if it had one and may.
class TurnPassed {
 public:
  TurnPassed();
  TurnPassed(const TurnPassed&) = delete;
  TurnPassed& operator=(const TurnPassed&) = delete;
  ~TurnPassed();

 private:
  bool has_passed_;
};

/// Waits until the builds of the other threads have ended. They then stand still for as long as this lives.
class TurnKept {
 public:
  TurnKept();
  TurnKept(const TurnKept&) = delete;
  TurnKept& operator=(const TurnKept&) = delete;
  ~TurnKept();
};

}  // namespace pawl
