#pragma once

#include <sys/types.h>

#include "base/files.hpp"

namespace pawl {

/// A process that outlives pawl by a moment, however pawl ends. It kills what pawl started and did not stop, and then
/// does what was put off until the end. There is one, made before any thread; without it, nothing is put off.
class Keeper {
 public:
  Keeper();
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  /// Waits until it has finished.
  ~Keeper();

  static void watch_group(pid_t group);
  static void forget_group(pid_t group);
  using Chore = void (*)(const fs::path&);
  /// The last one asked for comes first.
  static void at_end(Chore chore, const fs::path& path);

 private:
  pid_t pid_ = -1;
};

}  // namespace pawl
