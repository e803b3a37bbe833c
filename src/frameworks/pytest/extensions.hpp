#pragma once

#include <map>
#include <mutex>
#include <string>

#include "tree/copy.hpp"

namespace pawl {

/// Keeps the extension modules that a checkout has built in place from running with other sources than their own.
/// Safe to share between threads.
class Extensions {
 public:
  /// Builds them again in a copy of `tree`, unless they are its own already. Throws if that cannot be done.
  void refresh(const Workspace& tree, const Copy& copy);

 private:
  std::mutex mutex_;
  std::map<std::string, Overlay> built_;  ///< By a hash of the sources that differ from the checkout's.
};

}  // namespace pawl
