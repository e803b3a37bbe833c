#pragma once

#include <string>
#include <vector>

#include "base/files.hpp"

namespace pawl {

/// One failing check, as a program printed it.
struct PrintedCheck {
  std::string file;  ///< "" if the output names no place.
  int line = 0;
  std::string text;
};

/// The failing checks in output of no known format. Those with a place in `test_file` say most, then other places, the
/// hunks of a diff, and lines that speak of failure. Totals are none. Accepts any bytes.
std::vector<PrintedCheck> find_failed_checks(const std::string& output, const std::string& test_file);

/// What a check said in the tree at `root`, without what differs between runs or machines, or after lines shift:
/// times, addresses, line numbers, and the places of that tree, its build and temporary files.
std::string steady_text(std::string text, const fs::path& root);

}  // namespace pawl
