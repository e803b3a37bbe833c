#pragma once

#include <string>
#include <vector>

#include "model/manifest.hpp"
#include "store/config.hpp"

namespace pawl {

struct SuiteFilter {
  Strings any_tags;
  Strings required_tags;
  Strings excluded_tags;
  Strings groups;
  bool seed_major = true;
};

struct PlannedJob {
  const Manifest* regression;
  int seed;

  bool operator==(const PlannedJob&) const = default;
};

struct Plan {
  std::vector<PlannedJob> jobs;
  std::size_t tests = 0;
  std::size_t raw_jobs = 0;  ///< After filtering, before duplicates are dropped.
  Strings errors;            ///< With any, there are no jobs.
};

/// Expands the suite into jobs. Retired regressions may be named, and get none.
Plan expand_suite(const Config& config, const std::vector<const Manifest*>& regressions, const SuiteFilter& filter);

}  // namespace pawl
