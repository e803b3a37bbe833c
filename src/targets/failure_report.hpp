#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pawl {

/// One frame, with as much as the report gave: an address in a module, or a position in a source file.
struct Frame {
  std::string file = {};
  int line = 0;
  int column = 0;
  std::string function = {};
  std::string statement = {};
  std::string module = {};
  std::uint64_t offset = 0;
};

/// Innermost frame first.
using Stack = std::vector<Frame>;

/// What a dying program said about its death.
struct FailureReport {
  std::string kind;
  std::string type;
  std::string message = {};
  std::string detector = {};
  std::vector<Stack> stacks = {};  ///< Several only for leaks.
};

/// Reads a sanitizer report, a failed assertion, an uncaught C++ exception or a Python traceback. Accepts any bytes.
std::optional<FailureReport> read_failure_report(std::string_view output);

/// Reads one line of a sanitizer's stack trace.
std::optional<Frame> read_frame(std::string_view line);

/// The line of `output` that most likely says what went wrong.
std::string telling_line(std::string_view output);

}  // namespace pawl
