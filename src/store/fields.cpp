#include "store/fields.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"

namespace pawl {

Fields::Fields(const Json& object, std::string file, std::string where)
    : object_(object), file_(std::move(file)), where_(std::move(where)) {
  if (!object_.is_object()) {
    throw Error(fmt::format("{}: {} must be an object", file_, where_.empty() ? "the top level" : where_),
                "write it as {\"key\": value, ...}");
  }
}

void Fields::allow_only(const Strings& keys) const {
  for (const auto& item : object_.items()) {
    if (!is_in(item.key(), keys)) throw error(item.key(), "is an unknown key", suggest(item.key(), keys));
  }
}

Strings Fields::keys() const {
  Strings names;
  for (const auto& item : object_.items()) names.push_back(item.key());
  return names;
}

Fields Fields::object(const std::string& key) const {
  static const Json empty = Json::object();
  return {has(key) ? raw(key) : empty, file_, path_of(key)};
}

std::vector<Fields> Fields::objects(const std::string& key) const {
  std::vector<Fields> list;
  if (!has(key)) return list;
  if (!raw(key).is_array()) throw wrong_type(key, "a list of objects");
  for (const auto& item : raw(key)) list.emplace_back(item, file_, fmt::format("{}[{}]", path_of(key), list.size()));
  return list;
}

std::string Fields::text(const std::string& key, const std::string& fallback) const {
  if (!has(key)) return fallback;
  if (!raw(key).is_string()) throw wrong_type(key, "a string");
  return raw(key);
}

Strings Fields::texts(const std::string& key) const {
  if (!has(key)) return {};
  const Json& value = raw(key);
  if (value.is_string()) return {value.get<std::string>()};
  const auto is_text = [](const Json& item) {
    return item.is_string() && item.get_ref<const std::string&>().find('\0') == std::string::npos;
  };
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), is_text))
    throw wrong_type(key, "a list of strings");
  return value.get<Strings>();
}

Strings Fields::paths(const std::string& key) const {
  Strings list = texts(key);
  for (auto& path : list) {
    path = fs::path(path).lexically_normal();
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    try {
      require_relative(path);
    } catch (const Error& problem) {
      throw error(key, std::string("is wrong: ") + problem.what(), problem.hint());
    }
  }
  return list;
}

bool Fields::flag(const std::string& key, bool fallback) const {
  if (!has(key)) return fallback;
  if (!raw(key).is_boolean()) throw wrong_type(key, "true or false");
  return raw(key);
}

std::optional<double> Fields::positive(const std::string& key) const {
  if (!has(key)) return std::nullopt;
  if (!raw(key).is_number() || raw(key) <= 0 || raw(key) > 1e6)
    throw wrong_type(key, "a number above 0, up to 1000000");
  return raw(key).get<double>();
}

std::optional<std::vector<int>> Fields::whole_numbers(const std::string& key, int most) const {
  if (!has(key)) return std::nullopt;
  const Json& value = raw(key);
  const auto fits = [&](const Json& item) {
    return item.is_number_unsigned() && item.get<std::uint64_t>() <= static_cast<std::uint64_t>(most);
  };
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), fits)) {
    throw wrong_type(key, fmt::format("a list of whole numbers from 0 to {}", most));
  }
  return value.get<std::vector<int>>();
}

Error Fields::error(const std::string& key, const std::string& problem, const std::string& hint) const {
  return {fmt::format("{}: {} {}", file_, path_of(key), problem), hint};
}

std::string Fields::path_of(const std::string& key) const {
  return where_.empty() ? shorten(key, 100) : where_ + "." + shorten(key, 100);
}

Error Fields::wrong_type(const std::string& key, const std::string& wanted) const {
  return error(key, fmt::format("must be {}, not {}", wanted, shorten(compact_json(raw(key)), 60)),
               "correct the value");
}

}  // namespace pawl
