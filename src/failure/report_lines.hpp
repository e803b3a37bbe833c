#pragma once

#include <re2/re2.h>
#include <span>

#include "failure/failure_report.hpp"

namespace pawl {

using Lines = std::span<const std::string>;

/// Latin-1, because a crashing program prints any bytes it likes.
struct Pattern : RE2 {
  explicit Pattern(const char* text) : RE2(text, RE2::Latin1) {}
};

/// The index of the first line that matches, or the number of lines.
template <typename... Captures>
std::size_t find_line(Lines lines, const Pattern& pattern, Captures*... captures) {
  std::size_t i = 0;
  // Matching without captures is many times faster.
  while (i < lines.size() &&
         !(RE2::PartialMatch(lines[i], pattern) && RE2::PartialMatch(lines[i], pattern, captures...)))
    ++i;
  return i;
}

/// Reads what Python, Rust, Go, Java or Node prints when it ends a program.
std::optional<FailureReport> read_runtime_report(Lines lines);

}  // namespace pawl
