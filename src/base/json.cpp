#include "base/json.hpp"

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace pawl {
namespace {

/// Refuses what nlohmann lets through: deep nesting, which overflows the stack later, and repeated keys, which hide a
/// setting. Syntax errors are left to the real parse.
class ShapeCheck final : public Json::json_sax_t {
 public:
  bool null() override { return true; }
  bool boolean(bool /*value*/) override { return true; }
  bool number_integer(number_integer_t /*value*/) override { return true; }
  bool number_unsigned(number_unsigned_t /*value*/) override { return true; }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return true; }
  bool string(string_t& /*value*/) override { return true; }
  bool binary(binary_t& /*value*/) override { return true; }
  bool parse_error(std::size_t /*at*/, const string_t& /*token*/, const Json::exception& /*error*/) override {
    return false;
  }
  bool start_array(std::size_t size) override { return start_object(size); }
  bool end_array() override { return end_object(); }

  bool start_object(std::size_t /*size*/) override {
    if (open_.size() == max_json_depth) {
      throw std::invalid_argument(fmt::format("it is nested deeper than {} levels", max_json_depth));
    }
    open_.emplace_back();
    return true;
  }

  bool end_object() override {
    open_.pop_back();
    return true;
  }

  bool key(string_t& name) override {
    Strings& seen = open_.back();
    if (is_in(name, seen)) throw std::invalid_argument(fmt::format("the key '{}' stands twice", shorten(name, 80)));
    if (seen.size() == max_keys) throw std::invalid_argument(fmt::format("an object has over {} keys", max_keys));
    seen.push_back(name);
    return true;
  }

 private:
  static constexpr std::size_t max_keys = 20000;  // Objects keep their order, so a look-up is linear.
  std::vector<Strings> open_;
};

Json parse_guarded(std::string_view text, bool allow_comments) {
  if (text.find('\0') != std::string_view::npos) throw std::invalid_argument("it holds NUL bytes (UTF-16?)");
  ShapeCheck check;
  Json::sax_parse(text, &check, Json::input_format_t::json, true, allow_comments);
  return Json::parse(text, nullptr, true, allow_comments);
}

}  // namespace

Json parse_json(std::string_view text, std::string_view source) {
  try {
    return parse_guarded(text, true);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    if (text.starts_with("<<<<<<< ") || contains(text, "\n<<<<<<< ")) {
      throw Error(fmt::format("{} holds merge conflict markers", source), "resolve the conflict");
    }
    const std::string cause = trim(text).empty() ? "it is empty" : json_problem(error);
    const bool ends_in_comma = contains(cause, "'}'; expected string") || contains(cause, "']'; expected '['");
    throw Error(fmt::format("{} is not valid JSON: {}", source, cause),
                ends_in_comma ? "remove the comma before that bracket"
                              : "correct the file and save it as UTF-8, or restore an earlier copy");
  }
}

std::optional<Json> try_parse_json(std::string_view text) {
  try {
    return parse_guarded(text, false);
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

std::string json_problem(const std::exception& error) {
  std::string_view text = error.what();
  if (text.starts_with("[json.")) text.remove_prefix(text.find(' ') + 1);
  return shorten(text, 300);
}

std::string compact_json(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string pretty_json(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string optional_text(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? "" : found->get<std::string>();
}

}  // namespace pawl
