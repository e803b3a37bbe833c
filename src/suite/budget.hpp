#pragma once

#include <map>
#include <string>

#include "model/manifest.hpp"
#include "store/workspace.hpp"

namespace pawl {

/// Time limits from how long each test took when it last passed.
class Budgets {
 public:
  explicit Budgets(const Workspace& workspace, Seconds floor = 30);

  /// The target's `timeout` if it has one; else ten times the recorded duration plus the floor; else the default.
  [[nodiscard]] Seconds limit_for(const Manifest& regression) const;

  void record(const Manifest& regression, Seconds taken);
  void save() const;

 private:
  const Workspace& workspace_;
  Seconds floor_;
  std::map<std::string, Seconds> durations_;
};

}  // namespace pawl
