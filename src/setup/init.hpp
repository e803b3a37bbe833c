#pragma once

#include "base/files.hpp"
#include "base/text.hpp"

namespace pawl {

struct CiOptions {
  std::string system;  ///< github, gitlab, or "" for no job.
  int shards = 1;
  std::string package;  ///< The address of pawl's archive.
  std::string sha256;
};

struct Initialized {
  Strings written;
  Strings targets;
  Strings notes;
};

/// Writes a commented pawl.json for the harnesses and packages below `root`, and a job for `ci`.
/// A pawl.json that exists gains the harnesses that it lacks, unless a job was asked for. Nothing is overwritten.
Initialized initialize(const fs::path& root, const CiOptions& ci, int threads);

}  // namespace pawl
