#pragma once

#include <cstddef>
#include <functional>
#include <shared_mutex>

namespace pawl {

/// Calls `work(i)` for each i below `count`, each on a thread of its own. Only one goes on at a time, so they may share
/// data. The turn passes while one waits for a build.
void take_turns(std::size_t count, const std::function<void(std::size_t)>& work);

/// While this lives, the thread has given up its turn, if it had one and may.
class TurnPassed {
 public:
  /// `may_disturb` says that what it waits for could make a test fail.
  explicit TurnPassed(bool may_disturb);
  TurnPassed(const TurnPassed&) = delete;
  TurnPassed& operator=(const TurnPassed&) = delete;
  ~TurnPassed();

 private:
  bool has_passed_;
  std::shared_lock<std::shared_mutex> disturbing_;
};

/// Waits until no other thread has a build that may disturb a test. They then start nothing for as long as this lives.
class TurnKept {
 public:
  TurnKept();
  TurnKept(const TurnKept&) = delete;
  TurnKept& operator=(const TurnKept&) = delete;
  ~TurnKept();
};

}  // namespace pawl
