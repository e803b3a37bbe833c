#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

namespace pawl {

using Json = nlohmann::ordered_json;

inline constexpr int max_json_depth = 256;

/// Parses a file that people may have edited: comments and a BOM are fine, a repeated key is not.
/// Errors name `source`.
Json parse_json(std::string_view text, std::string_view source);

/// Strict JSON within the nesting limit, or nothing.
std::optional<Json> try_parse_json(std::string_view text);

/// The exception's text without nlohmann's "[json.exception...]" label.
std::string json_problem(const std::exception& error);

std::string compact_json(const Json& value);

/// Indented, with a final line end.
std::string pretty_json(const Json& value);

inline Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

/// The string at `key`, or "" where it is absent or null.
std::string optional_text(const Json& object, const char* key);

}  // namespace pawl
