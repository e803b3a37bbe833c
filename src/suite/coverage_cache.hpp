#pragma once

#include <map>
#include <set>
#include <string>

#include "toolbox/toolbox.hpp"

namespace pawl {

/// Which functions each regression executed, and in which version of the tree.
struct CoverageCache {
  struct Record {
    std::string version;  ///< Of the regression itself.
    std::set<int> seeds;
    std::set<Site> functions;
    bool opaque = false;
  };

  std::map<std::string, std::string> snapshot;  ///< The hash of every file.
  std::map<std::string, Outline> outlines;      ///< Of the files in which anything was executed.
  std::set<Site> at_start;
  std::map<std::string, Record> records;

  static CoverageCache load(const Workspace& workspace);
  [[nodiscard]] bool save(const Workspace& workspace) const;

  /// Call before the run. Forgets what was recorded for any other tree.
  void begin(const Workspace& workspace);
  void add(const Toolbox& tools, const Workspace& workspace, const TestJob& job, const Coverage& coverage);
};

std::map<std::string, std::string> snapshot_of(const Workspace& workspace);
std::string version_of(const TestSpec& regression);

}  // namespace pawl
