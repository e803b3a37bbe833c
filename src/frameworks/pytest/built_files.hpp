#pragma once

#include <map>
#include <mutex>
#include <string>

#include "tree/copy.hpp"

namespace pawl {

/// Keeps the extensions, programs and libraries that a checkout has built from running with other sources than their
/// own. Safe to share between threads.
class BuiltFiles {
 public:
  /// Builds them again in a copy of `tree`, unless they are its own already. Throws if that cannot be done.
  /// Programs and libraries wait until a test is seen to use one. Returns whether any is left stale.
  bool refresh(const Workspace& tree, const Copy& copy);

  /// Says that a test has started a program or loaded a library.
  void note_use();

  /// For a test that failed with this output. If it misses a file that the project's build may make, `refresh` runs
  /// that build from now on. Returns whether that is new.
  bool note_failure(const Workspace& tree, const std::string& output);

 private:
  std::mutex mutex_;
  std::map<std::string, Overlay> built_;  ///< By the build, and a hash of the sources that differ from the checkout's.
  bool are_programs_used_ = false;
  bool make_only_compiles_ = false;  ///< As far as is known.
  std::optional<Strings> missed_build_;
};

}  // namespace pawl
