#pragma once

#include <string>
#include <vector>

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

/// What a check said, without what differs between runs or after lines shift: times, addresses and line numbers.
std::string steady_text(std::string text);

}  // namespace pawl
