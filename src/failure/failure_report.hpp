#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/signature.hpp"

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
  FailureKind kind;
  std::string type;
  std::string message = {};
  std::string detector = {};
  std::vector<Stack> stacks = {};  ///< Several for leaks, and for the two sides of a race.
  /// The same report as release 1.0 read it: a race without its places, or a wrapper in place of its cause.
  std::vector<FailureReport> coarser = {};
  bool is_from_runtime = false;  ///< Of Rust, Go, Java or Node. Its stack has none of that runtime's frames.
};

/// Reads a sanitizer report, a failed assertion, or an uncaught exception or panic. Accepts any bytes.
std::optional<FailureReport> read_failure_report(std::string_view output);

/// Reads one line of a sanitizer's stack trace.
std::optional<Frame> read_frame(std::string_view line);

/// The line of `output` that most likely says what went wrong.
std::string telling_line(std::string_view output);

/// The report of a test that failed one of its own checks.
FailureReport failed_expectation(const std::string& file, int line, const std::string& message);

}  // namespace pawl
