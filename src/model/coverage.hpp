#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace pawl {

/// In Python, a jump between two lines; a negative one is the entry or exit of the function that starts there.
/// In native code, a basic block: its line, and its offset in its function.
struct Arc {
  std::string file;
  int from = 0;
  int to = 0;

  auto operator<=>(const Arc&) const = default;
};

using LinesByFile = std::map<std::string, std::set<int>>;

/// The project's code that one test executed.
struct Coverage {
  /// By phase: setup, call, teardown. A phase that is absent is unknown.
  std::map<std::string, std::set<Arc>> arcs;
  LinesByFile lines;
  LinesByFile lines_at_start;  ///< Executed before any test began: imports and static initializers.

  /// Whether it ran project code that cannot be seen: a child process or an extension module.
  bool opaque = false;

  /// Adds `[[file, [from, to, ...]], ...]`, as coverage.py counts, as one phase of the test.
  void add_line_arcs(const Json& files, const std::string& phase);
};

/// A source file as function bodies and the rest, without formatting and comments.
struct Outline {
  struct Function {
    std::string name;
    int first_line = 0;
    int last_line = 0;
    std::string hash;
  };

  std::vector<Function> functions;
  std::string rest;
};

}  // namespace pawl
