#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/files.hpp"
#include "base/json.hpp"
#include "model/manifest.hpp"
#include "store/config.hpp"

namespace pawl {

inline constexpr std::size_t max_manifest_bytes = mebibyte;
inline constexpr std::size_t max_embedded_original = 64 * std::size_t{1024};
inline constexpr std::size_t max_stored_undo = 64 * std::size_t{1024};

Json signature_json(const Signature& signature);
Signature read_signature(const Json& json);

bool can_be_stored(const Undo& undo);

std::string manifest_text(const Manifest& manifest);

/// Throws an Error that names `file` unless this is a whole manifest whose paths stay in the project.
Manifest parse_manifest(std::string_view text, const std::string& file);

std::string manifest_path(const Config& config, const std::string& id);

/// Whether the file has the place and the name of a generated test or a witness.
bool looks_generated(const Config& config, const std::string& file);

/// Whether pawl wrote the file: a manifest, a generated test, a witness, or one of the two files beside them.
bool is_regression_file(const Config& config, const std::string& file);

/// Every JSON file in the manifests' folder, sorted.
Strings manifest_paths(const fs::path& root, const Config& config);

std::optional<Manifest> load_manifest(const fs::path& root, const Config& config, const std::string& id);

/// The embedded original input, if there is one. Throws if it does not match its hash.
std::optional<std::string> original_input(const Manifest& manifest);

/// The one ID in `ids` that `prefix` starts, with or without "fnd_".
std::string resolve_id(const std::string& prefix, const Strings& ids);

}  // namespace pawl
