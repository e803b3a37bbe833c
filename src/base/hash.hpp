#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace pawl {

/// The SHA-256 of `bytes` in lower-case hex.
std::string sha256(std::string_view bytes);

/// A SHA-256 over length-prefixed fields, so that moving a byte between fields changes it.
std::string hash_fields(const Strings& fields);

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace pawl
