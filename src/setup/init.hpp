#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

struct Initialized {
  Strings written;
  Strings targets;
  Strings notes;
};

/// Writes a commented pawl.json for the harnesses and packages below `root`, and a job for `ci` (github, gitlab or "").
/// A pawl.json that exists gains the harnesses that it lacks, unless a job was asked for. Nothing is overwritten.
Initialized initialize(const fs::path& root, const std::string& ci, int shards, int threads);

}  // namespace pawl
