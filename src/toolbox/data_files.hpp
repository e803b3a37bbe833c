#pragma once

#include <optional>

#include "frameworks/test_reader.hpp"

namespace pawl {

/// Whether the file is on the test side and is no code: an input or a golden file.
bool is_test_data(const Config& config, const std::string& file);

/// Adds the data files that a hand-written test reads to its binding. Nothing is run, so its strings have to name them.
class DataFiles {
 public:
  explicit DataFiles(const Workspace& workspace) : workspace_(workspace) {}

  void bind(const TestSpec& regression, BoundTest& bound);

 private:
  const Workspace& workspace_;
  std::optional<Strings> candidates_;
};

}  // namespace pawl
