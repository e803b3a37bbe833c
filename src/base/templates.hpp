#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace pawl {

/// The files below templates/ and, under adapter/, the Python adapter. Defined in a source file that the build writes.
const std::map<std::string_view, std::string_view>& embedded_files();

/// Fills a Mustache template. Nothing is escaped: callers quote values for the language at hand.
std::string render_template(std::string_view name, const Json& values);

}  // namespace pawl
