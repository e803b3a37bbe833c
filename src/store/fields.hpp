#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace pawl {

/// Reads one object of a file that people write. Errors name the file and the key.
class Fields {
 public:
  Fields(const Json& object, std::string file, std::string where = "");

  /// Throws for any other key, with a suggestion.
  void allow_only(const Strings& keys) const;

  [[nodiscard]] bool has(const std::string& key) const { return object_.contains(key); }
  [[nodiscard]] const Json& raw(const std::string& key) const { return object_.at(key); }
  [[nodiscard]] Strings keys() const;

  /// An absent object reads as an empty one.
  [[nodiscard]] Fields object(const std::string& key) const;
  [[nodiscard]] std::vector<Fields> objects(const std::string& key) const;
  [[nodiscard]] std::string text(const std::string& key, const std::string& fallback = "") const;

  /// One string reads as a list of one.
  [[nodiscard]] Strings texts(const std::string& key) const;

  /// Like `texts`, in normal form, and none may leave the project.
  [[nodiscard]] Strings paths(const std::string& key) const;
  [[nodiscard]] bool flag(const std::string& key, bool fallback) const;
  [[nodiscard]] std::optional<double> positive(const std::string& key) const;
  [[nodiscard]] std::optional<std::vector<int>> whole_numbers(const std::string& key, int most) const;

  [[nodiscard]] Error error(const std::string& key, const std::string& problem, const std::string& hint) const;

 private:
  [[nodiscard]] std::string path_of(const std::string& key) const;
  [[nodiscard]] Error wrong_type(const std::string& key, const std::string& wanted) const;

  const Json& object_;
  std::string file_;
  std::string where_;
};

}  // namespace pawl
