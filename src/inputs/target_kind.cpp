#include "inputs/target_kind.hpp"

#include "base/process.hpp"

namespace pawl {

std::string first_line_of(const Strings& argv) {
  const Completed done = run({.argv = argv, .cwd = "/", .limit = 120});
  if (!done.end.clean()) throw Error(done.err.empty() ? done.end.describe() : last_lines(done.err, 1), "");
  return split(done.out, "\n").front();
}

}  // namespace pawl
