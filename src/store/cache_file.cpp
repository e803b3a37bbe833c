#include "store/cache_file.hpp"

#include "base/hash.hpp"

namespace pawl {
namespace {

std::string checksum_of(std::string_view text) { return hash_fields({PAWL_VERSION, sha256(text)}); }

}  // namespace

Json read_cache_file(const fs::path& path) {
  const std::string text = fs::is_regular_file(path) ? read_file(path) : "";
  const auto end = text.find('\n');
  if (end == std::string::npos || text.substr(0, end) != checksum_of(text.substr(end + 1))) return {};
  return Json::parse(text.substr(end + 1));
}

bool write_cache_file(const fs::path& path, const Json& content) {
  const std::string text = compact_json(content);
  try {
    write_atomically(path, checksum_of(text) + "\n" + text);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace pawl
