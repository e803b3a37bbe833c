#pragma once

#include <vector>

#include "base/files.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace pawl {

/// One call of the compiler that a wrapper saw. Paths are absolute.
struct CompilerCall {
  fs::path folder;
  Strings flags;  ///< The compiler, then what applies to any source.
  Strings sources;
  Strings libraries;  ///< The -l options.
  Strings include_folders;
  std::string output;
};

/// The calls that the wrapper logged in `folder`, in no order.
std::vector<CompilerCall> read_compile_log(const fs::path& folder);

/// The same in the form of compile_commands.json.
Json compile_commands(const std::vector<CompilerCall>& calls);

}  // namespace pawl
